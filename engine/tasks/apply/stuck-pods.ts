// This module deletes a StatefulSet's broken pods when they block the rollout of a corrected template.
import { groupKind, type KubeObject, refOf } from '../../api/kube-object.ts';
import type { Pod, StatefulSet } from '../../health/built-in-kinds.ts';
import { isObserved } from '../../health/status/generation.ts';
import {
  isOutdated,
  membersOf,
  partitionOf,
  positionOf,
  updatesOnDelete,
} from '../../health/kinds/stateful-set-pods.ts';
import { isConflict } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import { podsOf } from '../../objects/observing/gather-evidence.ts';
import type { TaskContext } from '../task.ts';

/**
 * Kubernetes waits for a broken pod to become ready before it replaces any, so a corrected template would
 * never take effect. A pod of the last good revision that runs beside ready ones may be recovering, and is left alone.
 */
function isStuck(pod: Pod, set: StatefulSet): boolean {
  const ready = pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
  if (ready || pod.metadata.deletionTimestamp || !isOutdated(pod, set)) return false;
  if (positionOf(pod, set) < partitionOf(set)) return false;
  const abandoned = pod.metadata.labels?.['controller-revision-hash'] !== set.status?.currentRevision;
  const running =
    pod.status?.phase === 'Running' && pod.status.containerStatuses?.every(({ state }) => state?.running);
  return abandoned || !running || !set.status?.readyReplicas;
}

/** `replaced` names the pods that were already deleted once. Kubernetes may recreate one on the old revision. */
export async function replaceStuckPods(
  object: KubeObject,
  view: View,
  context: TaskContext,
  replaced: Set<string>,
): Promise<void> {
  const set = object as StatefulSet;
  if (groupKind(object) !== 'StatefulSet.apps' || !isObserved(set) || updatesOnDelete(set)) return;
  const { present } = membersOf(set, await podsOf(set, view));
  for (const pod of present.filter((each) => isStuck(each, set) && !replaced.has(each.metadata.name))) {
    try {
      // The resourceVersion makes the delete fail if the pod has changed since the watch showed it as broken.
      const { uid, resourceVersion } = pod.metadata;
      await context.cluster.delete(refOf(pod), { uid, resourceVersion });
      replaced.add(pod.metadata.name);
      context.warn(`Pod ${pod.metadata.name} was stuck on an older revision, and was replaced`);
    } catch (error) {
      if (!isConflict(error)) throw error;
    }
  }
}
