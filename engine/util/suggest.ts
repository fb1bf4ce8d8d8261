// Suggests the intended name when a user has misspelt one.

/** Returns the candidate that `name` is most likely a misspelling of. */
export function closest(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > 200) return undefined;
  let best: string | undefined;
  let limit = Math.min(Math.max(1, Math.floor(name.length / 3)), 4);
  for (const candidate of candidates) {
    if (candidate === name || Math.abs(candidate.length - name.length) > limit) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance > limit) continue;
    best = candidate;
    limit = distance - 1;
  }
  return best;
}

/** Returns ` (did you mean X?)`, or empty text if no candidate is close. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const match = closest(name, candidates);
  return match === undefined ? '' : ` (did you mean ${match}?)`;
}

/** Works like `didYouMean`, but lists the choices when none is close. */
export function didYouMeanOneOf(name: string, choices: readonly string[]): string {
  return didYouMean(name, choices) || (choices.length > 0 ? ` (expected one of: ${choices.join(', ')})` : '');
}

/** Swapping two neighbours counts as one edit. */
function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replace = (above[j - 1] ?? 0) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swap = swapped ? (older[j - 2] ?? 0) + 1 : Infinity;
      row.push(Math.min((above[j] ?? 0) + 1, (row[j - 1] ?? 0) + 1, replace, swap));
    }
    [older, above] = [above, row];
  }
  return above[b.length] ?? 0;
}
