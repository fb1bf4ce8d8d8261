// Tracks positions in an author's text, so that an error can name its file, line and column.
import { InputError } from '../util/errors.ts';

/** The text of a file. Without a name, it is a string from a task's spec. */
export interface Source {
  name?: string;
  text: string;
}

/** A position in a source, as an offset in characters. */
export interface Place {
  source: Source;
  offset: number;
}

/** Removes a byte order mark and turns all line ends into LF. */
export function plainText(text: string): string {
  return text.replace(/^\uFEFF/, '').replaceAll(/\r\n?/g, '\n');
}

const lineStartCache = new WeakMap<Source, number[]>();

export function lineStarts(source: Source): number[] {
  let starts = lineStartCache.get(source);
  if (!starts) {
    starts = [0, ...Array.from(source.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    lineStartCache.set(source, starts);
  }
  return starts;
}

/** Returns the index of the last number in an ascending list that is at most `offset`. */
export function lastAtOrBefore(starts: readonly number[], offset: number): number {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Line and column count from 1. */
export function positionOf({ source, offset }: Place): { line: number; column: number; lineText: string } {
  const starts = lineStarts(source);
  const index = lastAtOrBefore(starts, offset);
  const start = starts[index] ?? 0;
  const lineText = source.text.slice(start, starts[index + 1]).trimEnd();
  return { line: index + 1, column: offset - start + 1, lineText };
}

export function excerpt(text: string, length = 200): string {
  const line = text
    .slice(0, length * 4)
    .replaceAll(/\s+/g, ' ')
    .trim();
  return line.length > length ? `${line.slice(0, length)}…` : line;
}

/** A mistake at a known place. */
export class SourceError extends InputError {
  readonly place: Place;
  readonly problem: string;

  constructor(place: Place, problem: string) {
    const { name, text } = place.source;
    const { line, column } = positionOf(place);
    super(
      name === undefined ? `${problem}, in \`${excerpt(text)}\`` : `${name}:${line}:${column}: ${problem}`,
    );
    this.place = place;
    this.problem = problem;
  }
}

/** The text is malformed whatever values go into it. */
export class MalformedError extends SourceError {}

/** The text is not valid YAML. */
export class YamlSyntaxError extends MalformedError {}

/** A template compared a string, number or boolean with a value of another type. Neither value was null. */
export class TypeClashError extends SourceError {}
