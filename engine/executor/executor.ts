import type { InstanceName } from '../api/instance-name.ts';
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { ExecutorLease } from '../kube/lease.ts';
import type { Package } from '../package/package.ts';

export interface InstanceListener {
  /** Undefined once it is gone. */
  instance(instance: Instance | undefined): void;
  run(run: PlanRun, deleted: boolean): void;
}

/** A process that executes plans: the CLI or the controller. They differ in nothing else. */
export interface Executor {
  /** Its own identity, for Instances, PlanRuns, OperatorVersions and Leases. */
  cluster: Cluster;
  lease: ExecutorLease;
  clusterDomain: string;
  /** The identity for all that the package reads and writes. Throws NotYetError if the account is missing. */
  actAs(instance: Instance): Promise<Cluster>;
  /** Throws NotYetError if the OperatorVersion is missing, and InputError if it is broken. */
  packageOf(namespace: string, operatorVersion: string): Promise<Package>;
  /** The runs that name the Instance. They may come from a cache that lags. */
  runsOf(instance: InstanceName): Promise<PlanRun[]>;
  /** Tells of the Instance and its runs, as they are now and as they change. Returns what ends that. */
  watch(instance: InstanceName, listener: InstanceListener): () => void;
  /** A label selector that covers the Instance's objects. A wider one lets Instances share their watches. */
  watchSelector(instance: InstanceName): string;
  /** After each change of a run that it executes. The status is edited in place afterwards: copy what you keep. */
  onRun(run: PlanRun): void;
  /** Something that happened outside any run, such as an object that was pruned. */
  onNote(instance: Instance, note: string): void;
}
