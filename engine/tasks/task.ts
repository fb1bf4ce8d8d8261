// This module declares how a task kind runs: what it returns, and how it fails.
import type { Scope } from '../template/scope.ts';
import type { JsonObject } from '../util/json.ts';
import type { TaskContext } from './run-services.ts';

export type { TaskContext };

/**
 * This is the part of a task kind that acts. `run` may be called many times for one execution: after a crash,
 * a change of executor or a temporary error. So it acts on what it observes and on its last checkpoint.
 *
 * It ends by returning or by throwing. A TaskFailure, an InputError or a permanent API error fails the task.
 * Any other API or network error is shown as the reason for waiting, and `run` is called again.
 * It needs no timeout of its own, because the step's deadline aborts `context.signal`.
 */
export interface TaskKind<Task> {
  run(task: Task, context: TaskContext): Promise<TaskResult>;
  /** Cleans up after a failure, a timeout or a cancel. It must be safe to repeat. */
  stop?(task: Task, context: TaskContext): Promise<StopResult | void>;
}

/** This is what a task says once it has been stopped. */
export interface StopResult {
  /** What the user must know of what is left. It is added to the task's last message. */
  note?: string;
  /** The step must not be tried again. */
  permanent?: boolean;
}

/** This is what a task gives when it succeeds. */
export interface TaskResult {
  outputs?: JsonObject;
  /** A short summary, such as `3 pods replaced`. */
  message?: string;
  /** The task has not ended: it asks for a plan, and is called again from its checkpoint once that is COMPLETE. */
  call?: PlanRequest;
}

/** This is a task's request for a plan. If the plan does not complete, the task is stopped and fails. */
export interface PlanRequest {
  /** The task's own name for the request. `run.hasCalled(id)` tells whether it has been met. */
  id: string;
  plan: string;
  /** As in the task's spec, unrendered. */
  args?: JsonObject;
  /** What the arguments are rendered with. Default: the task's scope. */
  scope?: Scope;
}

/** A task throws this when it has failed. */
export class TaskFailure extends Error {
  override name = 'TaskFailure';

  constructor(
    message: string,
    /** `permanent` skips the step's retries; `log` holds the last lines of what failed. */
    readonly details: { permanent?: boolean; log?: string[] } = {},
  ) {
    super(message);
  }
}

/** A message is masked before it is shown, so it may quote an output or an item that holds a secret. */
export function scopeForMessage(scope: Scope): Scope {
  return { ...scope, secrets: { params: scope.secrets.params, args: scope.secrets.args } };
}
