// Passes control of a workload's size to an autoscaler and back, without losing pods in between.
import { groupKind, type KubeObject, refOf } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { autoscalersOf, replicasOf, scales, wasSizedByAutoscaler } from '../autoscalers.ts';
import { applierOf, holds, isKplan, managersOf, REPLICAS } from '../fields/managed-fields.ts';
import { isKept, type Owner, owns } from '../owner.ts';
import { deleteObjects } from '../removing/remove.ts';
import type { WriteOptions } from './write-options.ts';

/** Whether the manifest drops a size that kplan has set, or sets one that someone else has changed since. */
function changesSizeOwner(desired: KubeObject, live: KubeObject, { fieldManager }: Owner): boolean {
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
  if (!changesSizeOwner(desired, live, owner)) return false;
  const isDropped = replicasOf(desired) === undefined;
  if (isDropped && surroundings?.hasScaleTask && groupKind(live) === 'StatefulSet.apps') return true;
  // Autoscalers do not act on a size of zero, so the package controls scaling to and from zero.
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

/** Removes the autoscaler now. If it stayed until pruning, it would overwrite the size that is about to be set. */
async function removeEarly(
  cluster: Cluster,
  autoscalers: KubeObject[],
  { dryRun, onRemoved }: WriteOptions,
): Promise<void> {
  if (dryRun) return;
  await deleteObjects(cluster, autoscalers);
  for (const each of autoscalers) await onRemoved?.(each);
}
