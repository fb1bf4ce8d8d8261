// These are the health rules for the kinds of KEDA. They follow its API reference and its CRDs.
import { allOf, type BuiltInRule, isTrue, onlyExist } from '../rule.ts';

export const KEDA_RULES: BuiltInRule[] = [
  onlyExist(['keda.sh'], ['ClusterTriggerAuthentication', 'TriggerAuthentication']),
  {
    // Active=False only means that there is no load.
    groups: ['keda.sh'],
    kinds: ['ScaledJob', 'ScaledObject'],
    healthy: allOf(isTrue('Ready'), `!${isTrue('Fallback')}`),
    awaits: 'Ready=True',
  },
  { groups: ['eventing.keda.sh'], healthy: isTrue(['Active', 'Ready']), awaits: 'Active=True' },
];
