// Shares watches among Instances between runs. There is one for each account, kind and namespace.
import { groupKind, type KubeObject, type ObjectRef } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { KEEP_ANNOTATIONS } from '../../objects/owner.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import type { ListQuery } from '../../kube/view.ts';
import type { Informer } from '../../kube/watch/informer.ts';
import { queryKey } from '../../kube/watch/until.ts';

/** Selects everything that any Instance owns. Runs wait on the same watches. */
export const OWNED = Label.instance;

/** A listener that is told when an object changes. */
export interface Watcher {
  changed(): void;
}

interface Watch {
  key: string;
  informer: Informer;
  /** The listeners of each object name. Most names have one, so a list takes less memory than a set. */
  watchers: Map<string, Watcher[]>;
  failure?: { error: unknown };
}

type Subscription = [watch: Watch, name: string];

function withoutData(object: KubeObject): KubeObject {
  const { data, binaryData, metadata, ...rest } = object as KubeObject & { binaryData?: unknown };
  // kubectl keeps a copy of the data in an annotation.
  const { annotations, ...kept } = metadata;
  const marks = Object.entries(annotations ?? {}).filter(([key]) => KEEP_ANNOTATIONS.includes(key));
  return { ...rest, metadata: marks.length > 0 ? { ...kept, annotations: Object.fromEntries(marks) } : kept };
}

/** The shared watches. Each is closed when its last listener leaves. */
export class TenantWatches {
  private readonly watches = new Map<string, Watch>();

  hold(cluster: Cluster, user: string, query: ListQuery): Watch {
    const key = `${user}\n${queryKey(query)}`;
    const known = this.watches.get(key);
    if (known) return known;
    const holdsData = ['ConfigMap', 'Secret'].includes(groupKind(query));
    const informer = cluster.informer(query, holdsData ? { name: 'no data', of: withoutData } : undefined);
    const watch: Watch = { key, informer, watchers: new Map() };
    const tell = (watchers: Watcher[] = []): void => watchers.forEach((watcher) => watcher.changed());
    informer.subscribe(({ metadata }) => tell(watch.watchers.get(metadata.name)));
    informer.onFailure((error) => {
      const isNews = (watch.failure === undefined) !== (error === undefined);
      watch.failure = error === undefined ? undefined : { error };
      if (isNews) watch.watchers.forEach(tell);
    });
    this.watches.set(key, watch);
    return watch;
  }

  unsubscribe([watch, name]: Subscription, watcher: Watcher): void {
    const watchers = watch.watchers.get(name) ?? [];
    watchers.splice(watchers.indexOf(watcher), 1);
    if (watchers.length === 0) watch.watchers.delete(name);
    if (watch.watchers.size > 0) return;
    watch.informer.release();
    this.watches.delete(watch.key);
  }
}

/** One Instance's use of the shared watches. It hears of changes to each object that it has read. */
export class Subscriptions {
  private held: Subscription[] = [];

  constructor(
    private readonly watches: TenantWatches,
    private readonly watcher: Watcher,
  ) {}

  /** Replaces the subscriptions with those to the objects that `look` reads. */
  async replaceWith<T>(look: () => Promise<T>): Promise<T> {
    const earlier = this.held;
    this.held = [];
    try {
      return await look();
    } finally {
      for (const subscription of earlier) this.watches.unsubscribe(subscription, this.watcher);
    }
  }

  close(): void {
    for (const subscription of this.held.splice(0)) this.watches.unsubscribe(subscription, this.watcher);
  }

  /** A ConfigMap or Secret comes without its data. */
  async read(
    { cluster, user }: Tenant,
    ref: ObjectRef,
    selector: Partial<ListQuery>,
  ): Promise<KubeObject | undefined> {
    const { apiVersion, kind, namespace, name } = ref;
    const watch = this.watches.hold(cluster, user, { apiVersion, kind, namespace, ...selector });
    watch.watchers.set(name, [...(watch.watchers.get(name) ?? []), this.watcher]);
    this.held.push([watch, name]);
    // The informer retries by itself. Asking it now would only cut its back-off short.
    if (watch.failure) throw watch.failure.error;
    if (!watch.informer.synced) await watch.informer.ready;
    return watch.informer.get(name, namespace);
  }

  /** Reads an object that kplan does not own. An account that may not list its kind may still watch that one name. */
  readForeign(tenant: Tenant, ref: ObjectRef): Promise<KubeObject | undefined> {
    return this.read(tenant, ref, {}).catch((error: unknown) => {
      if (!isForbidden(error)) throw error;
      return this.read(tenant, ref, { fieldSelector: `metadata.name=${ref.name}` });
    });
  }
}

/** The identity that an Instance's objects are read with. */
export interface Tenant {
  cluster: Cluster;
  user: string;
}
