// Lets work begin before its result is needed.

/** Returns a function that starts the work on its first call. A failure is reported only to those who await it. */
export function startsOnce<T>(work: () => Promise<T>): () => Promise<T> {
  let started: Promise<T> | undefined;
  return () => {
    if (!started) (started = work()).catch(() => {});
    return started;
  };
}
