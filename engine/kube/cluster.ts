// The Kubernetes client that the rest of kplan uses. Its methods only describe requests: http/ sends them, and
// watch/ keeps the caches.
import { refOf, type KubeObject, type ObjectRef } from '../api/kube-object.ts';
import { abortable, type Signals } from '../util/abort.ts';
import type { ClusterOptions, ConnectOptions, DeleteOptions, LogOptions } from './cluster-options.ts';
import type { Connection } from './config/connection.ts';
import { Discovery } from './discovery.ts';
import { isNotFound } from './errors.ts';
import type { ExecOptions, ExecResult } from './exec.ts';
import type { ApiRequest, Caller } from './http/request.ts';
import { Requester } from './http/requester.ts';
import { Transport } from './http/transport.ts';
import type { Resource } from './known-resources.ts';
import { Resources, type Target } from './resources.ts';
import type { ListQuery, View } from './view.ts';
import { Informers, type Informer } from './watch/informer.ts';
import { queryKey, waitUntil, type Check } from './watch/until.ts';

/** The state that all clients of one connection share. */
interface Shared {
  transport: Transport;
  requester: Requester;
  resources: Resources;
  informers: Informers;
  beforeCaching: ConnectOptions['beforeCaching'];
  version?: Promise<string>;
}

/** A client of the API server with one identity. It sends and returns objects as plain JSON, unchanged. */
export class Cluster implements View {
  private constructor(
    private readonly shared: Shared,
    private readonly caller: Caller,
  ) {}

  static connect(connection: Connection, options: ConnectOptions = {}): Cluster {
    const transport = new Transport(connection);
    const requester = new Requester(transport, options.onRequest);
    const resources = new Resources(requester, new Discovery(requester), connection.namespace);
    const informers = new Informers(options.watchSeconds ?? { awaited: 20, background: 60 });
    return new Cluster(
      { transport, requester, resources, informers, beforeCaching: options.beforeCaching },
      { signals: [transport.closed], beforeWrite: [] },
    );
  }

  get namespace(): string {
    return this.caller.namespace ?? this.shared.transport.connection.namespace;
  }

  get server(): string {
    return this.shared.transport.connection.server;
  }

  get context(): string | undefined {
    return this.shared.transport.connection.context;
  }

  /** Returns the namespaces that the kubeconfig names for this cluster. */
  knownNamespaces(): string[] {
    return this.shared.transport.connection.knownNamespaces?.() ?? [];
  }

  /** The signals that abort this client's requests. */
  get signals(): Signals {
    return this.caller.signals;
  }

  /** The number of open watches across all clients of this connection. */
  get watchCount(): number {
    return this.shared.informers.size;
  }

  /** Ends every request and watch of this connection. */
  close(): void {
    this.shared.transport.close();
    this.shared.informers.close(this.shared.transport.closed.reason);
  }

  /** Returns a client that impersonates the user. It shares sockets and discovery, but never watches. */
  as(user: string): Cluster {
    return new Cluster(this.shared, { ...this.caller, user });
  }

  /** Returns a client with the same identity and another default namespace. */
  inNamespace(namespace: string): Cluster {
    return new Cluster(this.shared, { ...this.caller, namespace });
  }

  /** Returns a client with more options. Signals and `beforeWrite` are added; the others are replaced. */
  with({ signal, beforeWrite, fence, onLateCreate, onWarning, onCall }: ClusterOptions): Cluster {
    const { caller } = this;
    return new Cluster(this.shared, {
      user: caller.user,
      namespace: caller.namespace,
      signals: signal ? [...caller.signals, signal] : caller.signals,
      beforeWrite: beforeWrite ? [...caller.beforeWrite, beforeWrite] : caller.beforeWrite,
      fence: fence ?? caller.fence,
      onLateCreate: onLateCreate ?? caller.onLateCreate,
      onWarning: onWarning ?? caller.onWarning,
      onCall: onCall ?? caller.onCall,
    });
  }

  /** Returns a client with the same identity, but without this one's signals, hooks and fence. */
  detached(): Cluster {
    const { shared, caller } = this;
    const { user, namespace } = caller;
    return new Cluster(shared, { user, namespace, signals: [shared.transport.closed], beforeWrite: [] });
  }

