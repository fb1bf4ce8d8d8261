import { Limits } from '../api/limits.ts';
import { ApiError, isConflict, isTransient } from '../kube/errors.ts';
import { retrying } from '../kube/retry.ts';
import type { Task } from '../package/package.ts';
import { taskCompleted, taskFailed, taskStopped } from '../plan/events.ts';
import type { ActiveTask } from '../plan/pass.ts';
import { kindOf } from '../tasks/kinds.ts';
import { type StopResult, type TaskContext, TaskFailure, type TaskResult } from '../tasks/task.ts';
import { MissingKeyError } from '../template/cel/evaluate.ts';
import { SecretLeakError } from '../template/manifests.ts';
import { abortable } from '../util/abort.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { safeMessage } from './redact.ts';
import { trueScopeAt } from './run-host.ts';
import { type RunEnvironment, taskContext, warn } from './task-context.ts';

/** One execution of a task: its work, then, unless that succeeded, its winding down. */
export class TaskExecution {
  private readonly working = new AbortController();
  private readonly pending = new Set<Promise<unknown>>();

  constructor(
    private readonly task: Task,
    private readonly active: ActiveTask,
    private readonly environment: RunEnvironment,
  ) {}

  interrupt(): void {
    this.working.abort(new Error('the task was stopped'));
  }

  /** Resolves once the task's status is final. Rejects only if the executor lets go of the run. */
  async run(): Promise<void> {
    const { active, environment } = this;
    const result = active.status.stopping ? undefined : await this.work();
    environment.signal.throwIfAborted();
    if (result && !active.status.stopping) {
      taskCompleted(environment.record.status, active, result, environment.cluster.now());
      return;
    }
    environment.wake();
    await Promise.allSettled(this.pending);
    // What comes next must not be overtaken by a write that is still on its way.
    await environment.cluster.writesEnded(environment.signal);
    await this.windDown();
    await environment.cluster.writesEnded(environment.signal);
    taskStopped(active, environment.cluster.now());
  }

  private context(signal: AbortSignal): TaskContext {
    return taskContext({ active: this.active, signal, pending: this.pending }, this.environment);
  }

  private async work(): Promise<TaskResult | undefined> {
    const { signal } = this.working;
    try {
      const context = this.context(signal);
      const { secrets } = this.environment.host;
      const done = context.retrying(async () => {
        // The step's forEach list may have been masked just now.
        await secrets.stored();
        return kindOf(this.task).run(this.task, context);
      });
      const result = this.publishable(await abortable(done, [signal]));
      if (result.outputs) await context.retrying(() => abortable(secrets.stored(), [signal]));
      return result;
    } catch (error) {
      if (!signal.aborted && !this.environment.signal.aborted) this.fail(error);
      return undefined;
    } finally {
      this.interrupt();
    }
  }

  private publishable({ outputs, message }: TaskResult): TaskResult {
    const { redact, secrets } = this.environment.host;
    if (outputs && Buffer.byteLength(JSON.stringify(outputs)) > Limits.outputBytes) {
      throw new TaskFailure(`the outputs are larger than ${Limits.outputBytes} bytes`);
    }
    return {
      outputs: outputs && secrets.conceal(outputs),
      message: message && safeMessage(message, redact),
    };
  }

  private fail(error: unknown): void {
    const { redact } = this.environment.host;
    // Of all that is not the task's own verdict, only an output that was missing may be there in another attempt.
    const details =
      error instanceof TaskFailure ? error.details : { permanent: !(error instanceof MissingKeyError) };
    if (details.log?.length) this.active.status.log = redact(details.log.join('\n')).split('\n');
    taskFailed(
      this.active,
      safeMessage(failureText(error) + this.hintAbout(error), redact),
      details.permanent === true,
    );
    this.environment.record.progressed();
  }

  /** Nothing in the package says that an output is secret, so the refusal has to. */
  private hintAbout(error: unknown): string {
    if (!(error instanceof SecretLeakError)) return '';
    const { host, record } = this.environment;
    const { outputs = {}, item } = trueScopeAt(host, record.status, this.active.frame).secrets;
    const names = Object.entries(outputs).flatMap(([task, keys]) =>
      keys.map((key) => `outputs.${task}.${key}`),
    );
    if (item) names.push('item');
    return names.length > 0 ? `. A secret value was found in ${names.join(', ')}` : '';
  }

  private async windDown(): Promise<void> {
    const { task, environment } = this;
    const kind = kindOf(task);
    if (!kind.stop) return;
    const ended = new AbortController();
    const context = this.context(ended.signal);
    const when = (error: unknown): boolean =>
      !environment.forced.aborted && (isTransient(error) || isConflict(error));
    try {
      const report = (message: string): void => context.report(message);
      const stop = async (): Promise<StopResult | void> => kind.stop?.(task, context);
      this.noteStop((await retrying(stop, { signals: [environment.signal], when, report })) ?? {});
    } catch (error) {
      environment.signal.throwIfAborted();
      warn(`task ${task.name} could not be wound down: ${messageOf(error)}`, environment);
      // Another attempt could run beside what is left of this one.
      this.active.step.permanent = true;
    } finally {
      ended.abort();
    }
  }

  private noteStop({ note, permanent }: StopResult): void {
    const { active, environment } = this;
    const { stopping } = active.status;
    const { stop } = environment.record.status;
    if (note && stopping && !active.step.permanent) {
      const addition = `. ${safeMessage(note, environment.host.redact)}`;
      // The run's own message was taken from the task's when that began to stop, or tells only of a cancel.
      if (stop?.message.endsWith(stopping.message)) stop.message += addition;
      else if (stop) warn(note, environment);
      stopping.message += addition;
    }
    if (permanent) active.step.permanent = true;
  }
}

export function failureText(error: unknown): string {
  const expected = error instanceof TaskFailure || error instanceof InputError || error instanceof ApiError;
  return expected ? error.message : `internal error: ${messageOf(error)}`;
}
