// Executes one task of a run, and writes its outcome into the run's status.
import type { CallStatus } from '../api/kplan-objects.ts';
import { Limits } from '../api/limits.ts';
import { ApiError, isConflict, isTransient } from '../kube/errors.ts';
import { retrying } from '../kube/retry.ts';
import type { Task } from '../package/package.ts';
import { planRequested, taskCompleted, taskFailed, taskStopped } from '../plan/events.ts';
import { initialCall } from '../plan/initial-status.ts';
import type { ActiveTask } from '../plan/pass.ts';
import { recoveryOf } from '../tasks/definitions/queries.ts';
import { kindOf } from '../tasks/kinds.ts';
import { type PlanRequest, type StopResult, TaskFailure, type TaskResult } from '../tasks/task.ts';
import { MissingKeyError } from '../template/cel/evaluate.ts';
import { SecretLeakError } from '../template/manifests.ts';
import { abortable } from '../util/abort.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { freezeCall } from './call-arguments.ts';
import { clearProblem } from './problems.ts';
import type { RunContext } from './run-context.ts';
import { taskContext } from './task-context.ts';

/** What a task has returned, as the status may hold it. */
type Result = Omit<TaskResult, 'call'> & { call?: CallStatus };

/**
 * Runs the task and, unless it succeeds, lets it clean up. Aborting `control` interrupts the task but not its cleanup.
 * Resolves once the task's status is final, or it has asked for a plan or been paused.
 * Rejects only if the executor has to leave the run.
 */
export async function executeTask(
  run: RunContext,
  active: ActiveTask,
  control: AbortController,
): Promise<void> {
  const task = run.taskOf(active);
  run.record.taskStarted(active.key);
  const { signal } = control;
  run.pause.track(active, control);
  const pendingWrites = new Set<Promise<unknown>>();
  let result: Result | undefined;
  try {
    if (!active.status.stopping) {
      const context = taskContext(run, active, signal, pendingWrites);
      const done = context.retrying(async () => {
        // The step's forEach list may have been masked just now.
        await run.secrets.stored();
        return kindOf(task).run(task, context);
      });
      const masked = maskResult(run, active, await abortable(done, [signal]));
      if (masked.outputs) await context.retrying(() => abortable(run.secrets.stored(), [signal]));
      await abortable(run.record.beforeTaskCompletes(active.key), [signal]);
      result = masked;
    }
  } catch (error) {
    if (!signal.aborted && !run.signal.aborted) recordFailure(run, active, error);
  }
  control.abort(new Error('the task was stopped'));
  run.signal.throwIfAborted();
  const { stopping } = active.status;
  if (!result && !stopping && run.pause.hasInterrupted(signal)) {
    // The driver starts it again after the pause.
    await Promise.allSettled(pendingWrites);
    await run.cluster.writesEnded(run.signal);
    return run.record.taskEnded(active.key, false);
  }
  if (result && !stopping) recordResult(run, active, result);
  else {
    await stopTask(run, task, active, pendingWrites);
    taskStopped(active, run.cluster.now());
  }
  run.record.taskEnded(active.key, active.status.state === 'COMPLETE' && recoveryOf(task) === 'replayable');
  // Every other kind looks before it acts, so only this one would do its work again after a crash.
  if (recoveryOf(task) === 'repeats') run.record.saveSoon();
}

/** The text that the status shows for an error. An error of an unexpected type is a bug in kplan, and says so. */
export function failureText(error: unknown): string {
  const expected = error instanceof TaskFailure || error instanceof InputError || error instanceof ApiError;
  return expected ? error.message : `internal error: ${messageOf(error)}`;
}

function callFor(
  run: RunContext,
  { status, frame }: ActiveTask,
  { id, plan, args, scope }: PlanRequest,
): CallStatus {
  if (status.calls?.some((call) => call.id === id))
    throw new Error(`task ${status.name} asked twice for ${id}`);
  const called = freezeCall(run, plan, args, scope ?? run.scopeAt(frame));
  return { id, ...initialCall(called, run.package.operator, run.cluster.now()) };
}

