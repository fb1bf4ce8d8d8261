// What the client's methods return. These types are public, so this file imports no type that a user may lack.
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import type { KubeObject, ObjectRef } from '../../api/kube-object.ts';
import type { Outcome, RunOptions } from '../../operations/outcome.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import type { ReadOptions } from './requests.ts';

/** What a change would do. It holds no secret value. */
export interface Diff {
  instance: string;
  /** The plans that would run, in order. */
  plans: string[];
  operatorVersion?: { before?: string; after: string };
  /** A secret parameter has no `before` and no `after`. */
  parameters: { name: string; secret?: boolean; before?: Json; after?: Json }[];
  objects: (ObjectRef & {
    action: 'create' | 'change' | 'delete' | 'prune';
    before?: JsonObject;
    after?: JsonObject;
    /** Why the run would fail on this object. */
    refused?: string;
    /** Why the server could not check it. Then `after` is the object as it would be sent. */
    unchecked?: string;
  })[];
  /** What else the plans would do, such as Jobs and restarts. `certain` is false if it depends on earlier tasks. */
  actions: { task: string; description: string; certain: boolean }[];
  /** Why objects that are no longer wanted would stay. */
  staying: string[];
}

/** The OperatorVersion and the Instance of a change, for another tool to apply. They hold no secret value. */
export interface Manifests {
  objects: KubeObject[];
  /** The Secret that the Instance refers to, which the user must create. */
  secret?: { name: string; keys: string[] };
  /** The objects are too large for a client-side `kubectl apply`. */
  needsServerSideApply: boolean;
}

/** A change that has been checked, but not yet written. */
export interface PreparedChange {
  readonly instance: string;
  readonly namespace: string;
  /** The plans that it would run, in order. Without the right to read Secrets, only those already pending. */
  readonly plans: readonly string[];
  /** What the user should know about it, such as a parameter that is dropped. */
  readonly notes: readonly string[];
  /** With `drift`, a change that runs no plan shows how the live objects differ from the spec. */
  diff(options?: ReadOptions & { drift?: boolean }): Promise<Diff>;
  manifests(): Promise<Manifests>;
  /** Writes the change and runs its plans. It rejects if someone else has changed the spec in the meantime. */
  apply(options?: RunOptions): Promise<Outcome>;
}

/** An Instance and one of its runs, as they are now. */
export interface Status {
  instance: Instance;
  /** Absent if the Instance has no runs yet. */
  run?: PlanRun;
  /** Whether a controller or a command is working on the Instance. Absent if the run has ended, or if unknown. */
  hasExecutor?: boolean;
}

/** What `approve` has approved. */
export interface Approval {
  run: PlanRun;
  /** The names of the approved tasks. */
  tasks: string[];
  /** If false, the run continues only after `resume`. */
  hasExecutor: boolean;
}

/** One event of a watch. `synced` says that the events so far add up to the present state. */
export type WatchEvent<T> =
  | { type: 'changed'; object: T }
  | { type: 'deleted'; object: T }
  | { type: 'synced' }
  | { type: 'disconnected'; error: Error };
