// The options and results of the operations. They are public, so this file imports no type that a user may lack.
import type { JobRecord, PlanRun, TaskStatus } from '../api/kplan-objects.ts';
import type { ObjectRef } from '../api/kube-object.ts';

/** Says how an operation ended. */
export interface Ending {
  /** `started` means that `wait` was false. `unfinished` means that the wait ended early, and the work can be resumed. */
  state: 'complete' | 'failed' | 'started' | 'unfinished';
  /** Explains the state, if the status of no run does. */
  message?: string;
  /** The name of the failed run that blocks the rollout. */
  failedRun?: string;
}

/** The options of every method that may start a run. */
export interface RunOptions {
  /** Execute the runs in this process, even if a controller serves the namespace. */
  local?: boolean;
  /** If false, return as soon as the run exists. Default: true. */
  wait?: boolean;
  /** Stops waiting. A run that is executed here is left as it is, to be resumed. */
  signal?: AbortSignal;
  /** Default: cluster.local. */
  clusterDomain?: string;
  /** Is called after each change of a run, including a child Instance's. kplan may change the object later. */
  onRun?(run: PlanRun): void;
  /** Is called with each remark for the user, such as a parameter that is dropped. */
  onNote?(note: string): void;
}

/** The result of a method that may start a run. */
export interface Outcome extends Ending {
  /** The runs that were involved, oldest first. The last one decided the state. */
  runs: PlanRun[];
  /** If nothing was run: the earlier run that the message is about. */
  earlierRun?: PlanRun;
}

/** The result of an uninstall, with what happened to each object. */
export interface UninstallOutcome extends Outcome {
  /** The deleted objects. If the uninstall has not finished, these are the objects that it will delete. */
  deleted: ObjectRef[];
  /** The objects that were kept on purpose. `neededBy` names another kept object that needs this one. */
  kept: (ObjectRef & { neededBy?: string })[];
  /** The objects that should have been deleted, but still exist. */
  left: ObjectRef[];
}

/** One piece of a run's logs. Each Job gives a `source`, its `line`s and a `result`; other tasks give a `task`. */
export type LogEvent =
  | { type: 'source'; job: JobRecord; source: string }
  | { type: 'line'; text: string }
  | { type: 'result'; job: JobRecord }
  | { type: 'task'; step: string; task: TaskStatus };
