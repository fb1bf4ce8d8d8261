// Tells an Instance's executor about --purge and --force, with annotations that hold the time of the request.
import type { Instance } from '../api/kplan-objects.ts';
import { refOf } from '../api/kube-object.ts';
import { Annotation, FINALIZER } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict, isNotFound } from '../kube/errors.ts';
import { timestamp } from '../plan/pass.ts';

/** What the user asked of an uninstall. */
export interface UninstallFlags {
  purge?: boolean;
  force?: boolean;
  annotations?: Record<string, string>;
}

/**
 * Also adds kplan's finalizer, so that an executor removes the objects in order before the Instance is gone. Returns
 * undefined if the Instance is gone already.
 */
export async function markForUninstall(
  cluster: Cluster,
  instance: Instance,
  flags: UninstallFlags,
): Promise<Instance | undefined> {
  const { finalizers = [], deletionTimestamp, resourceVersion, uid } = instance.metadata;
  const now = timestamp(cluster.now());
  const annotations = {
    ...flags.annotations,
    [Annotation.purge]: flags.purge ? now : null,
    [Annotation.force]: flags.force ? now : null,
  };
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
    return latest && latest.metadata.uid === uid ? markForUninstall(cluster, latest, flags) : undefined;
  }
}
