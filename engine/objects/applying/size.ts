// Hands a workload's size to an autoscaler, and takes it back, without losing pods on the way.
import { groupKind, type KubeObject, refOf } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { autoscalersOf, replicasOf, scales, wasSizedByAutoscaler } from '../autoscalers.ts';
import { applierOf, holds, isKplan, managersOf, REPLICAS } from '../managed-fields.ts';
import { isKept, type Owner, owns } from '../owner.ts';
import { deleteObjects } from '../remove.ts';
import type { WriteOptions } from '../write.ts';

/** The manifest drops a size that kplan has set, or gives one that someone else has set since. */
function changesHands(desired: KubeObject, live: KubeObject, { fieldManager }: Owner): boolean {
  const [wanted, present] = [replicasOf(desired), replicasOf(live)];
  if (present === undefined) return false;
  if (wanted === undefined) return managersOf(live).some((each) => isKplan(each) && holds(each, REPLICAS));
  return (
    !holds(applierOf(live, fieldManager), REPLICAS) && (wanted !== present || wasSizedByAutoscaler(live))
  );
}

/** Whether the apply must leave the live size as it is. It removes an autoscaler that the package has dropped. */
export async function keepsLiveSize(
  cluster: Cluster,
  desired: KubeObject,
  live: KubeObject,
  options: WriteOptions,
): Promise<boolean> {
  const { owner, surroundings } = options;
  if (!changesHands(desired, live, owner)) return false;
  const isDropped = replicasOf(desired) === undefined;
  if (isDropped && surroundings?.hasScaleTask && groupKind(live) === 'StatefulSet.apps') return true;
  // No autoscaler acts on a size of zero, so the way there and back is the package's.
  if ([desired, live].some((each) => replicasOf(each) === 0)) return false;
  const autoscalers = await autoscalersOf(live, cluster);
  if (!autoscalers) return isDropped || wasSizedByAutoscaler(live);
  for (const each of autoscalers) if (!(await isLeaving(each, options))) return true;
  if (surroundings?.yielded().some((each) => scales(each, live))) return true;
  await removeEarly(cluster, autoscalers, options);
  return false;
}

async function isLeaving(autoscaler: KubeObject, { owner, surroundings }: WriteOptions): Promise<boolean> {
  return (
    owns(owner, autoscaler) &&
    !isKept(autoscaler) &&
    (await surroundings?.isWanted(refOf(autoscaler))) === false
  );
}

/** Left until the pruning, an autoscaler would overwrite the size that is about to be set. */
async function removeEarly(
  cluster: Cluster,
  autoscalers: KubeObject[],
  { dryRun, onRemoved }: WriteOptions,
): Promise<void> {
  if (dryRun) return;
  await deleteObjects(cluster, autoscalers);
  for (const each of autoscalers) await onRemoved?.(each);
}
