// Records the events that the state machine learns of from outside. Call advance() after each.
import type { CallStatus, PlanRunStatus, StepStatus } from '../api/kplan-objects.ts';
import { callsOf, type PlanStatus } from '../api/run-steps.ts';
import { stepTimeout } from '../package/outline.ts';
import type { Plan, Step } from '../package/package.ts';
import { parseDuration } from '../util/duration.ts';
import type { JsonObject } from '../util/json.ts';
import { startedCheck } from './advance.ts';
import { paired } from './advance-phase.ts';
import { setOutputs } from './frame.ts';
import { callTimeout } from './initial-status.ts';
import { type ActiveTask, end, isRunning, noteFailure, planNamed, type Plans, timestamp } from './pass.ts';
import { undoStepsOf } from './undo-entries.ts';

export { stopRequested } from './stop.ts';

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
  if (result.outputs && Object.keys(result.outputs).length > 0) status.outputs = result.outputs;
  setOutputs(run, task.frame, status.name, result.outputs);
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

/** The task is not active until the plan has ended. */
export function planRequested(task: ActiveTask, call: CallStatus): void {
  task.status.calls = [...(task.status.calls ?? []), call];
  delete task.status.since;
}

/** A deadline that ran out while nobody executed the run starts again, because the work may have succeeded. */
export function resumed(plan: Plan, run: PlanRunStatus, now: number, operator: Plans): void {
  const renew = (node: { deadline?: string }, timeout = 0): void => {
    if (node.deadline && Date.parse(node.deadline) < now + RESUME_GRACE)
      node.deadline = timestamp(now + timeout);
  };
  const renewSteps = (definitions: Step[] | undefined, statuses: StepStatus[] | undefined): void => {
    for (const { definition, status } of paired(definitions, statuses)) {
      if (status.state !== 'AWAITING_APPROVAL') renew(status, stepTimeout(definition));
      const ofStep = status.call && parseDuration(definition.timeout ?? '');
      for (const [, call] of callsOf('', status))
        if (isRunning(call)) renewPlan(planNamed(operator, call.plan), call, ofStep);
    }
  };
  const renewPlan = (definition: Plan, status: PlanStatus, ofStep?: number): void => {
    for (const phase of paired(definition.phases, status.phases))
      renewSteps(phase.definition.steps, phase.status.steps);
    renewSteps(definition.finally, status.finally);
    renew(status, callTimeout(definition, ofStep));
  };
  renewPlan(plan, run);
  for (const entry of run.undo?.filter(isRunning) ?? [])
    renewSteps(undoStepsOf(entry, plan, operator), entry.steps);
  if (run.finalCheck && isRunning(run.finalCheck)) {
    run.finalCheck = startedCheck(run, now, run.finalCheck.afterFinally === true);
  }
}
