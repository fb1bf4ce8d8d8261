// Shares one watch and its cache among all callers that ask for the same objects.
import type { KubeObject } from '../../api/kube-object.ts';
import { WatchedObjects, type Feed, type Listener, type WatchSeconds } from './watched-objects.ts';

/** One caller's handle on a cache of watched objects. The objects are shared, so never change them. */
export interface Informer<T = KubeObject> {
  /**
   * Resolves once the objects are listed, and rejects if listing fails. The informer keeps trying, so read
   * this property again for the next attempt.
   */
  readonly ready: Promise<void>;
  /** True if the cache is filled, so `ready` would resolve at once. */
  readonly synced: boolean;
  get(name: string, namespace?: string): T | undefined;
  list(): T[];
  /** Calls the listener for later changes. Returns a function that unsubscribes, as `release` also does. */
  subscribe(listener: Listener<T>, only?: { name: string; namespace?: string }): () => void;
  /**
   * Calls the listener with the error when the cache can no longer be updated, and with undefined on recovery.
   */
  onFailure(listener: (error: unknown) => void): void;
  /**
   * Like `onFailure`, but also for an outage that is being retried, during which the copy may be stale. The watch is
   * then renewed as often as one that is awaited, unless it is for the `background`.
   */
  onStale(listener: (error: unknown) => void, options?: { background: boolean }): void;
  release(): void;
}

interface Entry {
  objects: WatchedObjects;
  users: number;
  lingering?: NodeJS.Timeout;
}

// The next step of a plan often watches what the last one did.
const LINGER = 2000;

/** Shares one watch among all callers with the same key, and stops it soon after the last one releases it. */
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
      onStale: (listener, options) =>
        void subscriptions.add(objects.onStale((error) => listener(error), !options?.background)),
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
