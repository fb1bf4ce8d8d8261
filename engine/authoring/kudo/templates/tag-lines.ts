// Moves block tags onto lines of their own, without changing the output.
// Go keeps the line that a block tag stands on, and Handlebars drops it. Moving the line break from behind
// each tag to before the block gives the tags lines of their own, and leaves the output as it was:
//   a<if>\nb<end>\n  =  a\n<if>b\n<end>
import { TAG_LINE } from '../go/syntax.ts';
import {
  type BlockPiece,
  type CommentPiece,
  joinTexts,
  mapBranches,
  type Piece,
  text,
  textOf,
} from './pieces.ts';

type Tagged = BlockPiece | CommentPiece;

function isTagged(piece: Piece | undefined): piece is Tagged {
  return piece?.kind === 'block' || piece?.kind === 'comment';
}

function changeBranches(piece: Tagged, change: (branch: Piece[]) => Piece[] | undefined): Tagged | undefined {
  if (piece.kind === 'comment') return { ...piece, standalone: true };
  const [body, otherwise] = piece.branches.map(change);
  return body && otherwise && { ...piece, branches: [body, otherwise], standalone: true };
}

/**
 * Returns the blocks at `from` and the text after them, without the line break that every branch begins with.
 */
function takeLineBreak(pieces: Piece[], from: number): Piece[] | undefined {
  const taken: Piece[] = [];
  for (let piece = pieces[from]; isTagged(piece); piece = pieces[from + taken.length]) {
    const moved = changeBranches(piece, (branch) => {
      const ended = joinTexts([...branch, text('\n')]);
      const start = takeLineBreak(ended, 0);
      return start && joinTexts([...start, ...ended.slice(start.length)]);
    });
    if (!moved) return undefined;
    taken.push(moved);
  }
  const after = textOf(pieces[from + taken.length]);
  return after.startsWith('\n') ? [...taken, text(after.slice(1))] : undefined;
}

/** For tags written `{{ if x -}}`, whose indentation serves the line after them. */
function takeIndentation(piece: Tagged, spaces: string): Tagged | undefined {
  return changeBranches(piece, (branch) => {
    if (branch.length === 0) return branch;
    const last = textOf(branch.at(-1));
    if (!last.endsWith(`\n${spaces}`)) return undefined;
    return joinTexts([
      text(spaces),
      ...branch.slice(0, -1),
      text(last.slice(0, last.length - spaces.length)),
    ]);
  });
}

/** The spaces before the next piece, if nothing else is on its line. */
function indentationAfter(done: Piece[], opensLine: boolean): string | undefined {
  const before = textOf(done.at(-1));
  const line = before.slice(before.lastIndexOf('\n') + 1);
  const earlier = done.at(before === '' ? -1 : -2);
  const opened = before.includes('\n') || (earlier ? isTagged(earlier) && earlier.standalone : opensLine);
  return opened && /^ *$/.test(line) ? line : undefined;
}

function moveLineBreaks(given: Piece[]): Piece[] {
  const pieces = [...given];
  const done: Piece[] = [];
  for (const [at, piece] of pieces.entries()) {
    const opensRun = isTagged(piece) && !piece.standalone && !isTagged(pieces[at - 1]);
    const taken = opensRun ? takeLineBreak(pieces, at) : undefined;
    if (taken) done.push(text('\n'));
    taken?.forEach((moved, offset) => (pieces[at + offset] = moved));
    done.push(taken?.[0] ?? piece);
  }
  return joinTexts(done);
}

function moveIndentation(pieces: Piece[], opensLine: boolean): Piece[] {
  const done: Piece[] = [];
  const addText = (content: string): number => done.push(...joinTexts([...done.splice(-1), text(content)]));
  for (const piece of pieces) {
    const spaces = indentationAfter(done, opensLine);
    const moved =
      spaces !== undefined && isTagged(piece) && !piece.standalone && takeIndentation(piece, spaces);
    if (piece.kind === 'text') addText(piece.text);
    else if (moved && spaces) {
      addText(textOf(done.pop()).slice(0, -spaces.length));
      done.push(moved, text(spaces));
    } else done.push(moved || piece);
  }
  return done;
}

function align(pieces: Piece[], opensLine: boolean): Piece[] {
  return moveIndentation(moveLineBreaks(pieces), opensLine).map((piece) =>
    piece.kind === 'block' ? mapBranches(piece, (branch) => align(branch, piece.standalone === true)) : piece,
  );
}

const BLANK_LINE = new RegExp(`(?<=^|\n)([ \t]*)${TAG_LINE}\n`);

function findBlankLines(pieces: Piece[]): Piece[] {
  return joinTexts(
    pieces.flatMap((piece): Piece[] => {
      if (piece.kind === 'block') return [mapBranches(piece, findBlankLines)];
      if (piece.kind !== 'text') return [piece];
      return piece.text
        .split(BLANK_LINE)
        .map((part, at) =>
          at % 2 ? { kind: 'blank', width: part.length } : text(part.replaceAll(TAG_LINE, '')),
        );
    }),
  );
}

/** Gives block tags lines of their own wherever the output stays the same, and finds the lines they left. */
export function alignTags(pieces: Piece[]): Piece[] {
  const ending: Piece[] = textOf(pieces.at(-1)).endsWith('\n') ? [] : [text('\n'), { kind: 'cut' }];
  return findBlankLines(align(joinTexts([...pieces, ...ending]), true));
}
