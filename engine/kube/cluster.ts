import { refOf, type KubeObject, type ObjectRef } from '../api/kube-object.ts';
import { abortable, type Signals } from '../util/abort.ts';
import type { ClusterOptions, ConnectOptions, DeleteOptions, LogOptions } from './cluster-options.ts';
import type { Connection } from './config/connection.ts';
import { Discovery } from './discovery.ts';
import { isNotFound } from './errors.ts';
import type { ExecOptions, ExecResult } from './exec.ts';
import { Requester, type ApiRequest, type Caller } from './http/requester.ts';
import { Transport } from './http/transport.ts';
import type { Resource } from './known-resources.ts';
import { Resources, type Target } from './resources.ts';
import type { ListQuery, View } from './view.ts';
import { Informers, type Informer } from './watch/informer.ts';
import { queryKey, waitUntil, type Check } from './watch/until.ts';

/** What all views of one connection share. */
interface Shared {
  transport: Transport;
  requester: Requester;
  resources: Resources;
  informers: Informers;
  beforeCaching: ConnectOptions['beforeCaching'];
  version?: Promise<string>;
}

/** The API server, as one identity. Objects go to and from it as plain JSON, untouched. */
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

  /** Any of these ends this view's work. */
  get signals(): Signals {
    return this.caller.signals;
  }

  /** How many watches all views of this connection keep. */
  get watchCount(): number {
    return this.shared.informers.size;
  }

  /** Ends every request and watch, of all views. */
  close(): void {
    this.shared.transport.close();
    this.shared.informers.close(this.shared.transport.closed.reason);
  }

  /** Impersonates. Sockets and discovery are shared; watches and their caches never are. */
  as(user: string): Cluster {
    return new Cluster(this.shared, { ...this.caller, user });
  }

  /** The same connection and identity, with another default namespace. */
  inNamespace(namespace: string): Cluster {
    return new Cluster(this.shared, { ...this.caller, namespace });
  }

  /** A view of the same client. Its options come on top of this one's. */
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

  /** The same identity, without this view's signals, hooks and fence. */
  detached(): Cluster {
    const { shared, caller } = this;
    const { user, namespace } = caller;
    return new Cluster(shared, { user, namespace, signals: [shared.transport.closed], beforeWrite: [] });
  }

  /**
   * Resolves when no fenced write that a view with this signal has sent so far can take effect any more:
   * each was answered, or the server has given it up. It takes no request, and as a rule no time.
   */
  async writesEnded(signal: AbortSignal): Promise<void> {
    const ended = this.caller.fence?.writes.ended(({ signals }) => signals.includes(signal));
    if (ended) await abortable(ended, this.signals);
  }

  /** The server's clock, to within a second. */
  now(): number {
    return this.shared.transport.now();
  }

  /** Resolves once there is a credential, which a person may first have to sign in for. */
  async signIn(): Promise<void> {
    await abortable(this.shared.transport.credentials.get(), this.signals);
  }

  /** Whether the credential expires within this many milliseconds, and the next one takes a sign-in. */
  signInIsDue(within: number): boolean {
    return this.shared.transport.credentials.signInIsDue(within);
  }

  resource(apiVersion: string, kind: string): Promise<Resource> {
    return this.shared.resources.discovery.resource(apiVersion, kind, this.signals);
  }

  /** Such as `v1.34.3`. */
  version(): Promise<string> {
    const { shared } = this;
    const request = { path: '/version', action: { verb: 'get', target: "the cluster's version" } };
    if (!shared.version) {
      shared.version = shared.requester
        .json<{ gitVersion: string }>(request, { signals: [shared.transport.closed], beforeWrite: [] })
        .then(({ gitVersion }) => gitVersion);
      // Clusters are upgraded under a running controller.
      const forget = (): void => (shared.version = undefined);
      shared.version.then(() => setTimeout(forget, 600_000).unref(), forget);
    }
    return abortable(shared.version, this.signals);
  }

  request<T = unknown>(request: ApiRequest): Promise<T> {
    return this.shared.requester.json<T>(request, this.caller);
  }

  get<T = KubeObject>(ref: ObjectRef, _within?: string): Promise<T | undefined> {
    return this.call<T>('get', ref, {}).catch(absent);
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
    const { uid, resourceVersion, propagation = 'Background', urgent } = options;
    const answer = await this.call<KubeObject>('delete', ref, {
      method: 'DELETE',
      urgent,
      body: { propagationPolicy: propagation, preconditions: { uid, resourceVersion } },
      retry: uid || resourceVersion ? 'safe' : undefined,
    }).catch(absent);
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
    ).catch(absent);
  }

  async logs(namespace: string, pod: string, options: LogOptions = {}): Promise<string> {
    const located = await this.locatePod('get the log of', namespace, pod, 'log');
    return this.shared.requester.text({ ...located, query: { ...options } }, this.caller);
  }

  /** Lines without their line breaks, until the container ends. */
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

  /** `keep` stores less of each object. Informers are shared only if it has the same name. */
  informer<T = KubeObject>(query: ListQuery, keep?: { name: string; of(object: T): T }): Informer<T> {
    return this.hold(query, false, keep);
  }

  /**
   * Runs `check` on watched copies, and again whenever something that it read has changed, until it gives a value.
   * With `confirm`, it is first tried live, and what holds on the copies must then hold live too.
   */
  until<T>(check: Check<T>, options: { confirm?: boolean } = {}): Promise<T> {
    const source = {
      signals: this.signals,
      resource: (apiVersion: string, kind: string) => this.resource(apiVersion, kind),
      now: () => this.now(),
      informer: (query: ListQuery) => this.hold<KubeObject>(query, true),
      namespaceOf: async ({ apiVersion, kind, namespace }: ObjectRef) =>
        (await this.resource(apiVersion, kind)).namespaced ? (namespace ?? this.namespace) : undefined,
    };
    return waitUntil(check, source, options.confirm ? this : undefined);
  }

  private hold<T>(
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

function absent(error: unknown): undefined {
  if (isNotFound(error)) return undefined;
  throw error;
}

/** With a resourceVersion, a repeat can only conflict. */
function putOf(object: KubeObject): Omit<ApiRequest, 'path'> {
  return { method: 'PUT', body: object, retry: object.metadata.resourceVersion ? 'safe' : undefined };
}