  /**
   * Resolves when every fenced write sent so far under this signal has been answered or has timed out on the
   * server, so that none can still take effect. It sends no request, and usually resolves at once.
   */
  async writesEnded(signal: AbortSignal): Promise<void> {
    const ended = this.caller.fence?.writes.ended(({ signals }) => signals.includes(signal));
    if (ended) await abortable(ended, this.signals);
  }

  /** Returns the time on the server's clock, to within a second. */
  now(): number {
    return this.shared.transport.now();
  }

  /** Resolves once there is a credential, which a person may first have to sign in for. */
  async signIn(): Promise<void> {
    await abortable(this.shared.transport.credentials.get(), this.signals);
  }

  /** Whether the credential expires within this many milliseconds, and renewing it needs a sign-in. */
  signInIsDue(within: number): boolean {
    return this.shared.transport.credentials.signInIsDue(within);
  }

  resource(apiVersion: string, kind: string): Promise<Resource> {
    return this.shared.resources.discovery.resource(apiVersion, kind, this.signals);
  }

  /** Returns the server's version, such as `v1.34.3`. */
  version(): Promise<string> {
    const { shared } = this;
    const request = { path: '/version', action: { verb: 'get', target: "the cluster's version" } };
    if (!shared.version) {
      shared.version = shared.requester
        .json<{ gitVersion: string }>(request, { signals: [shared.transport.closed], beforeWrite: [] })
        .then(({ gitVersion }) => gitVersion);
      // The answer is cached for ten minutes only, because a cluster may be upgraded while a controller runs.
      const forget = (): void => (shared.version = undefined);
      shared.version.then(() => setTimeout(forget, 600_000).unref(), forget);
    }
    return abortable(shared.version, this.signals);
  }

  request<T = unknown>(request: ApiRequest): Promise<T> {
    return this.shared.requester.json<T>(request, this.caller);
  }

  get<T = KubeObject>(ref: ObjectRef, _within?: string): Promise<T | undefined> {
    return this.call<T>('get', ref, {}).catch(ignoreNotFound);
  }

  async list<T = KubeObject>(query: ListQuery): Promise<T[]> {
    let objects: KubeObject[] = [];
    for await (const { items, first } of this.shared.resources.pages(query, this.caller)) {
      objects = first ? items : objects.concat(items);
    }
    return objects as T[];
  }

  /** Server-side apply. With resourceVersion "1" it creates the object, or conflicts if there is one. */
  apply<T = KubeObject>(
    object: KubeObject,
    { fieldManager, force, dryRun }: { fieldManager: string; force?: boolean; dryRun?: boolean },
  ): Promise<T> {
    return this.call('apply', refOf(object), {
      method: 'PATCH',
      contentType: 'application/apply-patch+yaml',
      // An apply refuses unknown fields anyway. Validation would parse it again, only to look for duplicate keys.
      query: { fieldManager, force, dryRun: dryRun ? 'All' : undefined, fieldValidation: 'Ignore' },
      body: object,
      retry: 'safe',
    });
  }

  create<T = KubeObject>(object: KubeObject | (T & KubeObject)): Promise<T> {
    return this.call('create', refOf(object), { method: 'POST', body: object });
  }

  replace<T = KubeObject>(object: KubeObject | (T & KubeObject)): Promise<T> {
    return this.call('update', refOf(object), putOf(object));
  }

  replaceStatus<T = KubeObject>(object: KubeObject | (T & KubeObject)): Promise<T> {
    return this.call('update the status of', { ...refOf(object), subresource: 'status' }, putOf(object));
  }

  patch<T = KubeObject>(
    ref: ObjectRef,
    mergePatch: object,
    options: { subresource?: string; fieldManager?: string; dryRun?: boolean } & Pick<
      ApiRequest,
      'timeout' | 'retry' | 'urgent'
    > = {},
  ): Promise<T> {
    const { subresource, fieldManager, dryRun, ...sending } = options;
    const query = { fieldManager, dryRun: dryRun ? 'All' : undefined };
    const request = { ...sending, contentType: 'application/merge-patch+json', query };
    return this.call('patch', { ...ref, subresource }, { ...request, method: 'PATCH', body: mergePatch });
  }

  /** Returns the object if it is still terminating. A precondition that fails is a conflict. */
  async delete(ref: ObjectRef, options: DeleteOptions = {}): Promise<KubeObject | undefined> {
    const { uid, resourceVersion, propagation = 'Background', gracePeriodSeconds, urgent } = options;
    const answer = await this.call<KubeObject>('delete', ref, {
      method: 'DELETE',
      urgent,
      body: { propagationPolicy: propagation, gracePeriodSeconds, preconditions: { uid, resourceVersion } },
      retry: uid || resourceVersion ? 'safe' : undefined,
    }).catch(ignoreNotFound);
    return answer?.metadata?.deletionTimestamp ? answer : undefined;
  }

