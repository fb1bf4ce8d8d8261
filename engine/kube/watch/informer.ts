import type { KubeObject } from '../../api/kube-object.ts';
import { WatchedObjects, type Feed, type Listener, type WatchSeconds } from './watched-objects.ts';

/** One user's hold on a watched copy of some objects. What it returns is shared: never change it. */
export interface Informer<T = KubeObject> {
  /** Resolves once the objects are listed, and rejects if they cannot be. It keeps trying; read it again to see. */
  readonly ready: Promise<void>;
  /** Whether `ready` has nothing to wait for. */
  readonly synced: boolean;
  get(name: string, namespace?: string): T | undefined;
  list(): T[];
  /** Hears of changes from now on. Returns the function that ends the subscription, as `release` also does. */
  subscribe(listener: Listener<T>, only?: { name: string; namespace?: string }): () => void;
  /** Called with the error when the copy can no longer be kept up, and with undefined when it is again. */
  onFailure(listener: (error: unknown) => void): void;
  /** Like `onFailure`, but also for an outage that is being retried, during which the copy may be stale. */
  onStale(listener: (error: unknown) => void): void;
  release(): void;
}

interface Entry {
  objects: WatchedObjects;
  users: number;
  lingering?: NodeJS.Timeout;
}

// The next step of a plan often watches what the last one did.
const LINGER = 2000;

/** Shares one watch among all who ask with the same key, and ends it soon after the last has left. */
export class Informers {
  private readonly entries = new Map<string, Entry>();

  constructor(private readonly seconds: WatchSeconds) {}

  get size(): number {
    return this.entries.size;
  }

  /** `awaited`: someone is waiting for a change, so a dead watch should be noticed sooner. */
  hold<T>(key: string, feed: Feed, awaited: boolean): Informer<T> {
    const entry = this.entries.get(key) ?? this.start(key, feed);
    const { objects } = entry;
    clearTimeout(entry.lingering);
    entry.users++;
    objects.waiters += Number(awaited);
    const subscriptions = new Set<() => void>();
    let released = false;
    return {
      get ready() {
        return objects.ready;
      },
      get synced() {
        return objects.synced;
      },
      get: (name, namespace) => objects.get(name, namespace) as T | undefined,
      list: () => objects.list() as T[],
      subscribe: (listener, only) => {
        const end = objects.subscribe((...change) => (listener as Listener)(...change), only);
        subscriptions.add(end);
        return () => {
          subscriptions.delete(end);
          end();
        };
      },
      onFailure: (listener) => void subscriptions.add(objects.onFailure((error) => listener(error))),
      onStale: (listener) => void subscriptions.add(objects.onStale((error) => listener(error))),
      release: () => {
        if (released) return;
        released = true;
        for (const end of subscriptions) end();
        objects.waiters -= Number(awaited);
        if (--entry.users > 0) return;
        if (objects.synced) entry.lingering = setTimeout(() => this.stopIfUnused(key, entry), LINGER).unref();
        else this.stopIfUnused(key, entry);
      },
    };
  }

  close(reason: unknown): void {
    for (const { objects } of this.entries.values()) objects.stop(reason);
    this.entries.clear();
  }

  private start(key: string, feed: Feed): Entry {
    const entry: Entry = {
      objects: new WatchedObjects(feed, this.seconds, () => this.stopIfUnused(key, entry)),
      users: 0,
    };
    this.entries.set(key, entry);
    return entry;
  }

  private stopIfUnused(key: string, entry: Entry): void {
    if (entry.users > 0 || this.entries.get(key) !== entry) return;
    clearTimeout(entry.lingering);
    entry.objects.stop();
    this.entries.delete(key);
  }
}
