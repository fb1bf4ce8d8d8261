// Judges the health of a ReplicaSet. The rule for Deployments builds on it.
import type { KubeObject } from '../../api/kube-object.ts';
import type { ReplicaStatus } from '../built-in-kinds.ts';
import { conditionOf } from '../status/conditions.ts';
import { cannotCreate } from '../pods/events.ts';
import type { Evidence } from '../evidence.ts';
import { isObserved, UNOBSERVED } from '../status/generation.ts';
import { explainPods, hasEnded } from '../pods/pod-trouble.ts';
import type { Trouble } from '../trouble.ts';
import { healthy, podCount, waiting, type Verdict } from '../verdict.ts';

/** The fields of a ReplicaSet that kplan reads. */
export interface ReplicaSet extends KubeObject {
  spec?: { replicas?: number };
  status?: ReplicaStatus;
}

export function judgeReplicaSet(set: ReplicaSet, evidence: Evidence): Verdict {
  if (!isObserved(set)) return UNOBSERVED;
  const wanted = set.spec?.replicas ?? 1;
  const { replicas = 0, availableReplicas = 0 } = set.status ?? {};
  if (replicas > wanted) return waiting(`scaling down to ${wanted}`);
  const available = `${podCount(availableReplicas, wanted)} available`;
  if (availableReplicas < wanted) return waiting(available, explainReplicas(set, evidence));
  return healthy(wanted === 0 ? 'scaled to zero' : available);
}

/** Why a ReplicaSet or a Deployment is short of pods. Those that are gone or going are already replaced. */
export function explainReplicas(workload: KubeObject, evidence: Evidence): Trouble | undefined {
  const refusal = conditionOf(workload, 'ReplicaFailure');
  if (refusal?.reason === 'FailedCreate') return cannotCreate(workload, refusal.message ?? '');
  const pods = (evidence.pods ?? []).filter((pod) => !hasEnded(pod));
  const staying = pods.filter((pod) => !pod.metadata.deletionTimestamp);
  return explainPods(staying.length > 0 ? staying : pods, evidence);
}
