// This module draws a unified diff.
import { structuredPatch } from 'diff';
import { type Line, type Style, styled } from './line.ts';

const STYLES: Record<string, Style> = { '+': 'green', '-': 'red' };
// Beyond this many edits the search for the shortest diff takes seconds, and helps no reader.
const MOST_EDITS = 2000;

function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

function coloured(line: string): Line {
  const style = STYLES[line.charAt(0)];
  return [style ? styled(style, line) : line];
}

/** The hunks of a unified diff. */
export function diffLines(before: string, after: string): Line[] {
  const patch =
    before &&
    after &&
    structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MOST_EDITS });
  if (!patch) {
    return [...linesOf(before).map((line) => `-${line}`), ...linesOf(after).map((line) => `+${line}`)].map(
      coloured,
    );
  }
  return patch.hunks.flatMap((hunk) => [
    [styled('cyan', `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`)],
    ...hunk.lines.map(coloured),
  ]);
}
