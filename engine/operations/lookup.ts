// Finds the Instance, package or run that a command names, and says what is wrong if there is none.
import { assertInstanceName, instanceRef } from '../api/instance-name.ts';
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import { API_VERSION } from '../api/labels.ts';
import { conditionOf } from '../instance/conditions.ts';
import { belongsTo, hasStarted, newestFirst, queueOf } from '../instance/run-queue.ts';
import { withSavedState } from '../instance/saved-state.ts';
import { listRuns } from '../records/runs.ts';
import { readPackageOrCopy } from '../records/package-copies.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isLive, LEASE } from '../kube/lease.ts';
import { NotYetError } from '../kube/retry.ts';
import type { Package } from '../package/package.ts';
import { InputError } from '../util/errors.ts';
import { didYouMean } from '../util/suggest.ts';

/** Names one run of an Instance. */
export interface RunRequest {
  instance: string;
  /** Default: the active run, else the next in the queue, else the latest. */
  run?: string;
}

export async function findInstance(cluster: Cluster, name: string): Promise<Instance | undefined> {
  // An Instance that was created with kubectl may have dots in its name.
  if (!name || !/^[a-z0-9][-.a-z0-9]{0,62}$/.test(name)) assertInstanceName(name);
  const instance = await cluster.get<Instance>(instanceRef({ namespace: cluster.namespace, name }));
  return instance && withSavedState(instance);
}

export async function requireInstance(cluster: Cluster, name: string): Promise<Instance> {
  const { namespace } = cluster;
  const instance = await findInstance(cluster, name);
  if (instance) return instance;
  const others = await cluster.list({ apiVersion: API_VERSION, kind: 'Instance', namespace }).catch(() => []);
  const hint = didYouMean(
    name,
    others.map(({ metadata }) => metadata.name),
  );
  throw new InputError(`there is no Instance ${name} in namespace ${namespace}${hint}`);
}

/** A controller waits for a missing object, but a command reports it as bad input. */
export async function required<T>(read: Promise<T>): Promise<T> {
  try {
    return await read;
  } catch (error) {
    throw error instanceof NotYetError ? new InputError(error.message, { cause: error }) : error;
  }
}

export function requirePackage(cluster: Cluster, operatorVersion: string): Promise<Package> {
  return required(readPackageOrCopy(cluster, cluster.namespace, operatorVersion));
}

/** Lists the Instance's runs, newest first. */
export async function historyOf(cluster: Cluster, instance: Instance): Promise<PlanRun[]> {
  return newestFirst((await listRuns(cluster, instance.metadata)).filter((run) => belongsTo(instance, run)));
}

/** Returns the named run, else the active one, else the next in the queue, else the latest. `history` is newest first. */
export function chooseRun(
  instance: Instance,
  history: PlanRun[],
  name: string | undefined,
): PlanRun | undefined {
  const named = (wanted: string | undefined): PlanRun | undefined =>
    history.find(({ metadata }) => metadata.name === wanted);
  if (name === undefined)
    return named(instance.status?.activeRun) ?? queueOf(instance, history)[0] ?? history.find(didSomething);
  const hint = didYouMean(
    name,
    history.map(({ metadata }) => metadata.name),
  );
  return named(name) ?? fail(`Instance ${instance.metadata.name} has no run ${name}${hint}`);
}

/** A firing that had healed must not hide the run before it, which may have failed. */
function didSomething(run: PlanRun): boolean {
  return hasStarted(run) && run.status?.state !== 'SKIPPED';
}

export async function requireRun(
  cluster: Cluster,
  instance: Instance,
  name: string | undefined,
): Promise<PlanRun> {
  const why = conditionOf(instance.status, 'Ready')?.message;
  return (
    chooseRun(instance, await historyOf(cluster, instance), name) ??
    fail(`Instance ${instance.metadata.name} has no runs yet${why ? `: ${why}` : ''}`)
  );
}

/** Whether a controller or a command holds the Instance's lock. */
export async function hasExecutor(cluster: Cluster, { status }: Instance): Promise<boolean> {
  const lock = status?.claim;
  if (!lock) return false;
  return isLive(cluster, await cluster.get({ ...LEASE, namespace: lock.namespace, name: lock.lease }));
}

function fail(message: string): never {
  throw new InputError(message);
}
