import type { Cluster } from '../kube/cluster.ts';
import { isConflict, isNotFound } from '../kube/errors.ts';
import type { Instance } from '../values/kplan-objects.ts';
import { refOf } from '../values/kube-object.ts';
import { FINALIZER } from '../values/labels.ts';

/**
 * Sets the annotations that say how to uninstall, and adds our finalizer, so that an executor removes the
 * objects in order and the Instance is gone only when they are. Undefined if it is gone already.
 */
export async function markForUninstall(
  cluster: Cluster,
  instance: Instance,
  annotations: Record<string, string | null>,
): Promise<Instance | undefined> {
  const { finalizers = [], deletionTimestamp, resourceVersion, uid } = instance.metadata;
  const adds = !deletionTimestamp && !finalizers.includes(FINALIZER);
  const metadata = {
    annotations,
    resourceVersion,
    ...(adds ? { finalizers: [...finalizers, FINALIZER] } : {}),
  };
  try {
    return await cluster.patch<Instance>(refOf(instance), { metadata });
  } catch (error) {
    if (!isConflict(error) && !isNotFound(error)) throw error;
    const latest = await cluster.get<Instance>(refOf(instance));
    return latest && latest.metadata.uid === uid ? markForUninstall(cluster, latest, annotations) : undefined;
  }
}
