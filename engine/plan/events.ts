// Records the events that the state machine learns of from outside. Call advance() after each.
import type { PlanRunStatus, Stop } from '../api/kplan-objects.ts';
import { stepTimeout } from '../package/outline.ts';
import type { Plan } from '../package/package.ts';
import type { JsonObject } from '../util/json.ts';
import { finallyHasBegun, startedCheck } from './advance.ts';
import { paired } from './advance-phase.ts';
import { planTimeout } from './initial-status.ts';
import { type ActiveTask, end, isRunning, noteFailure, timestamp } from './pass.ts';

// A new executor gets this long to look at the cluster before a deadline can fail a step.
const RESUME_GRACE = 10_000;

function forgetProgress({ status }: ActiveTask): void {
  delete status.progress;
  delete status.since;
  delete status.approval;
  delete status.stopping;
}

export function taskCompleted(
  run: PlanRunStatus,
  task: ActiveTask,
  result: { outputs?: JsonObject; message?: string },
  now: number,
): void {
  const { status, step } = task;
  if (status.state === 'AWAITING_APPROVAL') {
    const waited = now - Date.parse(status.startedAt ?? '');
    step.deadline = timestamp(Date.parse(step.deadline ?? '') + waited);
  }
  end(status, 'COMPLETE', now, result.message);
  forgetProgress(task);
  if (result.outputs && Object.keys(result.outputs).length > 0) {
    status.outputs = result.outputs;
    run.outputs = { ...run.outputs, [status.name]: result.outputs };
  } else {
    delete run.outputs?.[status.name];
  }
}

/** The task stays active until it has stopped: see taskStopped. */
export function taskFailed(task: ActiveTask, message: string, permanent: boolean): void {
  task.status.stopping ??= { state: 'FAILED', message };
  if (permanent) task.step.permanent = true;
}

export function taskStopped(task: ActiveTask, now: number): void {
  const { stopping } = task.status;
  if (!stopping) throw new Error(`task ${task.status.name} was not told to stop`);
  end(task.status, stopping.state, now, stopping.message);
  forgetProgress(task);
}

export function checkEnded(run: PlanRunStatus, failure: string | undefined, now: number): void {
  const check = run.finalCheck;
  if (!check) return;
  end(check, failure === undefined ? 'COMPLETE' : 'FAILED', now, failure);
  delete check.deadline;
  delete check.since;
  if (failure !== undefined) noteFailure(run, `final check: ${failure}`);
}

/** The first reason is kept, and a later request can only add force. Returns whether anything changed. */
export function stopRequested(run: PlanRunStatus, stop: Stop): boolean {
  const adds = (stop.force && !run.stop?.force) || (stop.includesFinally && !run.stop?.includesFinally);
  if (run.stop && !adds) return false;
  run.stop ??= { reason: stop.reason, message: stop.message };
  if (stop.force) run.stop.force = true;
  if (stop.includesFinally || (stop.force && finallyHasBegun(run))) run.stop.includesFinally = true;
  return true;
}

/** A deadline that ran out while nobody executed the run starts again, because the work may have succeeded. */
export function resumed(plan: Plan, run: PlanRunStatus, now: number): void {
  const renew = (node: { deadline?: string }, timeout: number): void => {
    if (node.deadline && Date.parse(node.deadline) < now + RESUME_GRACE)
      node.deadline = timestamp(now + timeout);
  };
  const steps = [
    ...paired(plan.phases, run.phases).flatMap(({ definition, status }) =>
      paired(definition.steps, status.steps),
    ),
    ...paired(plan.finally, run.finally),
  ];
  for (const { definition, status } of steps) {
    if (status.state !== 'AWAITING_APPROVAL') renew(status, stepTimeout(definition));
  }
  renew(run, planTimeout(plan) ?? 0);
  if (run.finalCheck && isRunning(run.finalCheck)) {
    run.finalCheck = startedCheck(run, now, run.finalCheck.afterFinally === true);
  }
}
