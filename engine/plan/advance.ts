// This is the plan's state machine. It does no I/O and reads no clock; it edits the status that it is given.
import { type FinalCheckStatus, isFinished, type PlanRunStatus } from '../api/kplan-objects.ts';
import type { Plan } from '../package/package.ts';
import { formatDuration } from '../util/duration.ts';
import { advancePhase, paired } from './advance-phase.ts';
import { advanceStep } from './advance-step.ts';
import { conclude } from './conclude.ts';
import { planTimeout } from './initial-status.ts';
import {
  type ActiveTask,
  end,
  type Evaluator,
  type Halt,
  hasSucceeded,
  isRunning,
  noteFailure,
  type Pass,
  reflect,
  timestamp,
} from './pass.ts';

/** Next says what should be running now. If it names nothing, the run has finished. */
export interface Next {
  tasks: ActiveTask[];
  finalCheck?: FinalCheckStatus;
  /** The time of the nearest deadline. */
  wakeAt?: number;
  /**
   * The run has just entered an atomic block, a retry or a finally step. That must be stored before a task acts:
   * an executor that resumed from the earlier status could take another way, for example after a cancel.
   */
  mustStore?: boolean;
}

export function advance(plan: Plan, status: PlanRunStatus, now: number, evaluator: Evaluator): Next {
  if (isFinished(status.state)) return { tasks: [] };
  let mustStore = false;
  const walk = (mayStart: boolean): ActiveTask[] => {
    const pass: Pass = { status, now, evaluator, mayStart, active: [], mustStore };
    advanceRun(plan, pass);
    mustStore = pass.mustStore;
    return pass.active;
  };
  // Failures come first, so that no branch starts anything after another has failed.
  walk(false);
  walk(true);
  // If a condition failed in the last walk, the branches before it must stop too, which takes one more walk.
  const tasks = walk(true);
  const finalCheck = status.finalCheck && isRunning(status.finalCheck) ? status.finalCheck : undefined;
  return { tasks, finalCheck, wakeAt: nearestDeadline(status, tasks), mustStore };
}

function nearestDeadline(status: PlanRunStatus, tasks: ActiveTask[]): number | undefined {
  const deadlines = [
    planTimeoutApplies(status) ? status.deadline : undefined,
    status.finalCheck?.deadline,
    ...tasks.map(({ status: task, step }) =>
      task.stopping || task.state === 'AWAITING_APPROVAL' ? undefined : step.deadline,
    ),
  ].flatMap((deadline) => (deadline ? [Date.parse(deadline)] : []));
  return deadlines.length > 0 ? Math.min(...deadlines) : undefined;
}

export function finallyHasBegun(status: PlanRunStatus): boolean {
  return status.finally?.some(({ state }) => state !== 'PENDING') ?? false;
}

function planTimeoutApplies(status: PlanRunStatus): boolean {
  return !status.stop && !isFinished(status.state) && !finallyHasBegun(status);
}

function haltOf({ stop }: PlanRunStatus): Halt | undefined {
  if (!stop) return undefined;
  const messages = {
    Failed: 'stopped because another branch failed',
    Timeout: 'stopped because the plan timed out',
    Cancelled: 'stopped because the run was cancelled',
    Superseded: 'stopped because a new spec supersedes the run',
  };
  return { message: messages[stop.reason], force: stop.force };
}

function stopAtPlanTimeout(plan: Plan, { status, now }: Pass): void {
  if (!planTimeoutApplies(status) || !status.deadline || now < Date.parse(status.deadline)) return;
  const message = `the plan timed out after ${formatDuration(planTimeout(plan) ?? 0)}`;
  status.stop = { reason: 'Timeout', message: status.message ? `${message}: ${status.message}` : message };
}

function advanceRun(plan: Plan, pass: Pass): void {
  const { status, now } = pass;
  if (isFinished(status.state)) return;
  stopAtPlanTimeout(plan, pass);
  const over =
    advancePhases(plan, pass) &&
    advanceCheck(pass, false) &&
    advanceFinally(plan, pass) &&
    (!status.finally?.some(({ state }) => state === 'COMPLETE') || advanceCheck(pass, true));
  if (over) conclude(status, now);
  else reflect(status, [status.phases ?? [], status.finalCheck ?? [], status.finally ?? []].flat());
}

/** Returns true once no phase is running and none will start. */
function advancePhases(plan: Plan, pass: Pass): boolean {
  const phases = paired(plan.phases, pass.status.phases);
  for (const phase of phases) {
    advancePhase(phase, haltOf(pass.status), pass);
    if (plan.strategy !== 'parallel' && !hasSucceeded(phase.status)) break;
  }
  if (pass.status.stop) return !phases.some(({ status }) => isRunning(status));
  return phases.every(({ status }) => hasSucceeded(status));
}

/**
 * The final check runs before the finally steps, which need to know the outcome. It runs again after them, because they
 * may change objects.
 */
function advanceCheck({ status, now, mayStart }: Pass, afterFinally: boolean): boolean {
  const check = status.finalCheck;
  if (!check || (afterFinally && !check.afterFinally)) {
    if (status.stop) return true;
    if (mayStart) status.finalCheck = startedCheck(status, now, afterFinally);
    return false;
  }
  if (!isRunning(check) || (check.afterFinally && !afterFinally)) return true;
  const halt = haltOf(status);
  if (halt) {
    end(check, 'CANCELLED', now, halt.message);
  } else if (now >= Date.parse(check.deadline ?? '')) {
    end(check, 'FAILED', now, `timed out: ${check.message ?? 'no answer from the cluster'}`);
    noteFailure(status, `final check: ${check.message}`);
  }
  if (!isRunning(check)) delete check.deadline;
  return !isRunning(check);
}

export function startedCheck(status: PlanRunStatus, now: number, afterFinally: boolean): FinalCheckStatus {
  const timeout = Math.max(60_000, ...(status.applied ?? []).map((group) => group.timeout));
  return {
    state: 'IN_PROGRESS',
    startedAt: timestamp(now),
    deadline: timestamp(now + timeout),
    ...(afterFinally ? { afterFinally } : {}),
  };
}

/** Every finally step runs, even if one before it failed. */
function advanceFinally(plan: Plan, pass: Pass): boolean {
  const halt = pass.status.stop?.includesFinally ? haltOf(pass.status) : undefined;
  for (const step of paired(plan.finally, pass.status.finally)) {
    const placed = { ...step, path: `finally/${step.definition.name}`, key: `finally.${step.index}` };
    const wasPending = step.status.state === 'PENDING';
    advanceStep(placed, { loops: [], inFinally: true }, halt, pass);
    if (wasPending && isRunning(step.status)) pass.mustStore = true;
    if (isRunning(step.status) || (step.status.state === 'PENDING' && !halt)) return false;
  }
  return true;
}
