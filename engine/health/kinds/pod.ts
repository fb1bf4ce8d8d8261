// Judges the health of a Pod.
import type { Pod } from '../built-in-kinds.ts';
import type { Evidence } from '../evidence.ts';
import { isStale, UNOBSERVED } from '../status/generation.ts';
import { describeEnd, isReady, troubleOfPod } from '../pods/pod-trouble.ts';
import { failed, healthy, waiting, type Verdict } from '../verdict.ts';
import { outdatedContainer } from './pod-images.ts';

export function judgePod(pod: Pod, evidence: Evidence): Verdict {
  if (pod.status?.phase === 'Failed') return failed(describeEnd(pod));
  const outdated = outdatedContainer(pod);
  if (pod.status?.phase === 'Succeeded')
    return outdated ? failed(`has ended, and will not run again: ${outdated}`) : healthy('succeeded');
  if (!isReady(pod)) return { ...waiting('starting'), ...troubleOfPod(pod, evidence) };
  if (outdated) return waiting(`has yet to restart: ${outdated}`);
  return isStale(pod) ? UNOBSERVED : healthy('ready');
}
