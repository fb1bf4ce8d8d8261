// Finds the objects that are deleted with a pruned child Instance, so that a rollout and `diff` can name them.
import type { Instance } from '../../api/kplan-objects.ts';
import type { KubeObject } from '../../api/kube-object.ts';
import { STORAGE_LABELS } from '../../api/labels.ts';
import { allObjectsOf, readFamily } from '../../removal/find/family.ts';
import { isKeptByUninstall, stayingIn } from '../../removal/removal-plan.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ignoreRetryable } from '../../kube/retry.ts';
import { isInstance } from '../../objects/removing/remove.ts';

/** Returns nothing for an object that is not an Instance. The copies of the child's package are left out. */
export async function deletedWith(cluster: Cluster, object: KubeObject): Promise<KubeObject[]> {
  if (!isInstance(object)) return [];
  const family = await readFamily(cluster, object as Instance, ignoreRetryable);
  const staying = stayingIn(family, isKeptByUninstall);
  return allObjectsOf(family).filter(
    (each) => !staying.has(each) && !STORAGE_LABELS.some((label) => each.metadata.labels?.[label]),
  );
}
