// This module declares how a task stores what it must remember after a crash.
import type { JsonObject } from '../util/json.ts';

/** Progress belongs to one execution of a task: a retry or the next forEach item starts with none. */
export interface ProgressStore {
  /** It aborts on a timeout or a cancel, and when the executor stops. */
  signal: AbortSignal;
  /** Returns what the last `checkpoint` of this execution stored. */
  progress(): JsonObject | undefined;
  /** Resolves once `progress` is stored in the run's status. It is not masked, so keep secrets out. */
  checkpoint(progress: JsonObject): Promise<void>;
  /** Like `checkpoint`, but it is stored only with the next write. It also works while the task is stopping. */
  setProgress(progress: JsonObject): void;
}
