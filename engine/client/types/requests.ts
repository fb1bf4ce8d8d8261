// The arguments of the client's methods. They are public, so this file imports no type that a user may lack.
import type { Parameter } from '../../../schemas/generated/operator.ts';
import type { ChartValuesRequest } from '../../api/charts.ts';
import type { JsonObject } from '../../util/json.ts';

/** Chooses the cluster and the default namespace, as kubectl's flags of the same names do. */
export interface ConnectOptions {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

/** Lets the caller stop a method that only reads. */
export interface ReadOptions {
  signal?: AbortSignal;
}

/** A package that `loadPackage` has read and verified, for use in many requests. */
export interface LoadedPackage {
  /** The operator's name. */
  readonly name: string;
  /** Its `operatorVersion`. */
  readonly version: string;
}

/** Values by name, or a function that makes them from the package's declarations. */
export type Values = JsonObject | ((declarations: Parameter[]) => Promise<JsonObject>);

/** Names one Instance. */
export interface InstanceRequest {
  instance: string;
  /** Default: the client's namespace. */
  namespace?: string;
}

/** Names one run of an Instance. */
export interface RunRequest extends InstanceRequest {
  /** Default: the active run, else the next in the queue, else the latest. */
  run?: string;
}

/** What both an install and an update can set. */
export interface SpecRequest {
  parameters?: Values;
  /** Values for a Helm chart, which are laid over those that it has. */
  chartValues?: ChartValuesRequest;
  /** Generated parameters that get a new value. */
  regenerate?: string[];
  /** Take over objects that exist already and have no owner, or a Helm release. */
  adopt?: boolean;
  /** The ServiceAccount that the controller acts as. */
  serviceAccount?: string;
}

/** Asks for a new Instance. Its name defaults to `<operator>-instance`. */
export interface InstallRequest extends SpecRequest, Partial<InstanceRequest> {
  /** Anything that `kplan install` takes, or a package that is already loaded. */
  package: string | LoadedPackage;
}

/** Asks for new parameters and, with `package`, for an upgrade. */
export interface UpdateRequest extends SpecRequest, InstanceRequest {
  package?: string | LoadedPackage;
  /** Parameters that go back to their defaults. */
  reset?: string[];
}

/** Asks for any change of an Instance's spec. */
export type ChangeRequest =
  | ({ action: 'install' } & InstallRequest)
  | ({ action: 'update' } & UpdateRequest)
  | ({ action: 'rollback' } & InstanceRequest);

/** The options for working out a change. */
export interface PrepareOptions extends ReadOptions {
  /** Default: cluster.local. */
  clusterDomain?: string;
}

/** Asks for a run of a plan. */
export interface TriggerRequest extends InstanceRequest {
  plan: string;
  args?: Values;
}

/** Asks for the waiting tasks of a run to be approved. */
export interface ApproveRequest extends RunRequest {
  /** Approve only the tasks whose status has one of these as its `approval`. Default: all that are waiting. */
  approvals?: string[];
}

/** Asks for a run to stop. */
export interface CancelRequest extends RunRequest {
  /** Also stop an atomic phase or step that has begun. */
  force?: boolean;
}

/** Asks for an Instance to be removed. */
export interface UninstallRequest extends InstanceRequest {
  /** Also delete claims, generated values, CRDs, Namespaces and objects marked to be kept. */
  purge?: boolean;
  /** Purge only what this operator made, if several operators have used the Instance's name. */
  operator?: string;
  /** Continue after a failed cleanup, leave what cannot be deleted, and purge all but what others use. */
  force?: boolean;
}

/** Chooses the objects to list or watch. */
export interface ListRequest {
  /** Default: the client's namespace. */
  namespace?: string;
  /** Look in every namespace. It overrides `namespace`. */
  allNamespaces?: boolean;
  /** A label selector as kubectl takes it, such as `tier=prod,region in (eu,us)`. */
  selector?: string;
  /** Only the Instance of this name, or only its runs. */
  instance?: string;
}
