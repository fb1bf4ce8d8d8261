// Keeps an out-of-date watch event from replacing what the controller has just written.
import { isOlder, type KubeObject } from '../api/kube-object.ts';

/** How long a watch may lag behind our own write. After a restore of etcd, it never catches up. */
const WATCH_LAG = 5000;

const writtenAt = new WeakMap<KubeObject, number>();

/** Marks the object as the answer to one of our own writes. */
export function ownWrite<T extends KubeObject>(object: T): T {
  writtenAt.set(object, performance.now());
  return object;
}

/** A watch reports in order, so only our own recent write can be ahead of it. Versions alone prove nothing, because a restore lowers them. */
function lagsBehind(seen: KubeObject, known: KubeObject | undefined): boolean {
  const written = known && writtenAt.get(known);
  return written !== undefined && performance.now() - written < WATCH_LAG && isOlder(seen, known);
}

/** Holds back watch events that are older than our own write. An object's last one is delivered if no newer one follows. */
export class DeferredEvents {
  /** Every Instance has one of these objects, so the map exists only while an event is deferred. */
  private timers?: Map<string, NodeJS.Timeout>;

  /** Returns whether the event is deferred. `known` is left out for a deletion, which always counts. */
  defer(seen: KubeObject, known: KubeObject | undefined, deliver: () => void): boolean {
    const key = `${seen.kind}/${seen.metadata.name}`;
    clearTimeout(this.timers?.get(key));
    if (this.timers?.delete(key) && this.timers.size === 0) this.timers = undefined;
    if (!lagsBehind(seen, known)) return false;
    (this.timers ??= new Map()).set(key, setTimeout(deliver, WATCH_LAG).unref());
    return true;
  }
}
