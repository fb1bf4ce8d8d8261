// Advances one step: its tasks in order or the plan that it calls, its timeout and its retries.
import type { StepStatus, TaskStatus, UndoStatus } from '../api/kplan-objects.ts';
import { stepsIn } from '../api/run-steps.ts';
import { stepTimeout } from '../package/outline.ts';
import type { Step } from '../package/package.ts';
import { awaitsApproval } from '../tasks/definitions/queries.ts';
import { formatDuration, parseDuration } from '../util/duration.ts';
import { advanceBlock, type Ending } from './advance-block.ts';
import { advanceCall, isFailingCall, type PlacedCall } from './advance-call.ts';
import { type Frame, positionsOf, setOutputs } from './frame.ts';
import { initialCall, resetAttempts, resetTasks } from './initial-status.ts';
import { begin, type Halt, isRunning, noteFailure, type Pass, reflect, timestamp } from './pass.ts';
import { noteCompleted } from './undo-entries.ts';

/** A ListedStep is a step together with its status and its place in its phase, in `finally` or in an undo. */
export interface ListedStep {
  definition: Step;
  status: StepStatus;
  index: number;
  /** The phase's name, `finally` or `undo`. */
  group: string;
  /** The phase's index, `finally` or `undo`. */
  groupKey: number | string;
}

interface PlacedStep extends ListedStep {
  /** See `ActiveTask.stepPath`. */
  path: string;
  /** Its indexes in the plan, after the key of the call or the undo. */
  key: string;
}

/** A Walk holds what the walk has brought to a step. */
interface Walk {
  frame: Frame;
  halt: Halt | undefined;
  pass: Pass;
}

export function advanceStep(listed: ListedStep, frame: Frame, halt: Halt | undefined, pass: Pass): void {
  const { definition, status, index, group, groupKey } = listed;
  const path = `${frame.prefix.path}${group}/${definition.name}`;
  const step = { ...listed, path, key: `${frame.prefix.key}${groupKey}.${index}` };
  const advanceBody = (inner: Frame, innerHalt: Halt | undefined): Ending | undefined => {
    const ending = advanceAttempt(step, inner, innerHalt, pass);
    if (ending?.state === 'COMPLETE' && definition.undo && typeof groupKey === 'number')
      noteCompleted({ path, key: attemptKey(step, inner), position: [groupKey, index] }, inner, pass);
    return ending;
  };
  const block = {
    title: `step ${path}`,
    stepPath: path,
    definition,
    status,
    steps: [status],
    resetBody: () => resetAttempts(status),
    advanceBody,
  };
  advanceBlock(block, frame, halt, pass);
  if (!isRunning(status)) delete status.deadline;
}

/** Whether the step has failed, or will fail once its task or its called plan has stopped. */
export function isFailing({ definition, status }: Pick<ListedStep, 'definition' | 'status'>): boolean {
  if (status.state === 'FAILED') return true;
  const fails =
    isFailingCall(status.call) ||
    status.tasks.some(({ stopping, calls }) => stopping?.state === 'FAILED' || isFailingCall(calls?.at(-1)));
  return fails && !mayRetry(definition, status);
}

function mayRetry(definition: Step, status: StepStatus): boolean {
  return !status.permanent && (status.attempt ?? 1) <= (definition.retries ?? 0);
}

function attemptKey({ key, status }: PlacedStep, frame: Frame, task?: number): string {
  return `${key}${task === undefined ? '' : `.${task}`}/${positionsOf(frame)}/${status.attempt}`;
}

function beginAttempt({ definition, status }: PlacedStep, now: number): void {
  status.attempt = (status.attempt ?? 0) + 1;
  status.attemptStartedAt = timestamp(now);
  // The steps of a called plan have their own timeouts.
  if (definition.plan === undefined) status.deadline = timestamp(now + stepTimeout(definition));
}

/** Advances a plan that the step or one of its tasks has called, and passes a failure on to the step's own plan. */
function advanceCallOf(step: PlacedStep, call: PlacedCall, walk: Walk): void {
  const { frame, halt, pass } = walk;
  advanceCall(call, frame, halt, pass);
  const { stop, state, message } = call.status;
  if (state === 'FAILED' && !mayRepeat(call, pass)) step.status.permanent = true;
  if (!stop || !isFailing(step)) return;
  if (stop.step === undefined)
    noteFailure(
      pass.status,
      `step ${step.path}: ${stop.reason === 'Cancelled' ? message : stop.message}`,
      step.path,
    );
  else noteFailure(pass.status, stop.message, stop.step);
}

/** A plan is not tried again if that could repeat a command of unknown outcome, or if it could not be undone. */
function mayRepeat({ status, key }: PlacedCall, { run }: Pass): boolean {
  const isLeftOver = (entry: UndoStatus): boolean =>
    entry.key.startsWith(`${key}>`) && entry.state !== 'COMPLETE';
  return !stepsIn(status).some(([, step]) => step.permanent) && !run.undo?.some(isLeftOver);
}

