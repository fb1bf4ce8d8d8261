/** Any of them ends the work. A list, because AbortSignal.any leaks on long-lived signals in Node 20. */
export type Signals = readonly AbortSignal[];

export function throwIfAborted(signals: Signals): void {
  for (const signal of signals) signal.throwIfAborted();
}

/** Returns the function that stops listening. */
export function onAbort(signals: Signals, listener: (reason: unknown) => void): () => void {
  const forward = (event: Event): void => listener((event.target as AbortSignal).reason);
  for (const signal of signals) signal.addEventListener('abort', forward, { once: true });
  return () => {
    for (const signal of signals) signal.removeEventListener('abort', forward);
  };
}

/** Stops waiting on abort. The work itself goes on, so others may share it. */
export function abortable<T>(work: Promise<T>, signals: Signals): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signals, reject);
    work.then(resolve, reject).finally(stopListening).catch(reject);
    throwIfAborted(signals);
  });
}

export async function pause(milliseconds: number, signals: Signals): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  try {
    await abortable(new Promise((resolve) => (timer = setTimeout(resolve, milliseconds))), signals);
  } finally {
    clearTimeout(timer);
  }
}

/** Milliseconds to wait after the given number of failures in a row: doubling, capped, with jitter. */
export function backOff(failures: number, first: number, most: number): number {
  return Math.min(first * 2 ** (failures - 1), most) * (0.5 + Math.random() / 2);
}
