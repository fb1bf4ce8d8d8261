// Judges the health of a StatefulSet.
import type { StatefulSet } from '../built-in-kinds.ts';
import { describeDeletion } from '../deletion.ts';
import { creationTrouble } from '../pods/events.ts';
import type { Evidence } from '../evidence.ts';
import { isObserved, UNOBSERVED } from '../status/generation.ts';
import { explainPods, isReady } from '../pods/pod-trouble.ts';
import type { Trouble } from '../trouble.ts';
import { because, healthy, podCount, waiting, type Verdict } from '../verdict.ts';
import {
  isOutdated,
  membersOf,
  partitionOf,
  positionOf,
  updatesOnDelete,
  type Members,
} from './stateful-set-pods.ts';

export function judgeStatefulSet(set: StatefulSet, evidence: Evidence): Verdict {
  if (!isObserved(set)) return UNOBSERVED;
  if (!evidence.pods) return judgeByCounts(set);
  const members = membersOf(set, evidence.pods);
  const { replicas, present, surplus } = members;
  const cause = troubleOfMembers(set, members, evidence);
  if (surplus.length > 0) return waiting(`scaling down to ${replicas}`, cause);

  const outdated = present.filter((pod) => isOutdated(pod, set));
  const partition = updatesOnDelete(set) ? replicas : Math.min(partitionOf(set), replicas);
  const due = outdated.filter((pod) => positionOf(pod, set) >= partition);
  if (due.length > 0) {
    const updated = present.filter((pod) => positionOf(pod, set) >= partition).length - due.length;
    return waiting(`rolling out, ${podCount(updated, replicas - partition)} updated`, cause);
  }

  const ready = `${podCount(present.filter(isReady).length, replicas)} ready`;
  if (cause) return waiting(ready, cause);
  const lag = availabilityLag(set, replicas);
  if (lag) return waiting(because(ready, lag));
  if (outdated.length === 0) return healthy(replicas === 0 ? 'scaled to zero' : ready);
  const why = updatesOnDelete(set) ? 'until deleted (OnDelete)' : `below partition ${partition}`;
  return healthy(`${ready}, ${outdated.length} outdated ${why}`);
}

/** For a set that was read from a file, without its pods. */
function judgeByCounts(set: StatefulSet): Verdict {
  const replicas = set.spec.replicas ?? 1;
  const { readyReplicas = 0, updatedReplicas = 0 } = set.status ?? {};
  const due = updatesOnDelete(set) ? 0 : replicas - partitionOf(set);
  if (updatedReplicas < due) return waiting(`rolling out, ${podCount(updatedReplicas, due)} updated`);
  const ready = `${podCount(readyReplicas, replicas)} ready`;
  if (readyReplicas !== replicas) return waiting(ready);
  const lag = availabilityLag(set, replicas);
  return lag ? waiting(because(ready, lag)) : healthy(ready);
}

/** Why the pods are not exactly the wanted ones, all ready; undefined if they are. */
export function troubleOfMembers(
  set: StatefulSet,
  members: Members,
  evidence: Evidence,
): Trouble | undefined {
  const { present, missing, surplus } = members;
  // The controller removes the highest first, and under OrderedReady none while a lower pod is unready.
  const leaving = surplus.findLast((pod) => pod.metadata.deletionTimestamp);
  if (leaving) return { reason: `Pod ${leaving.metadata.name}: ${describeDeletion(leaving)}` };
  const cause = (missing ? creationTrouble(set, evidence) : undefined) ?? explainPods(present, evidence);
  if (cause) return cause;
  if (missing) return { reason: `Pod ${missing} is not created yet` };
  return surplus.length > 0 ? { reason: `Pod ${surplus.at(-1)?.metadata.name} is still there` } : undefined;
}

/** The pods look ready, but the controller does not count them all as available yet. */
export function availabilityLag({ spec, status }: StatefulSet, replicas: number): string | undefined {
  const counts = [status?.replicas, status?.readyReplicas, status?.availableReplicas];
  if (counts.every((count = 0) => count === replicas)) return undefined;
  return spec.minReadySeconds
    ? `each must stay ready for ${spec.minReadySeconds}s (minReadySeconds)`
    : 'its controller has yet to count them';
}