function advanceCallingStep(step: PlacedStep, plan: string, walk: Walk): Ending | undefined {
  const { frame, halt, pass } = walk;
  const { definition, status, path } = step;
  const timeout = parseDuration(definition.timeout ?? '');
  if (!status.call) {
    if (halt) return { state: 'CANCELLED', message: halt.message };
    if (!pass.mayStart) return undefined;
    const called = pass.evaluator.call(plan, definition.args, frame);
    status.call = initialCall(called, pass.evaluator.operator, pass.now, timeout);
    pass.mustStore = true;
  }
  const { call } = status;
  if (isRunning(call))
    advanceCallOf(step, { status: call, key: attemptKey(step, frame), path, timeout }, walk);
  if (isRunning(call)) {
    reflect(status, [call]);
    return undefined;
  }
  setOutputs(pass.run, frame, status.name, call.outputs);
  return call.state === 'FAILED'
    ? retryOrFail(step, frame, halt, pass)
    : { state: call.state, message: call.message };
}

/** Returns true while a plan that the task has asked for is running. The task does not execute meanwhile. */
function advanceRequest(step: PlacedStep, task: TaskStatus, key: string, walk: Walk): boolean {
  const { pass } = walk;
  const call = task.calls?.at(-1);
  if (!call || !isRunning(call)) return false;
  advanceCallOf(
    step,
    { status: call, key: `${key}#${task.calls?.length}`, path: `${step.path}/${call.id}` },
    walk,
  );
  reflect(task, [call]);
  reflect(step.status, [task]);
  if (isRunning(call)) return true;
  const spent = pass.now - Date.parse(call.startedAt ?? '');
  step.status.deadline = timestamp(Date.parse(step.status.deadline ?? '') + spent);
  if (call.state === 'FAILED' || call.state === 'CANCELLED')
    task.stopping = { state: call.state, message: call.message ?? '' };
  return false;
}

function advanceAttempt(
  step: PlacedStep,
  frame: Frame,
  halt: Halt | undefined,
  pass: Pass,
): Ending | undefined {
  const { definition, status } = step;
  if (status.attempt === undefined) beginAttempt(step, pass.now);
  if (definition.plan !== undefined) return advanceCallingStep(step, definition.plan, { frame, halt, pass });
  const index = status.tasks.findIndex(({ state }) => state !== 'COMPLETE');
  const task = status.tasks[index];
  if (!task) return { state: 'COMPLETE' };
  if (task.state === 'CANCELLED') return { state: 'CANCELLED', message: task.message };
  if (task.state === 'FAILED') return retryOrFail(step, frame, halt, pass);
  if (task.state === 'PENDING') {
    if (halt) return { state: 'CANCELLED', message: halt.message };
    if (!pass.mayStart) return undefined;
    begin(task, pass.now);
    if (awaitsApproval(task)) task.state = 'AWAITING_APPROVAL';
  }
  advanceTask(step, task, attemptKey(step, frame, index), { frame, halt, pass });
  return undefined;
}

function advanceTask(step: PlacedStep, task: TaskStatus, key: string, walk: Walk): void {
  const { frame, halt, pass } = walk;
  const { status } = step;
  if (advanceRequest(step, task, key, walk)) return;
  stopIfDue(step, task, halt, pass.now);
  if (task.stopping && isFailing(step))
    noteFailure(pass.status, `step ${step.path}: ${task.stopping.message}`, step.path);
  reflect(status, [task]);
  pass.active.push({
    key,
    status: task,
    step: status,
    stepPath: step.path,
    timeout: stepTimeout(step.definition),
    frame,
    atomic: frame.atomic,
  });
}

function stopIfDue(step: PlacedStep, task: TaskStatus, halt: Halt | undefined, now: number): void {
  if (task.stopping) return;
  const waitingFor = task.message ? `: ${task.message}` : '';
  if (task.state !== 'AWAITING_APPROVAL' && now >= Date.parse(step.status.deadline ?? '')) {
    const message = `timed out after ${formatDuration(stepTimeout(step.definition))}${waitingFor}`;
    task.stopping = { state: 'FAILED', message };
  } else if (halt) {
    task.stopping = { state: 'CANCELLED', message: halt.message };
  }
}

function retryOrFail(step: PlacedStep, frame: Frame, halt: Halt | undefined, pass: Pass): Ending | undefined {
  const { definition, status } = step;
  const message = (status.call ?? status.tasks.find(({ state }) => state === 'FAILED'))?.message ?? 'failed';
  if (halt || !mayRetry(definition, status)) {
    noteFailure(pass.status, `step ${step.path}: ${message}`, step.path);
    return { state: 'FAILED', message };
  }
  if (!pass.mayStart) return undefined;
  pass.mustStore = true;
  status.lastFailure = message;
  resetTasks(status);
  beginAttempt(step, pass.now);
  return advanceAttempt(step, frame, halt, pass);
}
