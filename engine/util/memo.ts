// Caches the results of a function of one string.
import { LRUCache } from 'lru-cache';

/** Keeps the results for the `capacity` most recently used keys. A result of undefined is not kept. */
export function memoize<T>(capacity: number, compute: (key: string) => T): (key: string) => T {
  const results = new LRUCache<string, T & {}>({
    // Unlike `max`, this allocates nothing in advance. Every package in a controller has several caches.
    maxSize: Math.min(capacity, Number.MAX_SAFE_INTEGER),
    sizeCalculation: () => 1,
    memoMethod: (key) => compute(key) as T & {},
  });
  return (key) => results.memo(key);
}
