// Lists objects of every kind, for the rare questions that no inventory answers.
import type { V1APIGroupList, V1APIResourceList } from '@kubernetes/client-node';
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { groupPath } from '../../kube/discovery.ts';
import { ApiError, isForbidden, isNotFound } from '../../kube/errors.ts';
import type { ListQuery } from '../../kube/view.ts';
import { ifServed, PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { mapBounded } from '../../util/map-bounded.ts';

/** A kind that the API server serves. */
export interface ServedKind {
  apiVersion: string;
  kind: string;
  namespaced: boolean;
}

// Kubernetes derives these from other objects. Endpoints even copy their Service's labels.
const DERIVED = new Set(['Event', 'Event.events.k8s.io', 'Endpoints']);

/** The kinds whose objects can be listed and deleted. An API that is down, such as that of metrics, is left out. */
export async function servedKinds(cluster: Cluster): Promise<ServedKind[]> {
  const { groups } = await cluster.request<V1APIGroupList>({ path: '/apis' });
  // The server lists each group's preferred version first.
  const apiVersions = [
    'v1',
    ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion)),
  ];
  const lists = await mapBounded(apiVersions, PARALLEL_REQUESTS, async (apiVersion) => {
    const { resources = [] } = await cluster
      .request<Partial<V1APIResourceList>>({ path: groupPath(apiVersion), retry: 'never' })
      .catch((error: unknown): Partial<V1APIResourceList> => {
        if (isNotFound(error) || (error instanceof ApiError && error.status === 503)) return {};
        throw error;
      });
    return resources
      .filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'))
      .map(({ kind, namespaced }) => ({ apiVersion, kind, namespaced }));
  });
  const byKind = new Map(
    lists
      .flat()
      .toReversed()
      .map((kind) => [groupKind(kind), kind]),
  );
  return [...byKind.values()].filter((kind) => !DERIVED.has(groupKind(kind)));
}

/** Returns undefined if listing is forbidden. */
export function listIfAllowed(cluster: Cluster, query: ListQuery): Promise<KubeObject[] | undefined> {
  return ifServed(cluster.list(query)).catch((error: unknown) =>
    isForbidden(error) ? undefined : Promise.reject(error),
  );
}
