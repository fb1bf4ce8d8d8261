// Records why a run or a called plan stops, and says what that stops.
import type { PlanRunStatus, Stop } from '../api/kplan-objects.ts';
import { callsOf, type PlanStatus, stepsIn } from '../api/run-steps.ts';
import { type Halt, isRunning } from './pass.ts';

export function finallyHasBegun(status: PlanStatus): boolean {
  return status.finally?.some(({ state }) => state !== 'PENDING') ?? false;
}

/** Whether an undo is running, or a finally step of a called plan. */
export function isCleaningUp(run: PlanRunStatus): boolean {
  return (
    Boolean(run.undo?.some(isRunning)) ||
    stepsIn(run).some(([, step]) => callsOf('', step).some(([, call]) => call.finally?.some(isRunning)))
  );
}

function addsForce(stop: Stop, earlier: Stop): boolean {
  return Boolean((stop.force && !earlier.force) || (stop.includesFinally && !earlier.includesFinally));
}

/** The first reason is kept, and a later request can only add force. Returns whether anything changed. */
export function stopRequested(run: PlanStatus & Pick<PlanRunStatus, 'undo'>, stop: Stop): boolean {
  if (run.stop && !addsForce(stop, run.stop)) return false;
  run.stop ??= { reason: stop.reason, message: stop.message };
  if (stop.force) run.stop.force = true;
  if (stop.force && run.undo?.some(isRunning)) run.stop.includesUndo = true;
  if (stop.includesFinally || (stop.force && finallyHasBegun(run))) run.stop.includesFinally = true;
  return true;
}

export function haltOf(status: PlanStatus): Halt | undefined {
  const { stop } = status;
  if (!stop) return undefined;
  const messages = {
    Failed: 'stopped because another branch failed',
    Timeout: 'stopped because the plan timed out',
    // A called plan is cancelled by its caller, which has said why.
    Cancelled: 'plan' in status ? stop.message : 'stopped because the run was cancelled',
    Superseded: 'stopped because a new spec supersedes the run',
  };
  return { message: messages[stop.reason], force: stop.force, includesFinally: stop.includesFinally };
}
