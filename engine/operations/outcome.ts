// The library's types come from here, so it imports nothing that its users may lack.
import type { JobRecord, PlanRun, TaskStatus } from '../api/kplan-objects.ts';
import type { ObjectRef } from '../api/kube-object.ts';

export interface Ending {
  /** `started`: it was not to be waited for. `unfinished`: we stopped waiting, and it can be resumed. */
  state: 'complete' | 'failed' | 'started' | 'unfinished';
  /** What no run says. */
  message?: string;
  /** The run of an owed plan that keeps the rollout from going on. */
  failedRun?: string;
}

export interface RunOptions {
  /** Execute here, even if a controller serves the namespace. */
  local?: boolean;
  /** False: return once the run exists. Default: true. */
  wait?: boolean;
  /** Stops waiting. A run that is executed here is left as it is, to be resumed. */
  signal?: AbortSignal;
  /** Default: cluster.local. */
  clusterDomain?: string;
  /** After each change of a run, also of a child Instance's. The object may be edited afterwards. */
  onRun?(run: PlanRun): void;
  onNote?(note: string): void;
}

export interface Outcome extends Ending {
  /** The runs that it concerned, oldest first. The last one decided it. */
  runs: PlanRun[];
  /** If nothing was run: the earlier run that the message is about. */
  earlierRun?: PlanRun;
}

export interface UninstallOutcome extends Outcome {
  /** If the uninstall has only started or is unfinished: what it is going to delete. */
  deleted: ObjectRef[];
  /** Left on purpose. `neededBy` names the kept object for whose sake it was. */
  kept: (ObjectRef & { neededBy?: string })[];
  /** Should have gone, but did not. */
  left: ObjectRef[];
}

/** One piece of a run's logs. Each Job gives a `source`, its `line`s and a `result`; other tasks give a `task`. */
export type LogEvent =
  | { type: 'source'; job: JobRecord; source: string }
  | { type: 'line'; text: string }
  | { type: 'result'; job: JobRecord }
  | { type: 'task'; step: string; task: TaskStatus };
