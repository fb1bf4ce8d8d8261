// Declares what the server tells the pages about one run.
import type { AdviceView, HistoryEntry, InstanceId, RunState, Time } from './views.ts';

/** One output of a task or Job. */
export interface OutputView {
  name: string;
  value: string;
}

/** One box in the picture of a run, and one bar of its timeline. A `plan` is one that a step or a task has called. */
export interface RunNode {
  /** It is unique in the run, and stays the same while the run goes on. */
  id: string;
  type: 'phase' | 'step' | 'task' | 'plan' | 'finalCheck' | 'undo' | 'finally';
  name: string;
  /** A task's kind, such as Apply. */
  kind?: string;
  state: RunState;
  startedAt?: Time;
  finishedAt?: Time;
  /** What it waits for, or why it ended as it did. It is absent if a child says the same. */
  message?: string;
  /** Since when it has been waiting for what the message says. */
  since?: Time;
  /** Such as `item 2 of 3: "b"` and `attempt 2`. */
  notes: string[];
  /** The last lines of the container or command. */
  log: string[];
  outputs: OutputView[];
  /** The UIDs of the Jobs that this task has started. */
  jobs: string[];
  /** How the children are ordered. */
  strategy: 'serial' | 'parallel';
  children: RunNode[];
}

/** One Job of a run. */
export interface JobView {
  uid: string;
  name: string;
  /** Such as `main/migrate`. */
  step: string;
  task: string;
  attempt: number;
  /** It is absent while the Job runs. */
  result?: 'Succeeded' | 'Failed' | 'Stopped' | 'Vanished';
  startedAt: Time;
  finishedAt?: Time;
  exitCode?: number;
  reason?: string;
  outputs: OutputView[];
}

/** Why a run is COMPLETE, from its own record. */
export interface ProofView {
  /** The Jobs that succeeded. */
  jobs: JobView[];
  /** What the run applied, and its final check found healthy. */
  healthy: { kind: string; name: string; namespace?: string; generation?: number }[];
  /** When the final check passed. It is absent if the run applied nothing. */
  checkedAt?: Time;
}

/** Everything on the page of a run, except for the logs of its Jobs. */
export interface RunView extends HistoryEntry, InstanceId {
  /** What it waits for, or why it failed. It is absent for a COMPLETE run, whose `message` is the plan's own. */
  cause?: { message: string; step?: string; since?: Time; log: string[] };
  advice: AdviceView[];
  warnings: string[];
  deadline?: Time;
  /** The trigger that made the run, and what it saw. */
  trigger?: { name: string; saw?: string };
  /** How the phases are ordered. The final check, undo and finally always follow them, one after the other. */
  strategy: 'serial' | 'parallel';
  nodes: RunNode[];
  jobs: JobView[];
  outputs: { task: string; values: OutputView[] }[];
  /** It is present exactly if the run is COMPLETE. */
  proof?: ProofView;
  /** Who works on a run that has not ended: this server, another process, or nobody. It is absent if not known. */
  executor?: 'here' | 'elsewhere' | 'nobody';
  /** The actions that make sense now. It is empty with `--read-only`. */
  actions: ('approve' | 'cancel' | 'resume')[];
}
