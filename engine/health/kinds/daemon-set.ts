// Judges the health of a DaemonSet.
import type { KubeObject } from '../../api/kube-object.ts';
import { creationTrouble } from '../pods/events.ts';
import type { Evidence } from '../evidence.ts';
import { isObserved, UNOBSERVED } from '../status/generation.ts';
import { explainPods } from '../pods/pod-trouble.ts';
import type { Trouble } from '../trouble.ts';
import { healthy, podCount, waiting, type Verdict } from '../verdict.ts';

/** The fields of a DaemonSet that kplan reads. */
export interface DaemonSet extends KubeObject {
  spec?: { updateStrategy?: { type?: string } };
  status?: { desiredNumberScheduled?: number; updatedNumberScheduled?: number; numberAvailable?: number };
}

export function judgeDaemonSet(set: DaemonSet, evidence: Evidence): Verdict {
  if (!isObserved(set)) return UNOBSERVED;
  const {
    desiredNumberScheduled: wanted = 0,
    updatedNumberScheduled = 0,
    numberAvailable = 0,
  } = set.status ?? {};
  if (wanted === 0) return { ...healthy('runs on no node'), warning: 'runs on no node' };
  const outdated = wanted - updatedNumberScheduled;
  const available = `${podCount(numberAvailable, wanted)} available`;
  if (numberAvailable < wanted) return waiting(available, explain(set, evidence));
  if (outdated <= 0) return healthy(available);
  if (set.spec?.updateStrategy?.type === 'OnDelete') {
    return healthy(`${available}, ${outdated} outdated until deleted (OnDelete)`);
  }
  return waiting(`rolling out, ${podCount(updatedNumberScheduled, wanted)} updated`, explain(set, evidence));
}

function explain(set: DaemonSet, evidence: Evidence): Trouble | undefined {
  return explainPods(evidence.pods ?? [], evidence) ?? creationTrouble(set, evidence);
}
