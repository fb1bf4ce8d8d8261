import type { KubeObject } from '../values/kube-object.ts';
import { badConditions, conditionOf } from './conditions.ts';
import { healthy, waiting, type Verdict } from './verdict.ts';

export function judgeApiService(service: KubeObject): Verdict {
  if (conditionOf(service, 'Available')) return healthy('available');
  return waiting(badConditions(service) ?? 'not available yet');
}
