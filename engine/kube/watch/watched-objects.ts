// Keeps a cache of objects current by listing and then watching them.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { KubeObject } from '../../api/kube-object.ts';
import { rememberWriteTimes } from '../../api/write-times.ts';
import { backOff, pause } from '../../util/abort.ts';
import { ApiError, isTransient, type Status, UnreachableError } from '../errors.ts';

/** The type of a watch event. */
export type Change = 'ADDED' | 'MODIFIED' | 'DELETED';
/** Is called for each change of a cached object. */
export type Listener<T = KubeObject> = (object: T, type: Change, previous: T | undefined) => void;

/** One page of a list. */
export interface Page {
  items: KubeObject[];
  resourceVersion: string;
  /** True if the list starts, or starts again, with this page. */
  first: boolean;
}

/** Sends the list and watch requests for one cache. */
export interface Feed {
  /** Whether its objects can lie in different namespaces. */
  spansNamespaces: boolean;
  pages(signal: AbortSignal): AsyncIterable<Page>;
  /**
   * Yields batches of events as JSON lines. The server ends the watch after `seconds`, and a longer silence is
   * an error.
   */
  watch(resourceVersion: string, seconds: number, signal: AbortSignal): AsyncIterable<string[]>;
  beforeCaching?: (object: KubeObject) => void;
  /** Reduces an object to the part that is cached. */
  keep?: (object: KubeObject) => KubeObject;
}

type WatchEvent = { type: Change | 'BOOKMARK'; object: KubeObject } | { type: 'ERROR'; object: Status };

/** Sets how long one watch request lasts, and so how long a dead watch can go unnoticed. */
export interface WatchSeconds {
  awaited: number;
  background: number;
}

const EVERY_OBJECT = '';

/** Caches the objects that match a query. It lists them, watches them, and recovers when the watch breaks. */
export class WatchedObjects {
  /** How many callers wait on it right now. */
  waiters = 0;
  /**
   * The error that keeps the cache from being updated. It is undefined otherwise, and during the first list.
   */
  failure: unknown;
  synced = false;
  private readonly objects = new Map<string, KubeObject>();
  private readonly listeners = new Map<string, Set<Listener>>();
  private readonly failureListeners = new Set<(error: unknown) => void>();
  /** Each has a flag that says whether it awaits a change. */
  private readonly staleListeners = new Map<(error: unknown) => void, boolean>();
  private readonly stopping = new AbortController();
  private backOffController?: AbortController;
  private pending?: { promise: Promise<void>; resolve(): void; reject(error: unknown): void };
  private version?: string;

  constructor(
    private readonly feed: Feed,
    private readonly seconds: WatchSeconds,
    private readonly stopIfUnused: () => void,
  ) {
    void this.run();
  }

  /**
   * Resolves at once if the cache is current, or else settles with the next list. After a failure, reading it
   * ends the back-off.
   */
  get ready(): Promise<void> {
    if (this.stopping.signal.aborted) return Promise.reject(this.stopping.signal.reason);
    if (this.synced) return Promise.resolve();
    if (!this.pending) {
      let settle = { resolve: (): void => {}, reject: (_error: unknown): void => {} };
      const promise = new Promise<void>((resolve, reject) => (settle = { resolve, reject }));
      promise.catch(() => {});
      this.pending = { promise, ...settle };
    }
    this.backOffController?.abort();
    return this.pending.promise;
  }

  get(name: string, namespace?: string): KubeObject | undefined {
    return this.objects.get(this.keyOf({ name, namespace }));
  }

  list(): KubeObject[] {
    return [...this.objects.values()];
  }

  subscribe(listener: Listener, only?: { name: string; namespace?: string }): () => void {
    const key = only ? this.keyOf(only) : EVERY_OBJECT;
    const listeners = this.listeners.get(key) ?? new Set();
    this.listeners.set(key, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.listeners.delete(key);
    };
  }

  /**
   * Calls the listener with the error when the cache can no longer be updated, and with undefined on recovery.
   */
  onFailure(listener: (error: unknown) => void): () => void {
    this.failureListeners.add(listener);
    return () => this.failureListeners.delete(listener);
  }

  /** Called with each error that may leave the copy stale, and with undefined after each list. */
  onStale(listener: (error: unknown) => void, awaits: boolean): () => void {
    this.staleListeners.set(listener, awaits);
    return () => this.staleListeners.delete(listener);
  }

  stop(reason?: unknown): void {
    this.stopping.abort(reason);
    this.pending?.reject(this.stopping.signal.reason);
  }

