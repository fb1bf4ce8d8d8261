import type { KubeObject } from '../values/kube-object.ts';
import type { ReplicaStatus } from './built-in-kinds.ts';
import { conditionOf } from './conditions.ts';
import type { Evidence } from './evidence.ts';
import { isObserved, UNOBSERVED } from './generation.ts';
import { explainReplicas, judgeReplicaSet } from './replica-set.ts';
import { because, failed, podCount, waiting, type Verdict } from './verdict.ts';

export interface Deployment extends KubeObject {
  spec?: { replicas?: number; paused?: boolean };
  status?: ReplicaStatus;
}

export function judgeDeployment(deployment: Deployment, evidence: Evidence): Verdict {
  if (!isObserved(deployment)) return UNOBSERVED;
  const verdict = judgeRollout(deployment, evidence);
  if (verdict.state === 'healthy') return verdict;
  const stalled = conditionOf(deployment, 'Progressing', 'False')?.reason === 'ProgressDeadlineExceeded';
  return stalled ? failed(`made no progress in time (ProgressDeadlineExceeded), ${verdict.reason}`) : verdict;
}

function judgeRollout(deployment: Deployment, evidence: Evidence): Verdict {
  const wanted = deployment.spec?.replicas ?? 1;
  const { replicas = 0, updatedReplicas = 0 } = deployment.status ?? {};
  // Old pods count as available too, so availability means nothing until they are gone.
  if (replicas === updatedReplicas) return judgeReplicaSet(deployment, evidence);
  const summary = `${deployment.spec?.paused ? 'paused' : 'rolling out'}, ${podCount(updatedReplicas, wanted)} updated`;
  return waiting(because(summary, explainReplicas(deployment, evidence) ?? 'old pods remain'));
}
