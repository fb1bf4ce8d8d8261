// Declares what the server tells the pages about Instances. No view holds a secret value, and all of it is plain text.
import type { State } from '../../engine/api/kplan-objects.ts';

/** The state of a run, or of a part of it. */
export type RunState = State;

/** A time in RFC 3339, by the API server's clock. */
export type Time = string;

/** Names one Instance. */
export interface InstanceId {
  namespace: string;
  instance: string;
}

/** Names one run. */
export interface RunId extends InstanceId {
  run: string;
}

/** What stays the same while the server runs. */
export interface Session {
  /** The version of kplan. */
  version: string;
  /** The kubeconfig's context. It is absent inside a pod. */
  context?: string;
  /** The context's namespace, or that of `-n`. */
  namespace: string;
  /** The flags with which a command reaches the same cluster. */
  clusterFlags: string[];
  readOnly: boolean;
}

/** The states of an Instance, with those that need attention first. `warning` is ready, but has warnings. */
export const INSTANCE_STATES = [
  'failed',
  'approval',
  'unhealthy',
  'warning',
  'progressing',
  'deleting',
  'suspended',
  'ready',
] as const;

/** How an Instance is doing, in one word. */
export type InstanceState = (typeof INSTANCE_STATES)[number];

/** A run, as a list shows it. */
export interface RunBrief {
  name: string;
  plan: string;
  state: RunState;
  createdAt: Time;
  startedAt?: Time;
  finishedAt?: Time;
}

/** One line of the list of Instances. */
export interface InstanceRow {
  /** `namespace/name` */
  key: string;
  namespace: string;
  name: string;
  operator: string;
  version: string;
  state: InstanceState;
  /** The reason of the Ready condition, as `kplan get` shows it. */
  reason: string;
  /** Why it needs attention, or what it waits for. */
  cause?: string;
  warnings: string[];
  /** What has drifted, if the controller has reported any. */
  drift?: string;
  /** The active run, or else the latest. An Instance does not record the name of a run that has ended, unless it blocks the rollout. */
  lastRun?: Omit<RunBrief, 'name'> & { name?: string };
  /** The last result of a plan that has a schedule. */
  lastScheduled?: { plan: string; at: Time; succeeded: boolean };
  nextScheduled?: { plan: string; at: Time };
  /** The name of the parent Instance, which is in the same namespace. */
  parent?: string;
  createdAt: Time;
}

/** Something to do next. `command` is quoted for a shell. */
export interface AdviceView {
  text: string;
  command?: string;
}

/** One condition of an Instance, in words. */
export interface ConditionView {
  type: string;
  /** A short sentence, such as "Nothing has drifted". */
  title: string;
  tone: 'good' | 'busy' | 'bad' | 'unknown';
  message: string;
  since: Time;
}

/** An object of an Instance, or a pod of a workload. `unknown` means that it cannot be read, and `reason` says why. */
export interface ObjectView {
  key: string;
  kind: string;
  name: string;
  /** It is absent for a cluster-scoped object. */
  namespace?: string;
  health: 'healthy' | 'waiting' | 'unproven' | 'failed' | 'missing' | 'unknown';
  reason: string;
  /** The role labels of a pod, such as `role=primary`. */
  roles: string[];
  /** Short facts, such as `2 restarts` and `on worker-1`. */
  facts: string[];
  pods: ObjectView[];
}

/** A parameter or an argument, for a table and for a form. Values are text, as `-p NAME=TEXT` takes them. */
export interface Field {
  name: string;
  displayName?: string;
  description?: string;
  type: 'string' | 'integer' | 'number' | 'boolean' | 'array' | 'map' | 'quantity' | 'duration';
  required: boolean;
  immutable: boolean;
  /** Its `value` and `default` are never sent. In a form, leave it out unless the user types a new value. */
  secret: boolean;
  generated: boolean;
  /** The only values allowed. */
  choices?: string[];
  /** The other rules in words, such as `at least 1`. The server checks them. */
  rules: string[];
  default?: string;
  /** The value in effect. An argument has none. */
  value?: string;
  /** Where the value in effect comes from. */
  source: 'default' | 'given' | 'generated' | 'reference' | 'unset';
  /** With the source `reference`: for example, `Secret db, key password`. */
  reference?: string;
  /** The plan that a change runs. */
  trigger?: string;
}

/** A plan of the Instance's package. */
export interface PlanView {
  name: string;
  description?: string;
  args: Field[];
}

/** One trigger of an Instance. */
export interface TriggerView {
  name: string;
  plan: string;
  state: 'Active' | 'BackingOff' | 'CannotSee' | 'NotActive';
  message?: string;
  firings: number;
  lastRun?: string;
  endedAt?: Time;
}

/** One schedule of an Instance. */
export interface ScheduleView {
  plan: string;
  cron: string;
  timeZone: string;
  nextRun?: Time;
  lastSuccess?: Time;
  lastFailure?: Time;
  /** Why it will not run as things are. */
  problem?: string;
}

/** A changed version, parameter or argument. A secret one has no values, and an absent value is not set. */
export interface ChangeView {
  what: 'version' | 'parameter' | 'argument';
  name: string;
  secret: boolean;
  before?: string;
  after?: string;
}

/** One run in an Instance's history. */
export interface HistoryEntry extends RunBrief {
  /** For example, `a schedule` or `anna (kplan command)`. */
  askedBy: string;
  changes: ChangeView[];
  /** What it waits for, why it failed, or the plan's message. */
  message?: string;
}

/** One line of a unified diff of YAML. `text` has no leading sign. A `hunk` line is a heading such as `@@ -1,4 +1,5 @@`. */
export interface DiffLine {
  type: 'same' | 'added' | 'removed' | 'hunk';
  text: string;
}

/** What a change would do, or what would put drifted objects back. */
export interface DiffView {
  /** The plans that would run, in order. */
  plans: string[];
  changes: ChangeView[];
  objects: {
    action: 'create' | 'change' | 'delete' | 'prune';
    kind: string;
    name: string;
    namespace?: string;
    lines: DiffLine[];
    /** Why the run would fail on this object. */
    refused?: string;
    /** Why the API server could not check it. */
    unchecked?: string;
  }[];
  /** What else the plans would do, such as Jobs and restarts. */
  actions: { task: string; description: string; certain: boolean }[];
  /** Why objects that are no longer wanted would stay. */
  staying: string[];
}

/** A part of a view that is read separately, and that the user may not be allowed to read. */
export type Part<T> =
  { state: 'loading' } | { state: 'ready'; value: T } | { state: 'unavailable'; message: string };

/** Everything on the page of an Instance. */
export interface InstanceView {
  row: InstanceRow;
  appVersion?: string;
  description?: string;
  conditions: ConditionView[];
  advice: AdviceView[];
  /** What Remember tasks have stored, with each value as JSON. */
  state: { key: string; value: string }[];
  children: InstanceRow[];
  /** Newest first. */
  history: HistoryEntry[];
  parameters: Part<Field[]>;
  plans: Part<PlanView[]>;
  objects: Part<ObjectView[]>;
  triggers: Part<TriggerView[]>;
  schedules: Part<ScheduleView[]>;
  /** Nothing has drifted if it has no objects. The lines go from what is live to what was applied. */
  drift: Part<DiffView>;
  /** Whether a controller serves the Instance. It is absent if that is not known. */
  hasController?: boolean;
  /** It has a rollout or a run that nothing executes. */
  isStalled: boolean;
  /** The actions that make sense now. It is empty with `--read-only`. */
  actions: ('trigger' | 'update' | 'rollback' | 'resume')[];
}
