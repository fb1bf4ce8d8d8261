// Judges the health of an APIService.
import type { KubeObject } from '../../api/kube-object.ts';
import { badConditions, conditionOf } from '../status/conditions.ts';
import type { Evidence } from '../evidence.ts';
import { waitForFreshStatus } from '../status/freshness.ts';
import { healthy, waiting, type Verdict } from '../verdict.ts';

export function judgeApiService(service: KubeObject, { now }: Evidence): Verdict {
  if (conditionOf(service, 'Available')) return waitForFreshStatus(service, now) ?? healthy('available');
  return waiting(badConditions(service) ?? 'not available yet');
}
