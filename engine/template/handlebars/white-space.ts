// Applies Handlebars' rules for the white space around tags. The library's own pass is not used: after `else
// if` it leaves the indentation of a closing tag behind, which would move the next line of YAML.
import type { PartialNode, TextNode } from './tree.ts';

/** What the white space rules need to know about one `{{...}}` tag. */
export interface Tag {
  kind: 'tag';
  /** Which sides have a `~`. */
  strip: { open?: boolean; close?: boolean } | undefined;
  /** True for a tag that prints a value. Any other tag is removed with its line when it stands alone. */
  yieldsValue?: boolean;
  partial?: PartialNode;
}

type Piece = Tag | TextNode;

/** `pieces` is the whole template in source order. Its text nodes are trimmed in place. */
export function trimAroundTags(pieces: readonly Piece[]): void {
  const alone = pieces.map(
    (piece, index) =>
      piece.kind === 'tag' && !piece.yieldsValue && beginsLine(pieces, index) && endsLine(pieces, index),
  );
  for (const [index, piece] of pieces.entries()) {
    if (piece.kind !== 'tag') continue;
    const [before, after] = [pieces[index - 1], pieces[index + 1]];
    const indent = before?.kind === 'text' ? trimEnd(before, piece, alone[index]) : '';
    if (piece.partial && alone[index]) piece.partial.indent = indent;
    if (after?.kind === 'text') trimStart(after, piece, alone[index]);
  }
}

function indentStart(text: string): number {
  let start = text.length;
  while (text[start - 1] === ' ' || text[start - 1] === '\t') start--;
  return start;
}

function beginsLine(pieces: readonly Piece[], index: number): boolean {
  const before = pieces[index - 1];
  if (before?.kind !== 'text') return !before;
  const start = indentStart(before.text);
  return start === 0 ? index === 1 : before.text[start - 1] === '\n';
}

function endsLine(pieces: readonly Piece[], index: number): boolean {
  const after = pieces[index + 1];
  if (after?.kind !== 'text') return !after;
  return (index + 2 === pieces.length ? /^[ \t]*(\n|$)/ : /^[ \t]*\n/).test(after.text);
}

/** Returns the indentation that it removed. */
function trimEnd(node: TextNode, tag: Tag, alone = false): string {
  if (tag.strip?.open) node.text = node.text.trimEnd();
  if (!alone) return '';
  const indent = node.text.slice(indentStart(node.text));
  node.text = node.text.slice(0, node.text.length - indent.length);
  return indent;
}

function trimStart(node: TextNode, tag: Tag, alone = false): void {
  const { length } = node.text;
  if (tag.strip?.close) node.text = node.text.trimStart();
  else if (alone) node.text = node.text.replace(/^[ \t]*\n?/, '');
  node.place = { ...node.place, offset: node.place.offset + length - node.text.length };
}
