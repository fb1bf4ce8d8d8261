// This module declares what a run and its Instance offer to a task.
import type { RememberTask } from '../../schemas/generated/operator.ts';
import type { JobRecord, Source } from '../api/kplan-objects.ts';
import type { KubeObject, ObjectRef } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { AppliedObjects } from '../objects/still-live/applied-objects.ts';
import type { Inventory, Yielded } from '../objects/inventory.ts';
import type { Package, Task } from '../package/package.ts';
import type { Scope } from '../template/scope.ts';
import type { JsonObject } from '../util/json.ts';
import type { ReleaseRecords } from './helm/record.ts';
import type { TaskTools } from './tools.ts';

/** This is everything that one execution of a task can use. */
export interface TaskContext extends TaskTools {
  run: RunServices;
}

/** These are the services that the run offers to one execution of a task. */
export interface RunServices {
  name: string;
  /** Derived from the run's UID and the task's place, attempt and item, so it survives a crash. */
  executionId: string;
  /** The step's timeout in milliseconds. */
  timeout: number;
  applied: AppliedObjects;
  /** Whether this is a lifecycle run, whose objects count for Ready and are watched for drift. */
  prunable: boolean;
  instance: InstanceServices;
  /**
   * Resolves once the objects are in the stored inventory. Write them, and nothing else, with the client that it
   * returns. `known` has the keys of those that probably exist.
   */
  beforeApply(objects: Yielded[]): Promise<{ cluster: Cluster; known: Set<string> }>;
  /** The Jobs that this execution has started. */
  jobs(): JobRecord[];
  /** Refuses a Job that the status could not hold, before it is created. */
  makeRoomForJob(): void;
  /** Resolves once the record is stored. */
  recordJob(job: Omit<JobRecord, 'execution' | 'step' | 'task' | 'attempt' | 'item'>): Promise<void>;
  /** Adds to the message that the run has once it is COMPLETE. The text is masked. */
  addNotes(text: string): void;
  /** Whether the plan that this execution asked for under this id has completed. See `TaskResult.call`. */
  hasCalled(id: string): boolean;
  /** The tasks that this run has yet to finish, other than this one. */
  upcomingTasks(): Task[];
  /** Use this for a write that must end before `stop` runs. A cancel waits for it, and never aborts it. */
  uninterrupted<T>(action: (cluster: Cluster) => Promise<T>): Promise<T>;
  /** Resolves once someone has approved this execution. */
  approved(): Promise<void>;
  /** Aborts when the user will not wait for anything to stop cleanly. */
  forced: AbortSignal;
}

/** These are the services that need the Instance: its inventory, its Secrets and its children. */
export interface InstanceServices {
  inventory: Inventory;
  state: StateServices;
  releases(cluster: Cluster): ReleaseRecords;
  /** Whether the spec that is being rolled out was written by a rollback. */
  isRollback(): boolean;
  isBeingDeleted(): boolean;
  /** Present in a trigger's run during a rollout, which must not render every template with the new values. */
  render?(template: string, scope: Scope): Yielded[];
  /** Present with `render`. Whether the rollout has begun to apply the template. */
  hasRolloutReached?(template: string): boolean;
  /** Throws if a Remember task would overwrite what a preempting run stored, with a value from before that. */
  assertNotOutdated?(task: RememberTask, changes: JsonObject, state: JsonObject): void;
  /** Throws if an Apply task would overwrite what a preempting run applied, with outputs from before that. */
  assertOutputsCurrent?(yielded: Yielded[]): void;
  /** Present during a rollout. Returns the size that a Scale task is to set, which `sizeIn` renders for any values. */
  sizeFor?(statefulSet: string, scope: Scope, sizeIn: (scope: Scope) => number): Promise<number>;
  /** Whether any plan of the package can yield the object with this run's values. True when in doubt. */
  isWanted(ref: ObjectRef): boolean;
  /** Like `isWanted`, but false when in doubt. */
  isSurelyWanted(ref: ObjectRef): boolean;
  /** Whether the object is in the inventory and will be pruned. */
  isUnwanted(ref: ObjectRef): Promise<boolean>;
  /** Whether any plan of the package can apply the template with this run's values. */
  isTemplateWanted(template: string): boolean;
  /** Whether a run is known to have made the object. The inventory also lists those that were refused. */
  wasMade(ref: ObjectRef): boolean;
  /** Tells the user what was deleted, with one line for each object. Resolves once that is stored. */
  noteRemovals(lines: string[]): Promise<void>;
  /** A label selector that covers the Instance's objects. A wider one lets Instances share their watches. */
  watchSelector: string;
  /** Returns the salt for hashes of Secret data. Only those who may read Secrets can learn it. */
  secretSalt(): Promise<string>;
  /** Notes the other owners' Secrets and ConfigMaps that a workload uses. */
  noteSources(workload: string, sources: Omit<Source, 'users'>[]): Promise<void>;
  /** Records a rollout's object as it was applied, so that drift can be detected. It is stored with the next write. */
  noteApplied(
    object: KubeObject,
    how: { preserve: string[] | undefined; salt?: string; prunable: boolean },
  ): void;
  rollOutChild(child: ChildSpec, context: TaskContext): Promise<void>;
  /** Makes the children roll out the configuration that the run has changed for their pods, and waits for that. */
  rollOutChildConfigs(
    context: Pick<TaskContext, 'cluster' | 'signal' | 'report'> & { applied: AppliedObjects },
  ): Promise<void>;
  cancelChild(name: string, context: TaskContext): Promise<void>;
  /** Runs the cleanup of a deleted child Instance, if no controller will. */
  finishChildDeletion(child: ObjectRef, signal: AbortSignal): Promise<void>;
}

/** These services change the Instance's `state`, and set the role labels that follow from it. */
export interface StateServices {
  /** Resolves once the changes are stored. For an execution that has stored its changes already, it does nothing. */
  remember(execution: string, changesTo: (state: JsonObject) => JsonObject): Promise<void>;
  /** Returns a text that is different once another run has changed the state, as a failover does during a pause. */
  lastChangeByOthers(): string;
  /** Resolves once each pod has the right label. A package without roles costs no request. */
  labelPods(cluster: Cluster): Promise<void>;
  /** Labels new pods in the background, until the client's signal aborts. */
  keepRoles(cluster: Cluster): void;
}

/** This is a child Instance as its task wants it, with the templates rendered. */
export interface ChildSpec {
  name: string;
  /** The name of the Operator task. The inventory records it in place of a template's name. */
  task: string;
  package: Package;
  parameters: JsonObject;
}
