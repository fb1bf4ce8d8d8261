import type { Cluster } from '../kube/cluster.ts';
import { isNotFound } from '../kube/errors.ts';
import { entriesOf } from '../objects/inventory.ts';
import { ownedSelector, owns } from '../objects/owner.ts';
import { awaitGone, deleteObjects, isInstance } from '../objects/remove.ts';
import { canHeal } from '../objects/retry.ts';
import type { Instance } from '../values/kplan-objects.ts';
import { type KubeObject, nameOf, type ObjectRef, refOf } from '../values/kube-object.ts';
import { API_VERSION, Label } from '../values/labels.ts';
import { removalGoal } from './goals.ts';
import { findInstance, historyOf, requireInstance } from './lookup.ts';
import { markForUninstall } from './mark-for-uninstall.ts';
import { Operation } from './operation.ts';
import type { Ending, Outcome, RunOptions, UninstallOutcome } from './outcome.ts';
import { operatorVersionRef } from './operator-versions.ts';
import { outlives, ownedObjects } from './owned-objects.ts';
import { runAfresh, standInFor, sweepLeases } from './resume.ts';
import { runRef } from './runs.ts';
import { isTerminating, letGo } from './terminating-namespace.ts';

export interface UninstallRequest {
  instance: string;
  /** Also delete claims, generated values, CRDs, Namespaces and objects marked to be kept. */
  purge?: boolean;
  /** Go on after a failed cleanup, and do not wait for what will not go. */
  force?: boolean;
}

/** The Instance, then its children and theirs. */
async function familyOf(cluster: Cluster, instance: Instance): Promise<Instance[]> {
  const children = await Promise.all(
    entriesOf(instance.status?.inventory)
      .filter(isInstance)
      .map((entry) => cluster.get<Instance>(entry)),
  );
  const own = children.filter(
    (child): child is Instance => child !== undefined && owns(instance.metadata, child),
  );
  return [instance, ...(await Promise.all(own.map((child) => familyOf(cluster, child)))).flat()];
}

async function survivorsOf(
  cluster: Cluster,
  family: Instance[],
): Promise<Pick<UninstallOutcome, 'kept' | 'left'> & { keepers: string[] }> {
  const keepers = new Set<string>();
  const survivors = { kept: [] as ObjectRef[], left: [] as ObjectRef[] };
  const passOver = (error: unknown): void => {
    if (!canHeal(error)) throw error;
  };
  for (const member of family) {
    for (const object of await ownedObjects(cluster, member, passOver)) {
      const onPurpose = !object.metadata.deletionTimestamp && outlives(member, object);
      survivors[onPurpose ? 'kept' : 'left'].push(refOf(object));
      if (onPurpose) keepers.add(member.metadata.name);
    }
  }
  return { ...survivors, keepers: [...keepers] };
}

/** What an uninstall of this name has kept in the namespace, as far as it can be found without an inventory. */
async function keptEarlier(cluster: Cluster, name: string): Promise<KubeObject[]> {
  const owner = { name, namespace: cluster.namespace };
  const kinds = ['PersistentVolumeClaim', 'Secret', 'ConfigMap'];
  const query = {
    apiVersion: 'v1',
    namespace: owner.namespace,
    labelSelector: `${ownedSelector(owner)},${Label.operator}`,
  };
  return (await Promise.all(kinds.map((kind) => cluster.list({ ...query, kind }))))
    .flat()
    .filter((object) => owns(owner, object));
}

async function purgeKept(cluster: Cluster, objects: KubeObject[], options: RunOptions): Promise<Ending> {
  const { signal, wait } = options;
  const leaving = await deleteObjects(cluster, objects);
  if (wait === false && leaving.length > 0) return { state: 'started' };
  try {
    await awaitGone(cluster.with({ signal }), leaving, (text) => options.onNote?.(text));
  } catch (error) {
    if (signal?.aborted) return { state: 'unfinished' };
    throw error;
  }
  return { state: 'complete', message: `purged ${objects.map(nameOf).join(', ')}` };
}

