// Finds the URL of a kind through the API server's discovery endpoints.
import type { V1APIResourceList } from '@kubernetes/client-node';
import { abortable, type Signals } from '../util/abort.ts';
import { ApiError, isNotFound, UnservedKindError, type Action } from './errors.ts';
import type { Requester } from './http/requester.ts';
import { KNOWN_RESOURCES, type Resource } from './known-resources.ts';

/**
 * Caches discovery. It reads one API group at a time, so a broken group affects only requests for that group.
 */
export class Discovery {
  private readonly groups = new Map<string, Map<string, Resource>>();
  private readonly pending = new Map<string, Promise<Map<string, Resource>>>();

  constructor(private readonly requester: Requester) {}

  async resource(apiVersion: string, kind: string, signals: Signals): Promise<Resource> {
    const found =
      KNOWN_RESOURCES.get(`${apiVersion}/${kind}`) ??
      this.groups.get(apiVersion)?.get(kind) ??
      (await abortable(this.refresh(apiVersion), signals)).get(kind);
    if (!found) throw new UnservedKindError(apiVersion, kind);
    return found;
  }

  forget(apiVersion: string): void {
    this.groups.delete(apiVersion);
  }

  private refresh(apiVersion: string): Promise<Map<string, Resource>> {
    const answer =
      this.pending.get(apiVersion) ??
      this.fetchGroup(apiVersion).finally(() => this.pending.delete(apiVersion));
    this.pending.set(apiVersion, answer);
    return answer;
  }

  private async fetchGroup(apiVersion: string): Promise<Map<string, Resource>> {
    const kinds = new Map<string, Resource>();
    if (!/^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9][-a-z0-9]*$/.test(apiVersion)) return kinds;
    try {
      const { resources = [] } = await this.requester.json<Partial<V1APIResourceList>>(
        { path: groupPath(apiVersion), action: { verb: 'discover', target: `the API ${apiVersion}` } },
        { signals: [this.requester.transport.closed], beforeWrite: [] },
      );
      const names = new Set(resources.map(({ name }) => name));
      for (const { name, kind, namespaced } of resources) {
        if (name.includes('/') || kinds.has(kind)) continue;
        kinds.set(kind, { plural: name, namespaced, hasStatus: names.has(`${name}/status`) });
      }
      this.groups.set(apiVersion, kinds);
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
    return kinds;
  }
}

export function groupPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

/** Encodes a name for a URL. An empty name or one with a slash is refused: it would address other objects. */
export function segment(name: string, action: Action): string {
  if (typeof name === 'string' && !/^\.{0,2}$|[/%]|\p{Surrogate}/u.test(name))
    return encodeURIComponent(name);
  throw new ApiError(action, {
    code: 422,
    reason: 'Invalid',
    message: `${JSON.stringify(name)} is not a valid name`,
  });
}
