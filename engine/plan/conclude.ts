// Ends a run or a called plan: it works out the last state, the message and the conditions.
import type { Condition, PlanRunStatus, State, StepStatus, UndoStatus } from '../api/kplan-objects.ts';
import { callsOf, type PlanStatus, stepsIn } from '../api/run-steps.ts';
import { counted } from '../util/counted.ts';
import { end, isRunning, timestamp } from './pass.ts';
import { forgetUnneeded } from './undo-entries.ts';

/** Returns every step, with those of called plans and of undo. */
export function allSteps(status: PlanRunStatus): StepStatus[] {
  return stepsIn(status).map(([, step]) => step);
}

/** Says what could not be undone. Whoever reads it has to put that right by hand. */
function undoTrouble(entries: UndoStatus[], wasStopped: boolean): string[] {
  const failed = entries.filter(({ state }) => state === 'FAILED').reverse();
  const left = entries.filter(({ state }) => state === 'CANCELLED' || (wasStopped && state === 'PENDING'));
  return [
    ...failed.slice(0, 2).map(({ step, message }) => `the undo of step ${step} failed: ${message}`),
    ...(failed.length > 2 ? [`the undo of ${counted(failed.length - 2, 'more step')} failed too`] : []),
    ...(left.length > 0
      ? [`not undone: ${[...new Set(left.map(({ step }) => step))].slice(0, 10).join(', ')}`]
      : []),
  ];
}

/**
 * Says how a plan ends in which nothing is running any more. `prefix` begins the paths of its steps, and `undo` holds
 * its entries.
 */
export function outcomeOf(
  status: PlanStatus,
  prefix: string,
  undo: UndoStatus[],
): { state: State; message?: string } {
  const { stop, phases, finally: last } = status;
  if (!stop) return { state: 'COMPLETE' };
  const failures = stepsIn({ state: status.state, phases, finally: last }, prefix).filter(
    ([, { state }]) => state === 'FAILED',
  );
  // The message already reports the first failure, so failures with the same message are left out.
  const first = failures.find(([path]) => path === stop.step)?.[1];
  const later = failures.filter(
    ([path, step]) =>
      step.message !== first?.message && !callsOf(path, step).some(([, call]) => call.state === 'FAILED'),
  );
  const message = [
    stop.message,
    ...later.slice(0, 3).map(([, step]) => `step ${step.name} failed too: ${step.message}`),
    ...undoTrouble(undo, stop.includesUndo === true || stop.includesFinally === true),
  ];
  const failed =
    stop.reason === 'Failed' ||
    stop.reason === 'Timeout' ||
    failures.length > 0 ||
    undo.some(({ state }) => state === 'FAILED');
  return { state: failed ? 'FAILED' : 'CANCELLED', message: message.join('; ') };
}

/** Sets the last state, with the conditions that `kubectl wait` looks for. */
export function endRun(status: PlanRunStatus, state: State, now: number, message?: string): void {
  const steps = allSteps(status);
  const calls = steps.flatMap((step) => callsOf('', step).map(([, call]) => call));
  const nodes = [
    ...[status, ...calls].flatMap(({ phases = [] }) => phases),
    ...calls,
    ...steps,
    ...steps.flatMap(({ tasks }) => tasks),
    ...(status.undo ?? []),
    ...(status.finalCheck ? [status.finalCheck] : []),
  ];
  for (const node of nodes.filter(isRunning)) end(node, 'CANCELLED', now, 'the run ended');
  forgetUnneeded(status, '');
  end(status, state, now, message);
  delete status.deadline;
  const reasons: Partial<Record<State, string>> = { COMPLETE: 'Complete', SKIPPED: 'Skipped' };
  const condition: Condition = {
    type: reasons[state] ? 'Complete' : 'Failed',
    status: 'True',
    reason: reasons[state] ?? status.stop?.reason ?? (state === 'FAILED' ? 'Failed' : 'Cancelled'),
    message: message ?? '',
    lastTransitionTime: timestamp(now),
  };
  status.conditions = [condition];
}