/** What --purge would delete that an uninstall otherwise keeps. */
export async function purgeable(cluster: Cluster, name: string): Promise<ObjectRef[]> {
  const instance = await findInstance(cluster, name);
  if (!instance) return (await keptEarlier(cluster, name)).map(refOf);
  return (await survivorsOf(cluster, await familyOf(cluster, instance))).kept;
}

export async function uninstall(
  cluster: Cluster,
  request: UninstallRequest,
  options: RunOptions = {},
): Promise<UninstallOutcome> {
  const note = (text: string): void => options.onNote?.(text);
  const found = await findInstance(cluster, request.instance);
  const earlier = !found && request.purge ? await keptEarlier(cluster, request.instance) : [];
  if (earlier.length > 0)
    return { ...(await purgeKept(cluster, earlier, options)), runs: [], kept: [], left: [] };
  const instance = found ?? (await requireInstance(cluster, request.instance));
  const family = await familyOf(cluster, instance);
  const outcome = await remove(cluster, family, request, options);
  if (outcome.state !== 'complete') return { ...outcome, kept: [], left: [] };
  if (request.purge) await removeUnusedVersions(cluster, family);
  const { keepers, ...survivors } = await survivorsOf(cluster, family);
  const children = keepers.filter((name) => name !== request.instance);
  // Nothing that a child has kept names its parent.
  if (children.length > 0)
    note(`what a child Instance has kept is purged under its own name: ${children.join(', ')}`);
  return { ...outcome, ...survivors };
}

async function remove(
  cluster: Cluster,
  family: Instance[],
  request: UninstallRequest,
  options: RunOptions,
): Promise<Outcome> {
  const [instance] = family;
  const done: Outcome = { state: 'complete', runs: [] };
  if (!instance) return done;
  const { namespace, uid } = instance.metadata;
  if (await isTerminating(cluster, namespace)) {
    for (const member of family)
      await letGo(
        cluster,
        member,
        async () => cluster,
        (text) => options.onNote?.(text),
      );
    return done;
  }
  return new Operation(cluster, namespace, options).within(async (operation) => {
    const annotations = await operation.begin(instance);
    const marked = await markForUninstall(cluster, instance, { ...request, annotations });
    const leaving = marked && ((await cluster.delete(refOf(marked), { uid })) as Instance | undefined);
    if (!leaving) return done;
    for (const member of family) await unstickCleanup(cluster, member, request.force === true, annotations);
    const retried = instance.status?.deleting && !request.force ? instance.status.failedRun : undefined;
    await sweepLeases(cluster);
    return operation.pursue(leaving, removalGoal(uid, retried));
  });
}

/** For an uninstall that is asked for again: a failed cleanup is retried, or with `force` a running one is cancelled. */
async function unstickCleanup(
  cluster: Cluster,
  instance: Instance,
  force: boolean,
  annotations: Record<string, string> | undefined,
): Promise<void> {
  const { deleting, failedRun, activeRun } = instance.status ?? {};
  if (!deleting) return;
  if (force && activeRun) {
    const cancel = cluster.patch(runRef(cluster.namespace, activeRun), { spec: { cancel: 'abandon' } });
    await cancel.catch((error: unknown) => isNotFound(error) || Promise.reject(error));
  }
  if (force || !failedRun) return;
  const history = await historyOf(cluster, instance);
  await runAfresh(cluster, instance, standInFor(failedRun, instance), { history, annotations });
}

function versionsOf({ spec, status }: Instance): string[] {
  return [spec, status?.target, status?.previous, status?.replaced].flatMap(
    (each) => each?.operatorVersion ?? [],
  );
}

async function removeUnusedVersions(cluster: Cluster, family: Instance[]): Promise<void> {
  const { namespace } = cluster;
  const others = await cluster.list<Instance>({ apiVersion: API_VERSION, kind: 'Instance', namespace });
  const used = new Set(others.flatMap(versionsOf));
  for (const name of new Set(family.flatMap(versionsOf))) {
    if (!used.has(name)) await cluster.delete(operatorVersionRef(namespace, name));
  }
}
