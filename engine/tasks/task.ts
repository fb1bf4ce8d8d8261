import type { Pod } from '../health/built-in-kinds.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Owner } from '../objects/owner.ts';
import type { Package } from '../package/package.ts';
import type { Scope } from '../template/scope.ts';
import type { JsonObject } from '../util/json.ts';
import type { UnfinishedCommands } from './commands/marks.ts';
import type { RunServices } from './run-services.ts';

/**
 * One kind of task. `run` may be called any number of times for one execution (after a crash, a
 * hand-over or a rejection that can heal), so it acts on what it observes and on its last checkpoint.
 *
 * It ends by returning, or by throwing: a TaskFailure, an InputError or a permanent rejection fails the
 * task; any other API or network error is shown as the reason for waiting, and `run` is called again.
 * It needs no timeout of its own: the step's deadline aborts `context.signal`.
 */
export interface TaskKind<Task> {
  run(task: Task, context: TaskContext): Promise<TaskResult>;
  /** Winds down what must not be left behind after a failure, timeout or cancel. Safe to repeat. */
  stop?(task: Task, context: TaskContext): Promise<StopResult | void>;
}

export interface StopResult {
  /** What the user must know of what is left. It is added to the task's last message. */
  note?: string;
  /** The step must not be tried again. */
  permanent?: boolean;
}

export interface TaskResult {
  outputs?: JsonObject;
  /** A short summary, such as `3 pods replaced`. */
  message?: string;
}

export interface TaskContext {
  /** Acts as the Instance's account, aborts with `signal`, and writes only while the claim holds. */
  cluster: Cluster;
  signal: AbortSignal;
  /** Render a spec with `package.templates.renderValue(value, scope)`. */
  package: Package;
  scope: Scope;
  owner: Owner;
  /** What the last `checkpoint` of this execution stored. */
  progress(): JsonObject | undefined;
  /** Resolves once `progress` is stored in the run's status. It is not redacted: keep secrets out. */
  checkpoint(progress: JsonObject): Promise<void>;
  /** Like `checkpoint`, but it is stored only with the next write. It works until the task has wound down. */
  setProgress(progress: JsonObject): void;
  unfinishedCommands: UnfinishedCommands;
  /** Says which object the task waits for, and why. Repeating the same text costs nothing. */
  report(message: string): void;
  warn(message: string): void;
  /** Messages, logs and outputs are redacted for the task; it needs this only before it shortens text. */
  redact(text: string): string;
  secrets: {
    /** Masks the values of the pods' Secrets from now on. Returns the reason if some of them cannot be known. */
    learn(pods: Pod[]): Promise<string | undefined>;
    /** Masks these outputs whole, since they come from such a pod. */
    distrust(outputs: JsonObject): void;
  };
  /** Repeats `action`, showing the error meanwhile, while it is rejected in a way that can heal. */
  retrying<T>(action: () => Promise<T>): Promise<T>;
  run: RunServices;
}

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
