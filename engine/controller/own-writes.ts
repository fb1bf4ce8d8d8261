// Keeps a watch that lags behind the controller's own writes from undoing them.
import { isOlder, type KubeObject } from '../api/kube-object.ts';

/** How long a watch may lag behind our own write. After a restore of etcd, it never catches up. */
const WATCH_LAG = 5000;

const writtenAt = new WeakMap<KubeObject, number>();

export function ownWrite<T extends KubeObject>(object: T): T {
  writtenAt.set(object, performance.now());
  return object;
}

/** A watch reports in order, so only our own recent write can be ahead of it. Versions alone can go back. */
function lagsBehind(seen: KubeObject, known: KubeObject | undefined): boolean {
  const written = known && writtenAt.get(known);
  return written !== undefined && performance.now() - written < WATCH_LAG && isOlder(seen, known);
}

/** Watch events that are older than our own write. The last of each object counts if no newer one follows. */
export class DeferredEvents {
  private readonly timers = new Map<string, NodeJS.Timeout>();

  /** Returns whether the event is deferred. `known` is left out for a deletion, which always counts. */
  defer(seen: KubeObject, known: KubeObject | undefined, deliver: () => void): boolean {
    const key = `${seen.kind}/${seen.metadata.name}`;
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    if (!lagsBehind(seen, known)) return false;
    this.timers.set(key, setTimeout(deliver, WATCH_LAG).unref());
    return true;
  }
}
