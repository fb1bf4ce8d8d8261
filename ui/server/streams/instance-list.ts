// Keeps the rows of the list of Instances for all pages, and sends each page only the rows that have changed.
import { once } from 'node:events';
import { backOff, onAbort, pause } from '../../../engine/util/abort.ts';
import type { Connection, Scope } from '../../api/streams.ts';
import type { InstanceRow } from '../../api/views.ts';
import type { ServerContext } from '../context.ts';
import { connectionOf } from '../failures.ts';
import { rowOf } from '../views/row.ts';
import { ListWatch } from './list-watch.ts';
import type { Packages } from './packages.ts';
import type { Sink } from './sink.ts';

/** Changes that come within this many milliseconds are sent together. */
const BATCH_TIME = 100;
/** The watches outlast the last page, so that Back need not list 10,000 Instances again. */
const LINGER = 5 * 60_000;
/** No watch shows a new permission, or that a certificate has become due. */
const RECHECK = 30_000;

/** The list, as last sent. */
export class InstanceList {
  private readonly sinks = new Set<Sink>();
  private readonly rows = new Map<string, InstanceRow>();
  private readonly dirty = new Set<string>();
  private readonly extraNamespaces = new Set<string>();
  /** The packages whose versions have been asked for since the last recheck. */
  private readonly asked = new Map<string, Promise<void>>();
  private scope?: Scope;
  private connection: Connection = { state: 'connecting' };
  private watch?: ListWatch;
  private running?: AbortController;
  private batch?: NodeJS.Timeout;
  private lingering?: NodeJS.Timeout;

  constructor(
    private readonly context: ServerContext,
    private readonly packages: Packages,
  ) {}

  /** Notes a namespace that a page has named. A user who may not list namespaces can find one in no other way. */
  consider(namespace: string): void {
    if (this.extraNamespaces.has(namespace)) return;
    this.extraNamespaces.add(namespace);
    void this.watch?.widen([...this.extraNamespaces]);
  }

  async feed(sink: Sink): Promise<void> {
    clearTimeout(this.lingering);
    this.sinks.add(sink);
    const { scope, connection } = this;
    if (scope) sink.send({ type: 'rows', reset: true, changed: [...this.rows.values()], removed: [], scope });
    sink.connection(connection);
    if (!this.running) void this.keepWatching((this.running = new AbortController()).signal);
    await once(sink.signal, 'abort');
    this.sinks.delete(sink);
    if (this.sinks.size === 0) this.lingering = setTimeout(() => this.stop(), LINGER).unref();
  }

  private stop(): void {
    this.running?.abort();
    this.running = this.scope = this.watch = undefined;
    this.rows.clear();
    this.connection = { state: 'connecting' };
  }

  private async keepWatching(stopped: AbortSignal): Promise<void> {
    const signals = [stopped, this.context.signal];
    const isStopped = (): boolean => signals.some(({ aborted }) => aborted);
    for (let failures = 0; !isStopped();) {
      const error = await this.watchOnce(signals);
      if (isStopped()) return;
      failures = this.connection.state === 'live' ? 1 : failures + 1;
      this.setConnection(error ? connectionOf(error, this.context.clusterFlags) : { state: 'connecting' });
      await pause(backOff(failures, 500, 5000), signals).catch(() => {});
    }
  }

  /** Returns the error that has ended the attempt. */
  private async watchOnce(signals: AbortSignal[]): Promise<unknown> {
    const attempt = new AbortController();
    const stopListening = onAbort(signals, () => attempt.abort());
    const watch = new ListWatch(this.context.client, attempt, (key) => this.changed(key));
    const recheck = (): void => {
      this.asked.clear();
      for (const key of this.rows.keys()) this.changed(key);
      void watch.widen([...this.extraNamespaces]);
    };
    const timer = setInterval(recheck, RECHECK);
    this.watch = watch;
    recheck();
    await once(attempt.signal, 'abort');
    if (this.watch === watch) this.watch = undefined;
    clearInterval(timer);
    stopListening();
    return attempt.signal.reason;
  }

  private changed(key?: string): void {
    if (key) this.dirty.add(key);
    if (!this.batch) this.batch = setTimeout(() => this.flush(), BATCH_TIME);
  }

  private flush(): void {
    this.batch = undefined;
    const { watch } = this;
    if (!watch?.isSynced) return;
    const changed: InstanceRow[] = [];
    const removed: string[] = [];
    for (const key of this.dirty) {
      const row = this.rowFor(key, watch);
      if (JSON.stringify(row) === JSON.stringify(this.rows.get(key))) continue;
      if (row) changed.push(row);
      else removed.push(key);
    }
    this.dirty.clear();
    for (const row of changed) this.rows.set(row.key, row);
    for (const key of removed) this.rows.delete(key);
    const { scope } = watch;
    if (changed.length + removed.length > 0 || JSON.stringify(scope) !== JSON.stringify(this.scope))
      for (const sink of this.sinks) sink.send({ type: 'rows', reset: !this.scope, changed, removed, scope });
    this.scope = scope;
    this.setConnection({ state: 'live' });
  }

  private rowFor(key: string, watch: ListWatch): InstanceRow | undefined {
    const instance = watch.instances.get(key);
    if (!instance) return undefined;
    const [{ namespace }, { operatorVersion }] = [instance.metadata, instance.spec];
    const version = this.packages.knownVersion(namespace, operatorVersion);
    if (!version) {
      const name = `${namespace}/${operatorVersion}`;
      if (!this.asked.has(name)) this.asked.set(name, this.packages.readVersion(namespace, operatorVersion));
      void this.asked
        .get(name)
        ?.then(() => this.packages.knownVersion(namespace, operatorVersion) && this.changed(key));
    }
    const runs = [...(watch.runs.get(key)?.values() ?? [])];
    const now = this.context.client.now();
    try {
      return rowOf(instance, { runs, version, now });
    } catch {
      // The CRD cannot check the status of a called plan, and one that is malformed must not take the list down.
      return rowOf(instance, { runs: [], version, now });
    }
  }

  private setConnection(connection: Connection): void {
    this.connection = connection;
    for (const sink of this.sinks) sink.connection(connection);
  }
}