  /** A PodDisruptionBudget's refusal is an ApiError with status 429. */
  async evict(ref: ObjectRef, uid: string): Promise<void> {
    const metadata = { name: ref.name, namespace: ref.namespace };
    const body = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata,
      deleteOptions: { preconditions: { uid } },
    };
    await this.call(
      'evict',
      { ...ref, subresource: 'eviction' },
      { method: 'POST', body, retry: 'never' },
    ).catch(ignoreNotFound);
  }

  async logs(namespace: string, pod: string, options: LogOptions = {}): Promise<string> {
    const located = await this.locatePod('get the log of', namespace, pod, 'log');
    return this.shared.requester.text({ ...located, query: { ...options } }, this.caller);
  }

  /** Yields the log's lines, without line breaks, until the container ends. */
  async *followLogs(namespace: string, pod: string, options: LogOptions = {}): AsyncGenerator<string> {
    const located = await this.locatePod('get the log of', namespace, pod, 'log');
    const request = { ...located, query: { ...options, follow: true } };
    for await (const lines of this.shared.requester.lines(request, this.caller)) yield* lines;
  }

  async exec(namespace: string, pod: string, options: ExecOptions): Promise<ExecResult> {
    const { execInPod } = await import('./exec.ts');
    const located = await this.locatePod('exec in', namespace, pod, 'exec');
    return execInPod(this.shared.requester, this.caller, located, options);
  }

  /**
   * Watches the matching objects. `keep` reduces what is cached of each object. Two informers share a watch
   * only if their `keep` has the same name.
   */
  informer<T = KubeObject>(query: ListQuery, keep?: { name: string; of(object: T): T }): Informer<T> {
    return this.openInformer(query, false, keep);
  }

  /**
   * Runs `check` on the watch caches, and again whenever something that it read changes, until it returns a
   * value. With `confirm`, the check first runs against the server, and a result from the caches must be
   * confirmed there too.
   */
  until<T>(check: Check<T>, options: { confirm?: boolean } = {}): Promise<T> {
    const source = {
      signals: this.signals,
      resource: (apiVersion: string, kind: string) => this.resource(apiVersion, kind),
      now: () => this.now(),
      informer: (query: ListQuery) => this.openInformer<KubeObject>(query, true),
      namespaceOf: async ({ apiVersion, kind, namespace }: ObjectRef) =>
        (await this.resource(apiVersion, kind)).namespaced ? (namespace ?? this.namespace) : undefined,
    };
    return waitUntil(check, source, options.confirm ? this : undefined);
  }

  private openInformer<T>(
    query: ListQuery,
    awaited: boolean,
    keep?: { name: string; of(object: T): T },
  ): Informer<T> {
    const { transport, resources, informers } = this.shared;
    transport.closed.throwIfAborted();
    const feed = resources.feed(query, this.caller.user);
    feed.beforeCaching = this.shared.beforeCaching;
    if (keep) feed.keep = (object) => keep.of(object as T) as KubeObject;
    return informers.hold(
      `${this.caller.user ?? ''}\n${keep?.name ?? ''}\n${queryKey(query)}`,
      feed,
      awaited,
    );
  }

  private call<T>(verb: string, target: Target, request: Omit<ApiRequest, 'path'>): Promise<T> {
    return this.shared.resources.call<T>(verb, target, request, this.caller);
  }

  private locatePod(
    verb: string,
    namespace: string,
    name: string,
    subresource: string,
  ): ReturnType<Resources['locate']> {
    return this.shared.resources.locate(
      verb,
      { apiVersion: 'v1', kind: 'Pod', namespace, name, subresource },
      this.caller,
    );
  }
}

function ignoreNotFound(error: unknown): undefined {
  if (isNotFound(error)) return undefined;
  throw error;
}

/** A PUT with a resourceVersion is safe to retry: if the first one succeeded, the second conflicts. */
function putOf(object: KubeObject): Omit<ApiRequest, 'path'> {
  return { method: 'PUT', body: object, retry: object.metadata.resourceVersion ? 'safe' : undefined };
}
