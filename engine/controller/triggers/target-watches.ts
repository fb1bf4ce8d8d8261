// Shares the watches of triggers among the Instances that have the same account.
import type { KubeObject } from '../../api/kube-object.ts';
import { byName } from '../../health/evidence.ts';
import { visiblePart } from '../../health/rules/object-expression.ts';
import type { Informer } from '../../kube/watch/informer.ts';
import { nameSelector, queryKey } from '../../kube/watch/until.ts';
import type { Target } from '../../tasks/common/target.ts';
import type { Tenant } from '../idle/tenant-watches.ts';

/** One trigger's view of its target. */
export interface WatchedTarget {
  /** Whether it reads from a watch of the whole kind. */
  isWide: boolean;
  /** Returns undefined until the objects are listed. Throws while the watch is broken. */
  read(): KubeObject[] | undefined;
  release(): void;
}

/** The server filters for this many watches of a kind. Beyond that, one watch of the whole kind costs less. */
const NARROW_WATCHES = 8;
/** A server that lists but refuses to watch fails again at once, so a recovery is believed only after this time. */
const RECOVERY = 1000;
const EVERY_OBJECT = '';
const PLAIN_LABELS = /^[\w./-]+=[\w.-]*(,[\w./-]+=[\w.-]*)*$/;
/** A Secret is cached without its values. */
const VISIBLE = { name: 'visible', of: (object: KubeObject) => visiblePart(object) as unknown as KubeObject };

/** An object's name and labels, in the form by which listeners are found. */
function keysOf({ metadata }: KubeObject): string[] {
  return [metadata.name, ...Object.entries(metadata.labels ?? {}).map(([key, value]) => `${key}=${value}`)];
}

/** The keys that an object of the target has. Undefined if only the server can match the selector. */
function keysWanted({ name, labelSelector = '' }: Target): string[] | undefined {
  if (name !== undefined) return [name];
  return PLAIN_LABELS.test(labelSelector) ? labelSelector.split(',') : undefined;
}

function hasLabel({ metadata }: KubeObject, [key = '', value]: string[]): boolean {
  return metadata.labels?.[key] === value;
}

/** One watch. A change wakes only the triggers that it may concern, so other pods can come and go cheaply. */
class SharedWatch {
  readonly listeners = new Map<string, Set<() => void>>();
  failure?: { error: unknown };
  private recovery?: NodeJS.Timeout;

  constructor(readonly informer: Informer) {
    informer.subscribe((object, _change, previous) => {
      for (const key of [EVERY_OBJECT, ...keysOf(object), ...(previous ? keysOf(previous) : [])])
        this.listeners.get(key)?.forEach((listener) => listener());
    });
    informer.onStale((error) => this.staleness(error), { background: true });
  }

  close(): void {
    clearTimeout(this.recovery);
    this.informer.release();
  }

  private staleness(error: unknown): void {
    clearTimeout(this.recovery);
    const become = (failure?: { error: unknown }): void => {
      this.failure = failure;
      for (const listeners of this.listeners.values()) listeners.forEach((listener) => listener());
    };
    if (error !== undefined) become({ error });
    else if (this.failure) this.recovery = setTimeout(become, RECOVERY).unref();
    else become();
  }
}

/** The watches of one leader's triggers. Each is closed when its last trigger leaves. */
export class TargetWatches {
  /** By account, kind and namespace, and then by selector. */
  private readonly groups = new Map<string, Map<string, SharedWatch>>();

  /** `narrow` asks for a watch of the target alone, which is all that some accounts may have. */
  follow({ cluster, user }: Tenant, target: Target, changed: () => void, narrow: boolean): WatchedTarget {
    const { apiVersion, kind, namespace, name, labelSelector } = target;
    const wide = { apiVersion, kind, namespace };
    const own = {
      ...wide,
      labelSelector,
      fieldSelector: name === undefined ? undefined : nameSelector(name),
    };
    const groupKey = `${user}\n${queryKey(wide)}`;
    const group = this.groups.get(groupKey) ?? new Map<string, SharedWatch>();
    const wanted = keysWanted(target);
    const isWide =
      !narrow && wanted !== undefined && group.size >= NARROW_WATCHES && !group.has(queryKey(own));
    const query = isWide ? wide : own;
    const watch = group.get(queryKey(query)) ?? new SharedWatch(cluster.informer(query, VISIBLE));
    this.groups.set(groupKey, group.set(queryKey(query), watch));

    // The label that the fewest others listen to is the one that tells Instances apart.
    const crowd = (key: string): number => watch.listeners.get(key)?.size ?? 0;
    const [key = EVERY_OBJECT] = isWide ? wanted.toSorted((a, b) => crowd(a) - crowd(b)) : [];
    const listeners = watch.listeners.get(key) ?? new Set();
    watch.listeners.set(key, listeners.add(changed));
    const labels = isWide ? wanted.map((each) => each.split('=')) : [];
    return {
      isWide,
      read: () => {
        const { informer, failure } = watch;
        if (failure) throw failure.error;
        if (!informer.synced) return undefined;
        if (name !== undefined) return [informer.get(name, namespace) ?? []].flat();
        return informer
          .list()
          .filter((object) => labels.every((label) => hasLabel(object, label)))
          .sort(byName);
      },
      release: () => {
        if (!listeners.delete(changed)) return;
        if (listeners.size === 0) watch.listeners.delete(key);
        if (watch.listeners.size > 0) return;
        watch.close();
        group.delete(queryKey(query));
        if (group.size === 0) this.groups.delete(groupKey);
      },
    };
  }
}
