// Compares two texts line by line.
import { structuredPatch } from 'diff';

// Beyond this many edits the search for the shortest diff takes seconds, and helps no reader.
const MOST_EDITS = 2000;

function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

/** Returns the hunks of a unified diff. Each line begins with `@`, `+`, `-` or a space. */
export function unifiedDiff(before: string, after: string): string[] {
  const patch =
    before &&
    after &&
    structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MOST_EDITS });
  if (!patch)
    return [...linesOf(before).map((line) => `-${line}`), ...linesOf(after).map((line) => `+${line}`)];
  return patch.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
}
