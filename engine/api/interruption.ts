// Says which runs a new spec has interrupted, and names the runs that start their plans again. Pure.
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import { runName } from './run-queue.ts';

/** Whether a new spec has stopped the run, or is stopping it, although the run is no part of a rollout. */
export function isInterrupted({ status }: PlanRun): boolean {
  return status?.stop?.reason === 'Superseded' && !status.inputs?.lifecycle;
}

/** Whether another run must take its place. None does if someone has cancelled it too, or if an undo or finally step has failed. */
export function needsSuccessor(run: PlanRun): boolean {
  return isInterrupted(run) && run.status?.state === 'CANCELLED' && !run.spec.cancel;
}

/** The name is derived, so that a crash neither repeats nor loses that run. */
export function successorName(instance: Instance, { metadata, spec }: PlanRun): string {
  return runName(instance, spec.plan, `after/${metadata.uid}`);
}
