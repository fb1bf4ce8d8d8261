// These are the health rules for the kinds of Argo Rollouts. They follow its API reference and its CRDs.
import {
  allOf,
  type BuiltInRule,
  countsMatch,
  hasReason,
  isAnnotated,
  isFalse,
  isTrue,
  onlyExist,
  phaseIn,
} from '../rule.ts';

export const ARGO_ROLLOUTS_RULES: BuiltInRule[] = [
  onlyExist(['argoproj.io'], ['AnalysisTemplate', 'ClusterAnalysisTemplate']),
  {
    groups: ['argoproj.io'],
    kinds: ['AnalysisRun', 'Experiment'],
    healthy: phaseIn('Successful'),
    failed: phaseIn('Failed', 'Error'),
    awaits: 'the phase Successful',
  },
  {
    // Releases before 1.0 report no phase. With workloadRef, the template is in a Deployment of its own generation.
    groups: ['argoproj.io'],
    kinds: ['Rollout'],
    healthy: allOf(
      `has(object.status.phase) ? ${phaseIn('Healthy')} : ${allOf(
        countsMatch('replicas', 'updatedReplicas', 'availableReplicas'),
        isTrue('Available'),
        `!${isFalse('Progressing')}`,
        `!${isTrue(['InvalidSpec', 'Paused'])}`,
      )}`,
      `!${isAnnotated('rollout.argoproj.io/workload-generation')} || !has(object.status.workloadObservedGeneration)
        || object.metadata.annotations['rollout.argoproj.io/workload-generation'] == object.status.workloadObservedGeneration`,
    ),
    failed: hasReason('Progressing', ['RolloutAborted', 'ProgressDeadlineExceeded']),
    awaits: 'the phase Healthy',
  },
];
