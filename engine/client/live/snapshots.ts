// Runs a read again whenever an object that it has read changes, and says so as soon as a watch breaks.
import { randomUUID } from 'node:crypto';
import type { KubeObject } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import { waitUntil, type WatchSource } from '../../kube/watch/until.ts';
import { backOff, onAbort, pause } from '../../util/abort.ts';
import type { Snapshot } from '../types/live.ts';

/** Its watches are new and its own, so that no read gets a copy from before an outage. */
function sourceOf(cluster: Cluster, onStale: (error: unknown) => void): WatchSource {
  const keep = { name: randomUUID(), of: (object: KubeObject) => object };
  return {
    signals: cluster.signals,
    resource: (apiVersion, kind) => cluster.resource(apiVersion, kind),
    now: () => cluster.now(),
    namespaceOf: async ({ apiVersion, kind, namespace }) =>
      (await cluster.resource(apiVersion, kind)).namespaced ? (namespace ?? cluster.namespace) : undefined,
    informer(query) {
      const informer = cluster.informer(query, keep);
      // Without a copy, the read itself gets the error, and may do without these objects.
      informer.onStale((error) => error !== undefined && informer.synced && onStale(error));
      return informer;
    },
  };
}

async function keepReading<T>(
  cluster: Cluster,
  read: (view: View) => Promise<T>,
  publish: (snapshot: Snapshot<T>) => void,
): Promise<never> {
  for (let failures = 1; ; failures += 1) {
    const attempt = new AbortController();
    const source = sourceOf(cluster.with({ signal: attempt.signal }), (error) => attempt.abort(error));
    const error = await waitUntil(async (view) => {
      const value = await read(view);
      if (!attempt.signal.aborted) publish({ type: 'current', value });
      failures = 1;
      return undefined;
    }, source).catch((thrown: unknown) => thrown);
    attempt.abort();
    publish({ type: 'disconnected', error: error as Error });
    // A refused login may start a credential plugin each time.
    await pause(backOff(failures, 500, error instanceof ApiError ? 5000 : 2000), cluster.signals);
  }
}

/** A slow reader gets only the latest snapshot. The stream ends when a signal of the cluster aborts. */
export async function* snapshots<T>(
  cluster: Cluster,
  read: (view: View) => Promise<T>,
): AsyncGenerator<Snapshot<T>> {
  const left = new AbortController();
  const scoped = cluster.with({ signal: left.signal });
  let unread: Snapshot<T> | undefined;
  let wake = (): void => {};
  const stopListening = onAbort(scoped.signals, () => wake());
  keepReading(scoped, read, (snapshot) => {
    unread = snapshot;
    wake();
  }).catch(() => {});
  try {
    while (!scoped.signals.some(({ aborted }) => aborted)) {
      const next = unread;
      unread = undefined;
      if (next) yield next;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    stopListening();
    left.abort();
  }
}
