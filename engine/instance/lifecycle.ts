// Defines a lifecycle run: a run of the first owed plan, which is part of a rollout or is the cleanup.
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import { owedRunName } from './run-queue.ts';

/**
 * Whether the run pays off the first owed plan. It does not matter who created it: a triggered or resumed run of
 * that plan counts too. Only a trigger's run never does, so a failed rollout waits for a person.
 * Pass only the name if the PlanRun was deleted, or has not been created yet.
 */
export function isLifecycleRun(instance: Instance, run: PlanRun | string): boolean {
  if (typeof run === 'string') return run === owedRunName(instance);
  if (run.metadata.name === owedRunName(instance)) return true;
  if (run.spec.trigger) return false;
  // A run stores this answer when it starts, because the owed plans change afterwards.
  const inputs = run.status?.inputs;
  if (inputs) return inputs.lifecycle === true;
  // A run for the finally steps of a deleted preempting run does not name the trigger.
  return !instance.status?.preemption && run.spec.plan === instance.status?.owed?.[0];
}

/** The name of the lifecycle run that is active or paused. */
export function lifecycleRunOf({ status = {} }: Instance): string | undefined {
  const { owed = [], failedRun, preemption, activeRun } = status;
  if (owed.length === 0 || failedRun) return undefined;
  return preemption ? preemption.pausedRun : activeRun;
}

/** Whether the rollout is finished once this run is recorded. */
export function completesRollout(instance: Instance, run: PlanRun): boolean {
  const { owed = [], deleting } = instance.status ?? {};
  return run.status?.state === 'COMPLETE' && owed.length === 1 && !deleting && isLifecycleRun(instance, run);
}
