import type { KubeObject } from '../values/kube-object.ts';
import { badConditions, conditionOf, describeCondition } from './conditions.ts';
import { because, failed, healthy, waiting, type Verdict } from './verdict.ts';

export function judgeDefinition(definition: KubeObject): Verdict {
  const conflict = conditionOf(definition, 'NamesAccepted', 'False');
  if (conflict) return failed(describeCondition(conflict));
  if (conditionOf(definition, 'Established')) return healthy('established');
  return waiting(because('not established yet', badConditions(definition)));
}
