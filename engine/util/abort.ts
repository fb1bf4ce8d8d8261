// Helpers for work that one of several abort signals can stop.

/**
 * The signals that can each abort a piece of work. They stay a list because `AbortSignal.any` leaks memory on
 * long-lived signals in Node 20.
 */
export type Signals = readonly AbortSignal[];

export function throwIfAborted(signals: Signals): void {
  for (const signal of signals) signal.throwIfAborted();
}

type Listener = (reason: unknown) => void;

// Adding a listener to a signal takes time in proportion to the listeners it has, and all runs of a controller
// share a few signals. So each signal gets one real listener, which calls a set of ours.
const listenersBySignal = new WeakMap<AbortSignal, Set<Listener>>();

function listenersOf(signal: AbortSignal): Set<Listener> {
  const known = listenersBySignal.get(signal);
  if (known) return known;
  const listeners = new Set<Listener>();
  listenersBySignal.set(signal, listeners);
  signal.addEventListener('abort', () => listeners.forEach((listener) => listener(signal.reason)));
  return listeners;
}

/** Calls the listener when a signal aborts from now on. Returns a function that removes the listener. */
export function onAbort(signals: Signals, listener: Listener): () => void {
  const own: Listener = (reason) => listener(reason);
  const sets = signals.filter(({ aborted }) => !aborted).map((signal) => listenersOf(signal).add(own));
  return () => {
    for (const listeners of sets) listeners.delete(own);
  };
}

/** Rejects as soon as a signal aborts. The work itself continues, so other callers may share it. */
export function abortable<T>(work: Promise<T>, signals: Signals): Promise<T> {
  return new Promise((resolve, reject) => {
    // The work may never settle, and the other signals may last as long as the process.
    const rejectNow = (reason: unknown): void => {
      stopListening();
      reject(reason);
    };
    const stopListening = onAbort(signals, rejectNow);
    work.then(resolve, reject).finally(stopListening).catch(reject);
    const aborted = signals.find((signal) => signal.aborted);
    if (aborted) rejectNow(aborted.reason);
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

/** Returns the milliseconds to wait after this many failures in a row: doubling, capped, with jitter. */
export function backOff(failures: number, first: number, most: number): number {
  return Math.min(first * 2 ** (failures - 1), most) * (0.5 + Math.random() / 2);
}
