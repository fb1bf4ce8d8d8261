// These are the health rules for the kinds of Strimzi. They follow its API reference and its CRDs.
import { allOf, type BuiltInRule, countsMatch, isAnnotated, isTrue } from '../rule.ts';

export const STRIMZI_RULES: BuiltInRule[] = [
  {
    // A pool has no Ready condition. Only its Kafka has one.
    groups: ['kafka.strimzi.io'],
    kinds: ['KafkaNodePool'],
    healthy: allOf(
      'has(object.status.observedGeneration)',
      countsMatch('replicas'),
      `!${isTrue('NotReady')}`,
    ),
    awaits: 'its Kafka to take it up',
  },
  {
    groups: ['kafka.strimzi.io'],
    kinds: ['KafkaRebalance'],
    existsWhen: isAnnotated('strimzi.io/rebalance-template'),
    healthy: `${isTrue('Ready')} || (${isTrue('ProposalReady')} && !${isAnnotated('strimzi.io/rebalance-auto-approval')})`,
    awaits: 'a proposal, or the end of the rebalance',
  },
  {
    groups: ['kafka.strimzi.io'],
    healthy: allOf(isTrue('Ready'), `!${isTrue(['NotReady', 'ReconciliationPaused'])}`),
    awaits: 'Ready=True',
  },
  {
    groups: ['core.strimzi.io'],
    kinds: ['StrimziPodSet'],
    healthy:
      'object.status.readyPods == object.status.pods && object.status.currentPods == object.status.pods',
    awaits: 'all of its pods to be current and ready',
  },
];
