import type { Condition, PlanRunStatus, State, StepStatus } from '../api/kplan-objects.ts';
import { end, isRunning, timestamp } from './pass.ts';

export function allSteps(status: PlanRunStatus): StepStatus[] {
  return [...(status.phases ?? []).flatMap(({ steps }) => steps), ...(status.finally ?? [])];
}

/** Ends a run in which nothing is going on any more. */
export function conclude(status: PlanRunStatus, now: number): void {
  const { stop } = status;
  if (!stop) return endRun(status, 'COMPLETE', now);
  const failures = allSteps(status).filter(({ state }) => state === 'FAILED');
  const later = failures.filter(({ message = '' }) => !stop.message.includes(message));
  const message = [stop.message, ...later.map((step) => `step ${step.name} failed too: ${step.message}`)];
  const failed = stop.reason === 'Failed' || stop.reason === 'Timeout' || failures.length > 0;
  endRun(status, failed ? 'FAILED' : 'CANCELLED', now, message.slice(0, 4).join('; '));
}

/** Sets the last state, with the conditions that `kubectl wait` looks for. */
export function endRun(status: PlanRunStatus, state: State, now: number, message?: string): void {
  const steps = allSteps(status);
  const nodes = [
    ...(status.phases ?? []),
    ...steps,
    ...steps.flatMap(({ tasks }) => tasks),
    ...(status.finalCheck ? [status.finalCheck] : []),
  ];
  for (const node of nodes.filter(isRunning)) end(node, 'CANCELLED', now, 'the run ended');
  end(status, state, now, message);
  delete status.deadline;
  const condition: Condition = {
    type: state === 'COMPLETE' ? 'Complete' : 'Failed',
    status: 'True',
    reason:
      state === 'COMPLETE'
        ? 'Complete'
        : (status.stop?.reason ?? (state === 'FAILED' ? 'Failed' : 'Cancelled')),
    message: message ?? '',
    lastTransitionTime: timestamp(now),
  };
  status.conditions = [condition];
}
