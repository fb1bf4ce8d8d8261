// Prints pieces as the text of a Handlebars template.
import { argumentsOf, type Expression, partsOf, printExpression, printOperand } from './expression.ts';
import { type BlockPiece, type CommentPiece, expressionsOf, joinTexts, type Piece } from './pieces.ts';

type Part = { text: string } | { tag: string; ownLine?: string; silent?: boolean };

function reads(expression: Expression, name: string): boolean {
  return partsOf(expression).some((part) => part.kind === 'path' && part.parts[0] === name);
}

function opening({ helper, subject, names, branches }: BlockPiece): [helper: string, rest: string] {
  if (helper === 'if') {
    const [negated] = argumentsOf(subject, 'not');
    return negated ? ['unless', printOperand(negated)] : ['if', printOperand(subject)];
  }
  const values = expressionsOf(branches[0]).map(({ expression }) => expression);
  const used = names.filter((name, at) => at === 0 || values.some((value) => reads(value, name)));
  return ['each', `${printOperand(subject)} as |${used.join(' ')}|`];
}

function silentTag({ standalone, tag }: BlockPiece | CommentPiece, content: string): Part {
  return { tag: content, silent: true, ownLine: standalone ? ' '.repeat(tag.indent) : undefined };
}

function branchParts(block: BlockPiece): Part[] {
  const [body, otherwise] = block.branches.map(joinTexts);
  const [only] = otherwise ?? [];
  if (!only) return outputOf(body ?? []);
  const chains =
    otherwise?.length === 1 &&
    only.kind === 'block' &&
    only.helper === 'if' &&
    only.standalone === block.standalone;
  return chains
    ? [...outputOf(body ?? []), silentTag(block, `else ${opening(only).join(' ')}`), ...branchParts(only)]
    : [...outputOf(body ?? []), silentTag(block, 'else'), ...outputOf(otherwise ?? [])];
}

function outputOf(pieces: Piece[]): Part[] {
  return joinTexts(pieces).flatMap((piece): Part[] => {
    switch (piece.kind) {
      case 'text':
        return [{ text: piece.text }];
      case 'cut':
        return [];
      case 'blank':
        return [{ text: `${' '.repeat(piece.width)}\n` }];
      case 'verbatim':
        return [{ tag: piece.text.slice(2, -2) }];
      case 'value':
        return [{ tag: printExpression(piece.value) }];
      case 'comment':
        return [silentTag(piece, `! ${piece.text.trim().replace(/\}(?=\})/g, '} ')} `)];
      case 'block': {
        const inner = branchParts(piece);
        // Such a block only set variables, so it is left out.
        if (inner.every((part) => 'tag' in part && part.tag === 'else')) return [];
        const [helper, rest] = opening(piece);
        return [silentTag(piece, `#${helper} ${rest}`), ...inner, silentTag(piece, `/${helper}`)];
      }
    }
  });
}

function joinParts(parts: Part[]): Part[] {
  const joined: Part[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (last && 'text' in last && 'text' in part) last.text += part.text;
    else joined.push({ ...part });
  }
  return joined;
}

/** The text on one side of a tag: a line break at the file's ends and by a tag's own line, `x` by other tags. */
function beside(parts: Part[], at: number, step: 1 | -1): string {
  const part = parts[at + step];
  if (!part || 'tag' in part) return !part || part.ownLine !== undefined ? '\n' : 'x';
  if (part.text.includes('\n')) return part.text;
  return step > 0 ? part.text + beside(parts, at + 1, 1) : beside(parts, at - 1, -1) + part.text;
}

export function writeHandlebars(pieces: Piece[]): string {
  const parts = joinParts(outputOf(pieces));
  const written = parts.map((part, at) => {
    if ('text' in part)
      return part.text.replace(/(\\?)\{\{/g, (_all, slash) => (slash ? '\\ {{~!}}\\{{' : '\\{{'));
    if (part.ownLine !== undefined) return `${part.ownLine}{{${part.tag}}}\n`;
    const [before, after] = [beside(parts, at, -1), beside(parts, at, 1)];
    // A space that ~ removes again keeps the text's own braces and backslashes from joining the tag's.
    const open = /[{\\]/.test(before.slice(-1)) ? ' {{~' : '{{';
    const close = after.startsWith('}') ? '~}} ' : '}}';
    // A second tag on the line keeps Handlebars from dropping it.
    const looksAlone =
      part.silent && before.includes('\n') && /^\s*$/.test(before.slice(before.lastIndexOf('\n')));
    return `${open}${part.tag}${close}${looksAlone && /^[^\S\n]*\n/.test(after) ? '{{!}}' : ''}`;
  });
  return written.join('');
}