  private keyOf({ name, namespace }: { name: string; namespace?: string }): string {
    return this.feed.spansNamespaces ? `${namespace ?? ''}/${name}` : name;
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    for (let failures = 0; !signal.aborted;) {
      const start = performance.now();
      try {
        if (this.version === undefined) await this.relist(signal);
        await this.watch(signal);
      } catch (error) {
        if (!signal.aborted) this.recover(error);
      }
      // A watch that the server closes at once counts as a failure, or we would spin.
      failures = this.synced && performance.now() - start > 900 ? 0 : failures + 1;
      if (failures > 0)
        await this.waitBeforeRetry(backOff(failures, 100, this.waiters > 0 || this.synced ? 5000 : 30_000));
    }
  }

  private async waitBeforeRetry(milliseconds: number): Promise<void> {
    this.backOffController = new AbortController();
    await pause(milliseconds, [this.stopping.signal, this.backOffController.signal]).catch(() => {});
    this.backOffController = undefined;
  }

  private recover(error: unknown): void {
    const listing = this.version === undefined;
    const status = error instanceof ApiError ? error.status : 0;
    // 410: our version is too old. 504: too new, as after a restore. 503: only a list can tell if the API is gone.
    const mustList = [410, 503, 504].includes(status);
    // A server that was unreachable may return with a restored etcd. It would accept our version and then skip
    // changes.
    const wasUnreachable = error instanceof UnreachableError && !error.sent;
    if ((mustList || wasUnreachable) && !listing) this.version = undefined;
    else if (!isTransient(error) || !this.synced || status === 503) this.fail(error);
    if (this.staleListeners.size === 0 || status === 410) return;
    // A resumed watch may stay silent, so only a list shows that the copy is current again.
    this.version = undefined;
    for (const listener of this.staleListeners.keys()) listener(error);
  }

  private fail(error: unknown): void {
    this.version = undefined;
    this.synced = false;
    this.failure = error;
    this.pending?.reject(error);
    this.pending = undefined;
    for (const listener of this.failureListeners) listener(error);
  }

  private async relist(signal: AbortSignal): Promise<void> {
    const listed = new Map<string, KubeObject>();
    let version = '';
    for await (const page of this.feed.pages(signal)) {
      if (page.first) listed.clear();
      for (const item of page.items) {
        const key = this.keyOf(item.metadata);
        const known = this.objects.get(key);
        const unchanged = known && known.metadata.resourceVersion === item.metadata.resourceVersion;
        listed.set(key, unchanged && item.metadata.resourceVersion ? known : this.trim(item));
      }
      version = page.resourceVersion;
    }
    for (const [key, object] of this.objects) if (!listed.has(key)) this.record(object, true);
    for (const [key, object] of listed) if (this.objects.get(key) !== object) this.record(object, false);
    const recovered = this.failure !== undefined;
    this.version = version;
    this.synced = true;
    this.failure = undefined;
    this.pending?.resolve();
    this.pending = undefined;
    if (recovered) for (const listener of this.failureListeners) listener(undefined);
    for (const listener of this.staleListeners.keys()) listener(undefined);
    // Often the list alone satisfies the caller, and then no watch is needed.
    await yieldToEventLoop();
    this.stopIfUnused();
  }

  private async watch(signal: AbortSignal): Promise<void> {
    const isAwaited = this.waiters > 0 || [...this.staleListeners.values()].includes(true);
    const longest = isAwaited ? this.seconds.awaited : this.seconds.background;
    const seconds = Math.ceil(longest * (0.75 + Math.random() / 4));
    for await (const lines of this.feed.watch(this.version ?? '', seconds, signal)) {
      for (const line of lines) if (line) this.handleEvent(JSON.parse(line) as WatchEvent);
    }
  }

  private handleEvent(event: WatchEvent): void {
    if (event.type === 'ERROR') throw new ApiError({ verb: 'watch', target: 'objects' }, event.object);
    this.version = event.object.metadata.resourceVersion;
    if (event.type !== 'BOOKMARK') this.record(this.trim(event.object), event.type === 'DELETED');
  }

  private trim(object: KubeObject): KubeObject {
    this.feed.beforeCaching?.(object);
    rememberWriteTimes(object);
    // Not `delete`, which would turn every stored object's metadata into a large hash table.
    const { managedFields, ...metadata } = object.metadata;
    object.metadata = metadata;
    return this.feed.keep?.(object) ?? object;
  }

  private record(object: KubeObject, deleted: boolean): void {
    const key = this.keyOf(object.metadata);
    const previous = this.objects.get(key);
    if (deleted) this.objects.delete(key);
    else this.objects.set(key, object);
    const type = deleted ? 'DELETED' : previous ? 'MODIFIED' : 'ADDED';
    for (const listener of this.listeners.get(key) ?? []) listener(object, type, previous);
    for (const listener of this.listeners.get(EVERY_OBJECT) ?? []) listener(object, type, previous);
  }
}
