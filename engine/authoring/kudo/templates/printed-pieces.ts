// Converts a value that a Go template prints into pieces of text and tags.
import type { Tag } from '../go/syntax.ts';
import {
  argumentsOf,
  assertPrintable,
  asText,
  type Expression,
  literal,
  literalText,
  printExpression,
} from './expression.ts';
import { joinTexts, type Piece, text } from './pieces.ts';

const WIDEST_INDENT = 200;

/**
 * Marks what did not convert with a helper that does not exist, so `verify` fails here until it is rewritten.
 */
export function unconverted({ source }: Pick<Tag, 'source'>): Piece {
  const action = source.replace(/^\{\{-?|-?\}\}$/g, '').replace(/[\s\\]+/g, ' ');
  return { kind: 'verbatim', text: `{{unconverted ${printExpression(literal(action.trim()))}}}` };
}

function isPlainText(value: Expression): boolean {
  return value.kind === 'literal' && !/[^\P{Cc}\t\n]/u.test(literalText(value) ?? '');
}

/**
 * In Go, a value's literal parts (quotes, line breaks, indentation) are YAML like the text around them. So
 * they become text pieces.
 */
export function printedPieces(value: Expression, tag: Tag): Piece[] {
  if (isPlainText(value)) return [text(literalText(asText(value)) ?? '<no value>')];
  const parts = value.type === 'string' ? argumentsOf(value, 'concat') : [];
  if (parts.length > 0) return joinTexts(parts.flatMap((part) => printedPieces(part, tag)));

  assertPrintable(value);
  const [test, then, otherwise] = argumentsOf(value, 'ternary');
  if (test && then && otherwise && [then, otherwise].some((branch) => literalText(branch) !== undefined)) {
    const branches: [Piece[], Piece[]] = [
      joinTexts(printedPieces(then, tag)),
      joinTexts(printedPieces(otherwise, tag)),
    ];
    return [{ kind: 'block', tag, helper: 'if', subject: test, names: [], branches }];
  }
  const [indented, width] = argumentsOf(value, 'indent');
  const indent = width?.kind === 'literal' && width.type === 'integer' ? Number(width.value) : -1;
  if (indented && indent >= 0 && indent <= WIDEST_INDENT)
    return [text(' '.repeat(indent)), { kind: 'value', tag, value: indented, indent }];
  return [{ kind: 'value', tag, value }];
}
