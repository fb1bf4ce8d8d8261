// Defines what a reconcile needs from the process that it runs in.
import type { InstanceName } from '../api/instance-name.ts';
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import type { InstanceEvent } from '../instance/events.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { ExecutorLease } from '../kube/lease.ts';
import type { Package } from '../package/package.ts';

/** Receives the changes of one Instance and of its runs. */
export interface InstanceListener {
  /** `instance` is undefined once the Instance is gone. */
  instance(instance: Instance | undefined): void;
  run(run: PlanRun, deleted: boolean): void;
  /** Asks for an event to be stored while a run is active. At other times it is ignored. */
  event?(event: InstanceEvent): void;
}

/** Reconciles a child Instance until it is idle. `recheck` means that a Secret or ConfigMap may have changed. */
export type ChildRunner = (
  child: InstanceName,
  signal: AbortSignal,
  options?: { recheck?: boolean },
) => Promise<void>;

/** A process that executes plans: the CLI or the controller. This is all that differs between them. */
export interface Executor {
  /** Acts as the executor itself, for Instances, PlanRuns, OperatorVersions and Leases. */
  cluster: Cluster;
  lease: ExecutorLease;
  clusterDomain: string;
  /** Returns the client for all that the package reads and writes. Throws NotYetError if the account is missing. */
  actAs(instance: Instance): Promise<Cluster>;
  /** Throws NotYetError if the OperatorVersion is missing, and InputError if it is broken. */
  packageOf(namespace: string, operatorVersion: string): Promise<Package>;
  /** The runs that name the Instance. They may come from a cache that is out of date. */
  runsOf(instance: InstanceName): Promise<PlanRun[]>;
  /** Returns a run that this process created a moment ago, which saves reading it back. It does so only once. */
  takeNewRun?(name: string): Promise<PlanRun | undefined>;
  /** Sends the Instance and its runs to the listener, now and after each change. Returns a function that stops. */
  watch(instance: InstanceName, listener: InstanceListener): () => void;
  /** A label selector that covers the Instance's objects. A wider one lets Instances share their watches. */
  watchSelector(instance: InstanceName): string;
  /** The controller's does nothing, because each child has a worker of its own. */
  runChild: ChildRunner;
  /** Called after each change of a run that it executes. The status is edited in place afterwards: copy what you keep. */
  onRun(run: PlanRun): void;
  /** Reports something that happened outside any run, such as that an object was pruned. */
  onNote(instance: Instance, note: string): void;
}
