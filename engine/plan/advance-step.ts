// Advances one step: its tasks in order, its timeout and its retries.
import type { StepStatus, TaskStatus } from '../api/kplan-objects.ts';
import { stepTimeout } from '../package/outline.ts';
import type { Step } from '../package/package.ts';
import { awaitsApproval } from '../tasks/definitions/queries.ts';
import { formatDuration } from '../util/duration.ts';
import { advanceBlock, type Ending } from './advance-block.ts';
import { type Frame, positionsOf } from './frame.ts';
import { resetAttempts, resetTasks } from './initial-status.ts';
import { begin, type Halt, isRunning, noteFailure, type Pass, reflect, timestamp } from './pass.ts';

/** A PlacedStep is a step together with its status and its place in the plan. */
export interface PlacedStep {
  definition: Step;
  status: StepStatus;
  /** As `phase/step`. */
  path: string;
  /** Its indexes in the plan. */
  key: string;
}

export function advanceStep(step: PlacedStep, frame: Frame, halt: Halt | undefined, pass: Pass): void {
  const { definition, status, path } = step;
  const block = {
    title: `step ${path}`,
    stepPath: path,
    definition,
    status,
    steps: [status],
    resetBody: () => resetAttempts(status),
    advanceBody: (inner: Frame, innerHalt: Halt | undefined) => advanceAttempt(step, inner, innerHalt, pass),
  };
  advanceBlock(block, frame, halt, pass);
  if (!isRunning(status)) delete status.deadline;
}

/** Whether the step has failed, or will fail once its task has stopped. */
export function isFailing({ definition, status }: Pick<PlacedStep, 'definition' | 'status'>): boolean {
  if (status.state === 'FAILED') return true;
  return status.tasks.some(({ stopping }) => stopping?.state === 'FAILED') && !mayRetry(definition, status);
}

function mayRetry(definition: Step, status: StepStatus): boolean {
  return !status.permanent && (status.attempt ?? 1) <= (definition.retries ?? 0);
}

function beginAttempt({ definition, status }: PlacedStep, now: number): void {
  status.attempt = (status.attempt ?? 0) + 1;
  status.attemptStartedAt = timestamp(now);
  status.deadline = timestamp(now + stepTimeout(definition));
}

function advanceAttempt(
  step: PlacedStep,
  frame: Frame,
  halt: Halt | undefined,
  pass: Pass,
): Ending | undefined {
  const { status } = step;
  if (status.attempt === undefined) beginAttempt(step, pass.now);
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
  stopIfDue(step, task, halt, pass.now);
  if (task.stopping && isFailing(step))
    noteFailure(pass.status, `step ${step.path}: ${task.stopping.message}`, step.path);
  reflect(status, [task]);
  pass.active.push({
    key: `${step.key}.${index}/${positionsOf(frame)}/${status.attempt}`,
    status: task,
    step: status,
    stepPath: step.path,
    timeout: stepTimeout(step.definition),
    frame,
  });
  return undefined;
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
  const message = status.tasks.find(({ state }) => state === 'FAILED')?.message ?? 'failed';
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
