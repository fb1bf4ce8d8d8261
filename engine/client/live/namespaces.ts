// Finds the namespaces in which the user may list Instances.
import type { KubeObject } from '../../api/kube-object.ts';
import { API_VERSION } from '../../api/labels.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden, isNotFound, UnservedKindError } from '../../kube/errors.ts';
import { PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import type { VisibleNamespaces } from '../types/live.ts';

/** OpenShift lists for each user the projects that they may see. */
const LISTS_OF_NAMESPACES = [
  { apiVersion: 'v1', kind: 'Namespace' },
  { apiVersion: 'project.openshift.io/v1', kind: 'Project' },
];

/** Returns the refusal, if there is one. */
async function tryToList(cluster: Cluster, namespace?: string): Promise<unknown> {
  const within = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  const action = { verb: 'list', target: `instances${namespace ? ` in namespace ${namespace}` : ''}` };
  try {
    await cluster.request({ path: `/apis/${API_VERSION}${within}/instances`, query: { limit: 1 }, action });
    return undefined;
  } catch (error) {
    if (isForbidden(error)) return error;
    throw isNotFound(error) ? new UnservedKindError(API_VERSION, 'Instance') : error;
  }
}

async function listNamespaces(cluster: Cluster): Promise<string[] | undefined> {
  for (const query of LISTS_OF_NAMESPACES) {
    try {
      return (await cluster.list<KubeObject>(query)).map(({ metadata }) => metadata.name);
    } catch (error) {
      if (!isForbidden(error) && !(error instanceof UnservedKindError)) throw error;
    }
  }
  return undefined;
}

/** Rejects with the refusal for the client's own namespace if there is none. */
export async function visibleNamespaces(cluster: Cluster, also: string[]): Promise<VisibleNamespaces> {
  if (!(await tryToList(cluster))) return { all: true, namespaces: [], isComplete: true };
  const listed = await listNamespaces(cluster);
  const candidates = [
    ...new Set([cluster.namespace, ...(listed ?? [...cluster.knownNamespaces(), ...also])]),
  ];
  const refusals = await mapBounded(candidates, PARALLEL_REQUESTS, (each) => tryToList(cluster, each));
  const namespaces = candidates.filter((_, index) => !refusals[index]).sort();
  if (namespaces.length === 0) throw refusals[0];
  return { all: false, namespaces, isComplete: listed !== undefined };
}
