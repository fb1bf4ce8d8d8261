// Builds the requests for objects, paged lists and watches from kinds and names.
import type { KubeObject } from '../api/kube-object.ts';
import { groupPath, segment, type Discovery } from './discovery.ts';
import { ApiError, isNotFound, UnservedKindError, type Action } from './errors.ts';
import type { ApiRequest, Caller } from './http/request.ts';
import type { Requester } from './http/requester.ts';
import type { ListQuery } from './view.ts';
import type { Feed, Page } from './watch/watched-objects.ts';

/** Names an object or one of its subresources. Without a name, it means the collection. */
export interface Target {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name?: string;
  subresource?: string;
}

interface List {
  metadata: { resourceVersion?: string; continue?: string };
  items: KubeObject[] | null;
}

const PAGE_SIZE = 500;
const LIST_RESTARTS = 3;
// A watch counts as broken if it is silent for this many milliseconds beyond its timeout.
const WATCH_GRACE = 3000;

/** Turns kinds and names into requests. */
export class Resources {
  constructor(
    readonly requester: Requester,
    readonly discovery: Discovery,
    private readonly defaultNamespace: string,
  ) {}

  async locate(verb: string, target: Target, caller: Caller): Promise<{ path: string; action: Action }> {
    const { apiVersion, kind, name, subresource } = target;
    const { plural, namespaced } = await this.discovery.resource(apiVersion, kind, caller.signals);
    const collection = verb === 'list' || verb === 'watch';
    const fallback = collection ? undefined : (caller.namespace ?? this.defaultNamespace);
    const namespace = namespaced ? (target.namespace ?? fallback) : undefined;
    const what = collection ? plural : `${kind} ${name ?? ''}`.trim();
    const action = { verb, target: namespace === undefined ? what : `${what} in namespace ${namespace}` };
    let path = groupPath(apiVersion);
    if (namespace !== undefined) path += `/namespaces/${segment(namespace, action)}`;
    path += `/${plural}`;
    if (!collection && verb !== 'create') path += `/${segment(name ?? '', action)}`;
    return { path: subresource ? `${path}/${subresource}` : path, action };
  }

  async call<T>(verb: string, target: Target, request: Omit<ApiRequest, 'path'>, caller: Caller): Promise<T> {
    const located = await this.locate(verb, target, caller);
    try {
      return await this.requester.json<T>({ ...request, ...located }, caller);
    } catch (error) {
      throw this.explain(error, target);
    }
  }

  async *pages(query: ListQuery, caller: Caller): AsyncGenerator<Page> {
    const { apiVersion, kind, labelSelector, fieldSelector } = query;
    let token: string | undefined;
    for (let restarts = 0; ;) {
      let list: List;
      try {
        const page = { labelSelector, fieldSelector, limit: PAGE_SIZE, continue: token };
        list = await this.call<List>('list', query, { query: page }, caller);
      } catch (error) {
        // The snapshot that the pages came from was compacted away.
        if (!(error instanceof ApiError && error.status === 410) || ++restarts > LIST_RESTARTS) throw error;
        token = undefined;
        continue;
      }
      const items = (list.items ?? []).map((item) => Object.assign({ apiVersion, kind }, item));
      yield { items, resourceVersion: list.metadata.resourceVersion ?? '', first: token === undefined };
      token = list.metadata.continue;
      if (!token) return;
    }
  }

  /** A watch is shared, so no single caller's signals may abort it. */
  feed(query: ListQuery, user: string | undefined): Feed {
    const caller = (signal: AbortSignal): Caller => ({ user, signals: [signal], beforeWrite: [] });
    return {
      spansNamespaces: query.namespace === undefined,
      pages: (signal) => this.pages(query, caller(signal)),
      watch: (version, seconds, signal) => this.watch(query, version, seconds, caller(signal)),
    };
  }

  private async *watch(
    query: ListQuery,
    version: string,
    seconds: number,
    caller: Caller,
  ): AsyncGenerator<string[]> {
    const request: ApiRequest = {
      ...(await this.locate('watch', query, caller)),
      query: {
        watch: true,
        allowWatchBookmarks: true,
        resourceVersion: version,
        timeoutSeconds: seconds,
        labelSelector: query.labelSelector,
        fieldSelector: query.fieldSelector,
      },
      timeout: seconds * 1000 + WATCH_GRACE,
      retry: 'answered',
    };
    try {
      yield* this.requester.lines(request, caller, request.timeout);
    } catch (error) {
      throw this.explain(error, query);
    }
  }

  /** A 404 that names no object means that the kind itself is gone. */
  private explain(error: unknown, { apiVersion, kind }: Target): unknown {
    const permanentlyServed = !apiVersion.includes('.');
    if (!isNotFound(error) || (error as ApiError).namesObject || permanentlyServed) return error;
    this.discovery.forget(apiVersion);
    return new UnservedKindError(apiVersion, kind);
  }
}
