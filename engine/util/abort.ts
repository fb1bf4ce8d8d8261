/** Any of them ends the work. A list, because AbortSignal.any leaks on long-lived signals in Node 20. */
export type Signals = readonly AbortSignal[];

export function throwIfAborted(signals: Signals): void {
  for (const signal of signals) signal.throwIfAborted();
}

type Listener = (reason: unknown) => void;

// A signal walks all its listeners to add one, and every run of a controller listens to the same few.
const listenersBySignal = new WeakMap<AbortSignal, Set<Listener>>();

function listenersOf(signal: AbortSignal): Set<Listener> {
  const known = listenersBySignal.get(signal);
  if (known) return known;
  const listeners = new Set<Listener>();
  listenersBySignal.set(signal, listeners);
  signal.addEventListener('abort', () => listeners.forEach((listener) => listener(signal.reason)));
  return listeners;
}

/** Tells of aborts from now on. Returns the function that stops listening. */
export function onAbort(signals: Signals, listener: Listener): () => void {
  const own: Listener = (reason) => listener(reason);
  const sets = signals.filter(({ aborted }) => !aborted).map((signal) => listenersOf(signal).add(own));
  return () => {
    for (const listeners of sets) listeners.delete(own);
  };
}

/** Stops waiting on abort. The work itself goes on, so others may share it. */
export function abortable<T>(work: Promise<T>, signals: Signals): Promise<T> {
  return new Promise((resolve, reject) => {
    // The work may never settle, and the other signals may last as long as the process.
    const giveUp = (reason: unknown): void => {
      stopListening();
      reject(reason);
    };
    const stopListening = onAbort(signals, giveUp);
    work.then(resolve, reject).finally(stopListening).catch(reject);
    const aborted = signals.find((signal) => signal.aborted);
    if (aborted) giveUp(aborted.reason);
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
