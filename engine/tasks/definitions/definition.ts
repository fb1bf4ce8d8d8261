// This module declares what each task kind must say about itself, so that no other code has to test a task's kind.
import type { HelmTask, Task } from '../../../schemas/generated/operator.ts';
import type { Path } from '../../template/data.ts';
import type { Templates } from '../../template/templates.ts';
import type { JsonObject } from '../../util/json.ts';
import type { Field } from './fields.ts';
import type { Right } from './rights.ts';

/**
 * A definition holds all that can be known of a task without running it. It is pure: it cannot reach the cluster.
 * Nearly every member is required, so that a new kind has to answer the question.
 */
export interface TaskDefinition<T extends Task> {
  /** Says how each field of the spec is read. */
  fields: { [Name in keyof T['spec']]-?: Field };
  /** The task may be written with no `spec`. */
  specIsOptional: boolean;
  /** The names that its CEL can read, besides those of the scope. */
  celNames(task: T): readonly string[];
  /** Refuses what the schema and `fields` cannot. Stored packages are checked too, so never tighten this. */
  check(task: T, context: CheckContext): void;

  objects(task: T): TaskObjects | undefined;
  child(task: T): TaskChild | undefined;
  /** The chart that it installs, or whose hooks it runs. Only Helm can tell which objects that yields. */
  chart?(task: T): TaskChart;
  statefulSetChange(task: T): StatefulSetChange | undefined;
  /** The values that it stores in `state`, unrendered. */
  remembers?(task: T): JsonObject;
  /** The field of its spec that names a role, if it has one. */
  roleField?(task: T): string | undefined;
  /** The plans that it may run inside the same run. */
  calls?(task: T): PlanCall[];
  outputs(task: T, pkg: PackageTemplates): TaskOutputs;
  /** The rights that it needs, besides those that follow from `objects`. */
  rights(task: T, possible: PossibleTexts): Right[];
  /** One line for `diff` and `--dry-run` on what it would do, if `objects` does not show that. */
  preview(task: T, render: (template: string | number) => string): string | undefined;

  recovery: Recovery;
  /** It waits for a person, so the step's timeout does not apply. */
  awaitsApproval: boolean;
  /** The task exists to stop a run that must not continue, so the checks before a run ignore the tasks after it. */
  guardsLaterTasks: boolean;
  /** Its log and outputs come from Jobs, which have their own records in the run. */
  runsJobs: boolean;
  /** Its outputs are read from objects for later tasks, so the default output of a run leaves them out. */
  readsForLaterTasks: boolean;
}

/** A kind's `check` uses this to look at the package and to report problems. */
export interface CheckContext {
  /** The path is relative to the task's spec. */
  refuse(path: Path, problem: string): void;
  /** The names that `resources` may list. */
  templateNames: ReadonlySet<string>;
  /** The steps that list the task, with their timeouts in milliseconds. */
  steps: readonly { name: string; timeout: number }[];
}

/** These are the objects that a task applies or deletes. Pruning, drift, previews and rights follow from them. */
export interface TaskObjects {
  action: 'apply' | 'delete';
  templates: string[];
  /** CEL. While it is false, the task removes the objects instead of applying them. */
  when?: string;
  /** The paths whose live value is kept. */
  preserve?: string[];
  /** The spec says `wait: false`. */
  skipsWait?: boolean;
}

/** This is the child Instance that a task writes. The last three members are the fields of its spec, unrendered. */
export interface TaskChild {
  /** The task's name. */
  task: string;
  package: string;
  instanceName?: string;
  parameters?: JsonObject | string;
}

/** This is a chart with its release's name and its values, unrendered. */
export type TaskChart = HelmTask['spec'];

/** This is the part of a StatefulSet that a task changes in place, without applying a template. */
export interface StatefulSetChange {
  /** A template for the StatefulSet's name. */
  name: string;
  part: 'replicas' | 'pods' | 'claimTemplates';
}

/** This is a plan that a task may ask for. */
export interface PlanCall {
  /** Where the task's spec names it. */
  path: Path;
  plan: string;
  /** They are not rendered yet. */
  args?: JsonObject;
}

/** These are the outputs that a task gives. */
export interface TaskOutputs {
  /** The keys of the spec's `outputs` map, or `unknown` if only a run can tell. */
  keys: string[] | 'unknown';
  /** Advice for an author who reads an output that the task does not give. */
  hint?: string;
}

/**
 * This says what happens when a task runs again because a crash lost its status.
 *
 * - `replayable`: it may run again even after later tasks have acted, so its end need not be stored before them.
 *   Such a task has no outputs that depend on the cluster, apart from those of Jobs, which the run records.
 * - `resumes`: it continues from the cluster's state or its checkpoint. Its end is stored before a later task acts.
 * - `repeats`: it would do its work twice, so its end is also stored at once.
 */
export type Recovery = 'replayable' | 'resumes' | 'repeats';

/** This is the part of a package that a definition may look at. */
export interface PackageTemplates {
  files: Record<string, string>;
  templates: Templates;
}

/** Gives each value that a template can have, leaving out those that only a run can know. */
export type PossibleTexts = (template: string) => string[];

/** Use this for a member that does not apply to a kind. */
export const none = (): undefined => undefined;

/** Use this for a member that gives an empty list. */
export const empty = (): never[] => [];

export const noOutputs = (): TaskOutputs => ({ keys: [] });
