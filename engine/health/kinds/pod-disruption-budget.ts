// Judges the health of a PodDisruptionBudget.
import type { KubeObject } from '../../api/kube-object.ts';
import { counted } from '../../util/counted.ts';
import { conditionOf } from '../status/conditions.ts';
import type { Evidence } from '../evidence.ts';
import { isObserved, UNOBSERVED } from '../status/generation.ts';
import { selectorText, type LabelSelector } from '../pods/label-selector.ts';
import { explainPods, hasEnded } from '../pods/pod-trouble.ts';
import { because, healthy, waiting, type Verdict } from '../verdict.ts';

/** The fields of a PodDisruptionBudget that kplan reads. */
export interface Budget extends KubeObject {
  spec?: { selector?: LabelSelector };
  status?: { currentHealthy?: number; desiredHealthy?: number; expectedPods?: number };
}

/** With no pod in its status, only the pods tell whether it selects none or is behind. */
export function countsNoPods({ status }: Budget): boolean {
  return !status?.expectedPods && !status?.currentHealthy;
}

// Its condition says InsufficientPods also when the budget is exactly met, so only the counts decide.
export function judgeBudget(budget: Budget, evidence: Evidence): Verdict {
  const refusal = conditionOf(budget, 'DisruptionAllowed', 'False');
  if (refusal?.reason === 'SyncFailed')
    return waiting(because('its pods cannot be counted', refusal.message));
  if (!isObserved(budget)) return UNOBSERVED;
  if (countsNoPods(budget)) return judgeEmpty(budget, evidence);
  const { currentHealthy = 0, desiredHealthy = 0 } = budget.status ?? {};
  const counts = `${counted(currentHealthy, 'healthy pod')}, needs ${desiredHealthy}`;
  if (currentHealthy >= desiredHealthy) return healthy(counts);
  const pods = (evidence.pods ?? []).filter((pod) => !hasEnded(pod));
  return waiting(`unmet, ${counts}`, explainPods(pods, evidence));
}

function judgeEmpty({ spec, status }: Budget, { pods = [] }: Evidence): Verdict {
  const live = pods.filter((pod) => !hasEnded(pod) && !pod.metadata.deletionTimestamp);
  if (live.length === 0) {
    const selector = spec?.selector && selectorText(spec.selector);
    return { ...healthy('selects no pods'), warning: `selects no pods${selector ? ` (${selector})` : ''}` };
  }
  // A percentage or maxUnavailable is taken of the controllers' replicas, so bare pods are never counted.
  const counted = status?.desiredHealthy || live.some(({ metadata }) => metadata.ownerReferences?.length);
  if (counted) return waiting('its controller has yet to count the pods');
  return { ...healthy('needs no healthy pod'), warning: 'protects nothing: its pods have no controller' };
}
