// Defines the intermediate form of a template between Go and Handlebars: a list of pieces.
import type { Tag } from '../go/syntax.ts';
import type { Expression } from './expression.ts';

/** A tag that prints a value. */
export interface ValuePiece {
  kind: 'value';
  tag: Tag;
  value: Expression;
  /** The columns by which Go indented its later lines. */
  indent?: number;
}

/** A block with its branches. */
export interface BlockPiece {
  kind: 'block';
  tag: Tag;
  helper: 'if' | 'each';
  subject: Expression;
  /** The block parameters of `each`. */
  names: string[];
  branches: [body: Piece[], otherwise: Piece[]];
  /** Its tags get lines of their own, which Handlebars drops. */
  standalone?: boolean;
}

/** A comment from the Go template. */
export interface CommentPiece {
  kind: 'comment';
  tag: Tag;
  text: string;
  standalone?: boolean;
}

/** A line on which Go left only white space, because a tag stood there. */
export interface BlankPiece {
  kind: 'blank';
  width: number;
}

/**
 * One part of a template during conversion. A `verbatim` piece is Handlebars already. A `cut` piece follows
 * the line break that was added to a file that did not end in one.
 */
export type Piece =
  | { kind: 'text' | 'verbatim'; text: string }
  | { kind: 'cut' }
  | ValuePiece
  | BlockPiece
  | CommentPiece
  | BlankPiece;

export function text(content: string): Piece {
  return { kind: 'text', text: content };
}

export function textOf(piece: Piece | undefined): string {
  return piece?.kind === 'text' ? piece.text : '';
}

/** Joins neighbouring texts and drops empty ones. */
export function joinTexts(pieces: Piece[]): Piece[] {
  const joined: Piece[] = [];
  for (const piece of pieces) {
    if (piece.kind !== 'text') joined.push(piece);
    else if (joined.at(-1)?.kind === 'text') joined.push(text(textOf(joined.pop()) + piece.text));
    else if (piece.text !== '') joined.push(piece);
  }
  return joined;
}

export function mapBranches(block: BlockPiece, change: (branch: Piece[]) => Piece[]): BlockPiece {
  return { ...block, branches: [change(block.branches[0]), change(block.branches[1])] };
}

/** The expression of each value and block, at any depth. */
export function expressionsOf(pieces: Piece[]): { tag: Tag; expression: Expression }[] {
  return allPieces(pieces).flatMap((piece) => {
    if (piece.kind === 'block') return { tag: piece.tag, expression: piece.subject };
    return piece.kind === 'value' ? { tag: piece.tag, expression: piece.value } : [];
  });
}

/** Every piece, at any depth. */
export function allPieces(pieces: Piece[]): Piece[] {
  return pieces.flatMap((piece) =>
    piece.kind === 'block' ? [piece, ...allPieces(piece.branches.flat())] : piece,
  );
}
