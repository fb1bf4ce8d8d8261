// Defines a lifecycle run: a run of the first owed plan, which is part of a rollout or is the cleanup.
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import { owedRunName } from './run-queue.ts';

/**
 * Whether the run pays off the first owed plan. It does not matter who created it: a triggered or resumed run of
 * that plan counts too. Pass only the name if the PlanRun was deleted, or has not been created yet.
 */
export function isLifecycleRun(instance: Instance, run: PlanRun | string): boolean {
  if (typeof run === 'string') return run === owedRunName(instance);
  if (run.metadata.name === owedRunName(instance)) return true;
  // A run stores this answer when it starts, because the owed plans change afterwards.
  const inputs = run.status?.inputs;
  return inputs ? inputs.lifecycle === true : run.spec.plan === instance.status?.owed?.[0];
}

/** Whether the rollout is finished once this run is recorded. */
export function completesRollout(instance: Instance, run: PlanRun): boolean {
  const { owed = [], deleting } = instance.status ?? {};
  return run.status?.state === 'COMPLETE' && owed.length === 1 && !deleting && isLifecycleRun(instance, run);
}
