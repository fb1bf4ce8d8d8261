// Runs an async function over a list, with a limit on how many calls run at once.
import pMap from 'p-map';

/** Rejects with the first failure. No further call starts then, but the running calls are not awaited. */
export function mapBounded<T, R>(
  items: readonly T[],
  concurrency: number,
  action: (item: T) => Promise<R>,
): Promise<R[]> {
  return pMap(items, (item) => action(item), { concurrency });
}
