// Turns an informer into a stream of events. A slow reader gets only the latest state of each object.
import { randomUUID } from 'node:crypto';
import type { KubeObject } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { ListQuery } from '../kube/view.ts';
import type { Informer } from '../kube/watch/informer.ts';
import { abortable, onAbort } from '../util/abort.ts';
import { messageOf } from '../util/errors.ts';
import type { WatchEvent } from './types/results.ts';
import { SecretFilter } from './secret-filter.ts';

type ObjectEvent<T> = { type: 'changed' | 'deleted'; object: T };

function isStopped({ signals }: Cluster): boolean {
  return signals.some(({ aborted }) => aborted);
}

/** Rejects if the first list fails. Returns undefined if the caller stopped before it arrived. */
export async function openWatch<T>(
  cluster: Cluster,
  query: ListQuery,
  keep = (object: T): T => object,
): Promise<Informer<T> | undefined> {
  if (isStopped(cluster)) return undefined;
  // The name keeps it apart from the engine's own informers, which may be stale without saying so.
  const informer = cluster.informer<T>(query, { name: randomUUID(), of: keep });
  try {
    await abortable(informer.ready, cluster.signals);
    return informer;
  } catch (error) {
    informer.release();
    if (isStopped(cluster)) return undefined;
    throw error;
  }
}

/** `show` removes what must not be seen. The informer is released when the stream ends. */
export async function* eventsOf<T extends KubeObject>(
  cluster: Cluster,
  informer: Informer<T>,
  show: (object: T, filter: SecretFilter) => Promise<T>,
  isWanted: (object: T) => boolean = () => true,
): AsyncGenerator<WatchEvent<T>> {
  const unread = new Map<string, ObjectEvent<T>>();
  let connection: WatchEvent<T> | undefined = { type: 'synced' };
  let lastFailure: string | undefined;
  let wake = (): void => {};
  const record = (object: T, change?: string, previous?: T): void => {
    const key = `${object.metadata.namespace}/${object.metadata.name}`;
    if (isWanted(object)) unread.set(key, { type: change === 'DELETED' ? 'deleted' : 'changed', object });
    // As a server does, it reports an object that no longer matches in its last state that did.
    else if (previous && isWanted(previous)) unread.set(key, { type: 'deleted', object: previous });
    wake();
  };
  for (const object of informer.list()) record(object);
  informer.subscribe(record);
  informer.onStale((error) => {
    const failure = error === undefined ? undefined : messageOf(error);
    if (failure === lastFailure) return;
    lastFailure = failure;
    connection = failure === undefined ? { type: 'synced' } : { type: 'disconnected', error: error as Error };
    wake();
  });
  async function* shown(changes: ObjectEvent<T>[]): AsyncGenerator<ObjectEvent<T>> {
    const filter = new SecretFilter(cluster);
    for (const change of changes) {
      const object = await show(structuredClone(change.object), filter);
      if (isStopped(cluster)) return;
      yield { type: change.type, object };
    }
  }
  const stopListening = onAbort(cluster.signals, () => {
    informer.release();
    wake();
  });
  try {
    while (!isStopped(cluster)) {
      const [changes, then] = [[...unread.values()], connection];
      unread.clear();
      connection = undefined;
      if (changes.length === 0 && !then) await new Promise<void>((resolve) => (wake = resolve));
      yield* shown(changes);
      // If the connection has changed again, the newer event replaces this one.
      if (then && !connection && !isStopped(cluster)) yield then;
    }
  } finally {
    stopListening();
    informer.release();
  }
}
