// Ends a run: it works out the last state, the message and the conditions.
import type { Condition, PlanRunStatus, State, StepStatus } from '../api/kplan-objects.ts';
import { end, isRunning, timestamp } from './pass.ts';

export function allSteps(status: PlanRunStatus): StepStatus[] {
  return [...(status.phases ?? []).flatMap(({ steps }) => steps), ...(status.finally ?? [])];
}

/** `path` is `phase/step`, as in `Stop.step`. */
function stepAt(status: PlanRunStatus, path: string | undefined): StepStatus | undefined {
  const phases = [...(status.phases ?? []), { name: 'finally', steps: status.finally ?? [] }];
  return phases.flatMap(({ name, steps }) => steps.filter((step) => `${name}/${step.name}` === path))[0];
}

/** Ends a run in which nothing is running any more. */
export function conclude(status: PlanRunStatus, now: number): void {
  const { stop } = status;
  if (!stop) return endRun(status, 'COMPLETE', now);
  const failures = allSteps(status).filter(({ state }) => state === 'FAILED');
  // The run's message already reports the first failure, so failures with the same message are left out.
  const first = stepAt(status, stop.step);
  const later = failures.filter(({ message }) => message !== first?.message);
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
