// This is the plan's state machine. It does no I/O and reads no clock; it edits the status that it is given.
import { type FinalCheckStatus, isFinished, type PlanRunStatus } from '../api/kplan-objects.ts';
import type { PlanStatus } from '../api/run-steps.ts';
import type { Plan } from '../package/package.ts';
import { formatDuration } from '../util/duration.ts';
import { advancePhase, paired } from './advance-phase.ts';
import { advanceStep } from './advance-step.ts';
import { advanceUndo, entriesUnder } from './advance-undo.ts';
import { endRun, outcomeOf } from './conclude.ts';
import { type Frame, TOP_FRAME } from './frame.ts';
import { callTimeout, planTimeout } from './initial-status.ts';
import {
  type ActiveTask,
  end,
  type Evaluator,
  hasSucceeded,
  isRunning,
  noteFailure,
  type Pass,
  reflect,
  timestamp,
} from './pass.ts';
import { finallyHasBegun, haltOf } from './stop.ts';
import { noteStepStates } from './undo-entries.ts';

/** Next says what should be running now. If it names nothing, the run has finished. */
export interface Next {
  tasks: ActiveTask[];
  finalCheck?: FinalCheckStatus;
  /** The time of the nearest deadline. */
  wakeAt?: number;
  /**
   * The run has just entered an atomic block, a retry, a call, an undo or a finally step. That must be stored before a task acts:
   * an executor that resumed from the earlier status could take another way, for example after a cancel.
   */
  mustStore?: boolean;
}

export function advance(plan: Plan, status: PlanRunStatus, now: number, evaluator: Evaluator): Next {
  if (isFinished(status.state)) return { tasks: [] };
  let mustStore = false;
  const walk = (mayStart: boolean): Pass => {
    const pass: Pass = {
      run: status,
      plan,
      status,
      now,
      evaluator,
      mayStart,
      active: [],
      mustStore,
      deadlines: [],
      advanceCalled,
    };
    advanceRun(plan, pass);
    mustStore = pass.mustStore;
    return pass;
  };
  // Failures come first, so that no branch starts anything after another has failed.
  walk(false);
  walk(true);
  // If a condition failed in the last walk, the branches before it must stop too, which takes one more walk.
  const last = walk(true);
  const finalCheck = status.finalCheck && isRunning(status.finalCheck) ? status.finalCheck : undefined;
  return { tasks: last.active, finalCheck, wakeAt: nearestDeadline(status, last), mustStore };
}

function nearestDeadline(status: PlanRunStatus, { active, deadlines: ofPlans }: Pass): number | undefined {
  const deadlines = [
    ...ofPlans,
    status.finalCheck?.deadline,
    ...active.map(({ status: task, step }) =>
      task.stopping || task.state === 'AWAITING_APPROVAL' ? undefined : step.deadline,
    ),
  ].flatMap((deadline) => (deadline ? [Date.parse(deadline)] : []));
  return deadlines.length > 0 ? Math.min(...deadlines) : undefined;
}

/** Returns the plan's deadline, while its timeout applies. */
function planDeadline(status: PlanStatus): string | undefined {
  return status.stop || finallyHasBegun(status) ? undefined : status.deadline;
}

function stopAtPlanTimeout(timeout: number | undefined, { status, now }: Pass): void {
  const deadline = planDeadline(status);
  if (!deadline || now < Date.parse(deadline)) return;
  const message = `the plan timed out after ${formatDuration(timeout ?? 0)}`;
  status.stop = { reason: 'Timeout', message: status.message ? `${message}: ${status.message}` : message };
}

/** Passes on what a plan that has not ended waits for, and when it times out. */
function noteRunning(frame: Frame, pass: Pass, finalCheck?: FinalCheckStatus): void {
  const { status } = pass;
  const deadline = planDeadline(status);
  if (deadline) pass.deadlines.push(deadline);
  // While a phase or a finally step runs, an undo that runs belongs to a plan that it has called.
  const parts = [status.phases ?? [], finalCheck ?? [], status.finally ?? []].flat();
  reflect(status, parts.some(isRunning) ? parts : entriesUnder(frame, pass).filter(isRunning).slice(0, 1));
}

function advanceRun(plan: Plan, pass: Pass): void {
  const { run, now } = pass;
  if (isFinished(run.state)) return;
  stopAtPlanTimeout(planTimeout(plan), pass);
  const over =
    advancePhases(plan, TOP_FRAME, pass) &&
    advanceCheck(pass, false) &&
    advanceUndo(TOP_FRAME, pass) &&
    advanceFinally(plan, TOP_FRAME, pass) &&
    (!run.finally?.some(({ state }) => state === 'COMPLETE') || advanceCheck(pass, true));
  if (!over) return noteRunning(TOP_FRAME, pass, run.finalCheck);
  const { state, message } = outcomeOf(run, '', run.undo ?? []);
  endRun(run, state, now, message);
}

/** A called plan has no final check of its own. The run's covers what it has applied. */
function advanceCalled(plan: Plan, timeout: number | undefined, frame: Frame, pass: Pass): void {
  const { status, now } = pass;
  stopAtPlanTimeout(callTimeout(plan, timeout), pass);
  const over =
    advancePhases(plan, frame, pass) && advanceUndo(frame, pass) && advanceFinally(plan, frame, pass);
  if (!over) return noteRunning(frame, pass);
  const { state, message } = outcomeOf(status, frame.prefix.path, entriesUnder(frame, pass));
  end(status, state, now, message);
  delete status.deadline;
}

/** Returns true once no phase is running and none will start. */
function advancePhases(plan: Plan, frame: Frame, pass: Pass): boolean {
  const phases = paired(plan.phases, pass.status.phases);
  for (const phase of phases) {
    advancePhase(phase, frame, haltOf(pass.status), pass);
    if (plan.strategy !== 'parallel' && !hasSucceeded(phase.status)) break;
  }
  const over = pass.status.stop
    ? !phases.some(({ status }) => isRunning(status))
    : phases.every(({ status }) => hasSucceeded(status));
  if (over) noteStepStates(frame, pass);
  return over;
}

/**
 * The final check runs before the finally steps, which need to know the outcome. It runs again after them, because they
 * may change objects.
 */
function advanceCheck({ run: status, now, mayStart }: Pass, afterFinally: boolean): boolean {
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
function advanceFinally(plan: Plan, frame: Frame, pass: Pass): boolean {
  const halt = pass.status.stop?.includesFinally ? haltOf(pass.status) : undefined;
  for (const step of paired(plan.finally, pass.status.finally)) {
    const wasPending = step.status.state === 'PENDING';
    advanceStep(
      { ...step, group: 'finally', groupKey: 'finally' },
      { ...frame, inFinally: true },
      halt,
      pass,
    );
    if (wasPending && isRunning(step.status)) pass.mustStore = true;
    if (isRunning(step.status) || (step.status.state === 'PENDING' && !halt)) return false;
  }
  return true;
}
