import type { Pod } from './built-in-kinds.ts';
import type { Evidence } from './evidence.ts';
import { describeEnd, isReady, podTrouble } from './pod-trouble.ts';
import { failed, healthy, waiting, type Verdict } from './verdict.ts';

export function judgePod(pod: Pod, evidence: Evidence): Verdict {
  if (pod.status?.phase === 'Succeeded') return healthy('succeeded');
  if (pod.status?.phase === 'Failed') return failed(describeEnd(pod));
  return isReady(pod) ? healthy('ready') : waiting(podTrouble(pod, evidence) ?? 'starting');
}
