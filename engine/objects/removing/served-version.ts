// Finds an object that was recorded in an API version which the cluster may no longer serve.
import type { V1APIGroup } from '@kubernetes/client-node';
import { groupOf, type KubeObject, type ObjectRef } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isNotFound, UnservedKindError } from '../../kube/errors.ts';
import { ifServed } from './remove.ts';

type Kind = Pick<ObjectRef, 'apiVersion' | 'kind'>;

/** The server lists the version that it prefers first. */
async function versionsOf(cluster: Cluster, group: string): Promise<string[]> {
  if (!/^[a-z0-9][-a-z0-9.]*$/.test(group)) return [];
  try {
    const { versions } = await cluster.request<V1APIGroup>({
      path: `/apis/${group}`,
      action: { verb: 'discover', target: `the API group ${group}` },
    });
    return versions.map(({ groupVersion }) => groupVersion);
  } catch (error) {
    if (isNotFound(error)) return [];
    throw error;
  }
}

/**
 * Calls `read` with the recorded version, or else with another that serves the kind. Undefined if none does.
 * Discovery is cached, so only the read itself shows for certain that a version has gone.
 */
export async function readInServedVersion<Ref extends Kind, T>(
  cluster: Cluster,
  ref: Ref,
  read: (served: Ref) => Promise<T>,
): Promise<T | undefined> {
  try {
    return await read(ref);
  } catch (error) {
    if (!(error instanceof UnservedKindError)) throw error;
  }
  for (const apiVersion of await versionsOf(cluster, groupOf(ref.apiVersion))) {
    const found = apiVersion === ref.apiVersion ? undefined : await ifServed(read({ ...ref, apiVersion }));
    if (found !== undefined) return found;
  }
  return undefined;
}

export function getInServedVersion(cluster: Cluster, ref: ObjectRef): Promise<KubeObject | undefined> {
  return readInServedVersion(cluster, ref, (served) => cluster.get(served));
}
