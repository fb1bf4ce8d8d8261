// Judges the health of a Deployment and the progress of its rollout.
import type { KubeObject } from '../../api/kube-object.ts';
import { canonicalJson } from '../../util/json.ts';
import type { ReplicaStatus } from '../built-in-kinds.ts';
import { conditionOf } from '../status/conditions.ts';
import type { Evidence } from '../evidence.ts';
import { isObserved, UNOBSERVED } from '../status/generation.ts';
import { podTemplateOf } from '../pods/pod-template.ts';
import { failed, podCount, waiting, type Verdict } from '../verdict.ts';
import { explainReplicas, judgeReplicaSet } from './replica-set.ts';

/** The fields of a Deployment that kplan reads. */
export interface Deployment extends KubeObject {
  spec?: { replicas?: number; paused?: boolean };
  status?: ReplicaStatus;
}

const REVISION = 'deployment.kubernetes.io/revision';

export function judgeDeployment(deployment: Deployment, evidence: Evidence): Verdict {
  if (!isObserved(deployment)) return UNOBSERVED;
  const verdict = judgeRollout(deployment, evidence);
  if (verdict.state === 'healthy') return verdict;
  if (!isOverdue(deployment) || isRolledBack(deployment, evidence)) return verdict;
  return { ...verdict, ...failed(`made no progress in time (ProgressDeadlineExceeded), ${verdict.reason}`) };
}

export function isOverdue(deployment: KubeObject): boolean {
  return conditionOf(deployment, 'Progressing', 'False')?.reason === 'ProgressDeadlineExceeded';
}

/** After a return to an earlier template, the controller keeps the failed rollout's condition for a while. */
function isRolledBack(deployment: Deployment, { replicaSets = [] }: Evidence): boolean {
  const revisionOf = ({ metadata }: KubeObject): number => Number(metadata.annotations?.[REVISION] ?? 0);
  const wanted = templateText(deployment);
  const current = replicaSets.find((set) => templateText(set) === wanted);
  if (!current) return false;
  const reused = current.metadata.annotations?.[`${REVISION}-history`] !== undefined;
  return reused || replicaSets.some((set) => revisionOf(set) > revisionOf(current));
}

function templateText(workload: KubeObject): string {
  const { metadata, spec } = podTemplateOf(workload) ?? {};
  return canonicalJson([
    { ...metadata?.labels, 'pod-template-hash': undefined },
    metadata?.annotations,
    spec,
  ]);
}

function judgeRollout(deployment: Deployment, evidence: Evidence): Verdict {
  const wanted = deployment.spec?.replicas ?? 1;
  const { replicas = 0, updatedReplicas = 0 } = deployment.status ?? {};
  // Old pods count as available too, so availability means nothing until they are gone.
  if (replicas === updatedReplicas) return judgeReplicaSet(deployment, evidence);
  const summary = `${deployment.spec?.paused ? 'paused' : 'rolling out'}, ${podCount(updatedReplicas, wanted)} updated`;
  return waiting(summary, explainReplicas(deployment, evidence) ?? { reason: 'old pods remain' });
}
