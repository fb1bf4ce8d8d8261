// This module declares a parsed package, and exports the types of its files.
import type * as Written from '../../schemas/generated/operator.ts';
import type { Parameter, Rule } from '../../schemas/generated/params.ts';
import type { Variables } from '../template/cel/variables.ts';
import type { Templates } from '../template/templates.ts';

export type * from '../../schemas/generated/operator.ts';
export type { Parameter, Rule };

/** A task that is written in a step belongs to the plan `plan`. Other plans may have a task of the same name. */
export type Task = Written.Task & { plan?: string };

/** A step lists tasks by name. If it calls a plan, it lists none. */
export interface Step extends Omit<Written.Step, 'kind' | 'spec' | 'undo'> {
  tasks: string[];
  undo?: Step[];
}

/** A phase is a group of steps. */
export interface Phase extends Omit<Written.Phase, 'steps'> {
  steps: Step[];
}

/** A plan that lists its steps directly has one phase, `main`. */
export interface Plan extends Omit<Written.Plan, 'steps' | 'phases' | 'finally'> {
  phases: Phase[];
  finally?: Step[];
  /** kplan added this cleanup plan for charts that name no delete hook. It runs only if the values name one. */
  onDemand?: boolean;
}

/** This is operator.yaml with its short forms written out. */
export interface OperatorFile extends Omit<Written.OperatorFile, 'tasks' | 'plans'> {
  /** The tasks of all plans. To find one by its name, use `tasksOfPlan`. */
  tasks: Task[];
  plans: Record<string, Plan>;
}

/** This is what an OperatorVersion stores: text by path. Child packages are embedded; tests and READMEs are left out. */
export type PackageFiles = Record<string, string>;

/** A package is the parsed and checked form of its files. */
export interface Package {
  files: PackageFiles;
  /** SHA-256 of the files, in hex. */
  digest: string;
  operator: OperatorFile;
  parameters: Parameter[];
  rules: Rule[];
  templates: Templates;
  variables: Variables;
  /** The child packages, by the `package` field of the task that names them. */
  children: ReadonlyMap<string, Package>;
  /** Whether anything reads `platform`, which costs requests to find out. */
  usesPlatform: boolean;
}
