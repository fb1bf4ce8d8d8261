// Judges the health of a Namespace.
import type { KubeObject } from '../../api/kube-object.ts';
import { healthy, waiting, type Verdict } from '../verdict.ts';

/** The fields of a Namespace that this rule reads. */
export interface Namespace extends KubeObject {
  status?: { phase?: string };
}

export function judgeNamespace({ status }: Namespace): Verdict {
  return status?.phase === 'Active' ? healthy('active') : waiting('not active');
}
