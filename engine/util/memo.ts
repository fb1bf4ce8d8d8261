/** Remembers the results for the most recently used keys. */
export function memoize<T>(capacity: number, compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    const result = results.has(key) ? (results.get(key) as T) : compute(key);
    results.delete(key);
    results.set(key, result);
    if (results.size > capacity) results.delete(results.keys().next().value ?? key);
    return result;
  };
}