function maskResult(run: RunContext, active: ActiveTask, { outputs, message, call }: TaskResult): Result {
  if (call) return { call: callFor(run, active, call) };
  if (outputs && Buffer.byteLength(JSON.stringify(outputs)) > Limits.outputBytes) {
    throw new TaskFailure(`the outputs are larger than ${Limits.outputBytes} bytes`);
  }
  return {
    outputs: outputs && run.secrets.conceal(outputs),
    message: message && run.safeMessage(message),
  };
}

function recordResult(run: RunContext, active: ActiveTask, result: Result): void {
  clearProblem(active.status);
  if (result.call) planRequested(active, result.call);
  else taskCompleted(run.status, active, result, run.cluster.now());
}

function recordFailure(run: RunContext, active: ActiveTask, error: unknown): void {
  // A TaskFailure says whether a retry can help. Of the other errors, only a missing output may be gone by then.
  const details =
    error instanceof TaskFailure ? error.details : { permanent: !(error instanceof MissingKeyError) };
  if (details.log?.length) active.status.log = run.secrets.redact(details.log.join('\n')).split('\n');
  const hint = error instanceof SecretLeakError ? secretOutputsHint(run, active) : '';
  taskFailed(active, run.safeMessage(failureText(error) + hint), details.permanent === true);
  run.record.progressed();
}

/** The package does not say which outputs are secret, so the error has to name them. */
function secretOutputsHint(run: RunContext, { frame }: ActiveTask): string {
  const { outputs = {}, item } = run.scopeAt(frame).secrets;
  const names = Object.entries(outputs).flatMap(([task, keys]) =>
    keys.map((key) => `outputs.${task}.${key}`),
  );
  if (item) names.push('item');
  return names.length > 0 ? `. A secret value was found in ${names.join(', ')}` : '';
}

/** Lets the task clean up after a failure, a timeout or a cancel. */
async function stopTask(
  run: RunContext,
  task: Task,
  active: ActiveTask,
  pendingWrites: Set<Promise<unknown>>,
): Promise<void> {
  run.wake();
  await Promise.allSettled(pendingWrites);
  // A write that is still in flight must not land after the cleanup, or after the next task has begun.
  await run.cluster.writesEnded(run.signal);
  const kind = kindOf(task);
  if (kind.stop) {
    const ended = new AbortController();
    const context = taskContext(run, active, ended.signal, pendingWrites);
    try {
      const result = await retrying(async () => kind.stop?.(task, context), {
        signals: [run.signal],
        when: (error) => !run.forced.aborted && (isTransient(error) || isConflict(error)),
        report: (message) => context.report(message),
      });
      if (result) recordStopResult(run, active, result);
    } catch (error) {
      run.signal.throwIfAborted();
      run.warn(`task ${task.name} could not clean up after it was stopped: ${messageOf(error)}`);
      // Another attempt could run beside what is left of this one.
      active.step.permanent = true;
    } finally {
      ended.abort();
    }
  }
  await run.cluster.writesEnded(run.signal);
}

function recordStopResult(run: RunContext, active: ActiveTask, { note, permanent }: StopResult): void {
  const { stopping } = active.status;
  const { stop } = run.status;
  if (note && stopping && !active.step.permanent) {
    const addition = `. ${run.safeMessage(note)}`;
    // The run's message is a copy of the first failure's. If it is about anything else, the note becomes a warning.
    const copies = [run.status, ...active.frame.calls].flatMap((plan) =>
      plan.stop?.step === active.stepPath ? plan.stop : [],
    );
    for (const copy of copies) copy.message += addition;
    if (stop && !copies.includes(stop)) run.warn(note);
    stopping.message += addition;
  }
  if (permanent) active.step.permanent = true;
}
