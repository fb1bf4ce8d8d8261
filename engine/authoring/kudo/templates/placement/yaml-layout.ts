// Runs a YamlCursor through all branches of a template, and collects what it finds.
import type { BlankPiece, BlockPiece, Piece, ValuePiece } from '../pieces.ts';
import { type Header, type Spot, YamlCursor } from './yaml-cursor.ts';

/** Describes how the YAML around a template's tags is laid out. */
export interface Layout {
  spots: Map<ValuePiece, Spot>;
  /** The blank lines that are part of a scalar, with the spaces that they must keep. */
  neededBlanks: Map<BlankPiece, number>;
  /** Block scalars that end without a line break. */
  unterminated: Set<Header>;
}

function followBlock(block: BlockPiece, before: YamlCursor, spots: Layout['spots']): YamlCursor {
  const [body, otherwise] = block.branches.map((branch) => follow(branch, before.copy(), spots));
  if (!body || !otherwise) return before;
  if (block.helper === 'each') {
    // The next iteration continues where this one ends.
    if (body.scalars === before.scalars) body.keepBlanks();
    for (const spot of body.spots.filter((candidate) => !before.spots.includes(candidate))) {
      spot.followed = true;
      if (spot.opensLine && spot.parent === before.parent) spot.among ??= 'loop';
    }
  }
  const after = otherwise.scalars > body.scalars ? otherwise : body;
  // Only the nearest can still change, and a bound keeps a long row of blocks linear.
  after.spots = [...new Set([...otherwise.spots, ...body.spots])].slice(-100);
  after.blanks = [...new Set([...otherwise.blanks, ...body.blanks])];
  if (after.blanks.length > 100) after.keepBlanks();
  return after;
}

function follow(pieces: Piece[], start: YamlCursor, spots: Layout['spots']): YamlCursor {
  let cursor = start;
  for (const [at, piece] of pieces.entries()) {
    if (piece.kind === 'text') cursor.readText(piece, piece.text, pieces[at + 1]?.kind !== 'value');
    else if (piece.kind === 'blank') cursor.readBlank(piece);
    else if (piece.kind === 'value') spots.set(piece, cursor.readValue());
    else if (piece.kind === 'verbatim') cursor.readValue();
    else if (piece.kind === 'cut') cursor.endDocument();
    else if (piece.kind === 'block') cursor = followBlock(piece, cursor, spots);
  }
  return cursor;
}

export function layoutOf(pieces: Piece[]): Layout {
  const spots = new Map<ValuePiece, Spot>();
  const end = follow(pieces, new YamlCursor(), spots);
  return { spots, neededBlanks: end.neededBlanks, unterminated: end.unterminated };
}
