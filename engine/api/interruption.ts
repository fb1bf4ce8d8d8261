// Says which runs a new spec has interrupted, and which of them start again. Pure.
import type { PlanRun } from './kplan-objects.ts';

/** Whether a new spec has stopped the run, or is stopping it, although the run is no part of a rollout. */
export function isInterrupted({ status }: PlanRun): boolean {
  return status?.stop?.reason === 'Superseded' && !status.inputs?.lifecycle;
}

/** Whether another run must take its place. None does if someone has cancelled it too, or if an undo or finally step has failed. */
export function needsSuccessor(run: PlanRun): boolean {
  return isInterrupted(run) && run.status?.state === 'CANCELLED' && !run.spec.cancel;
}
