import type { Cluster } from '../kube/cluster.ts';
import { entriesOf } from '../objects/inventory.ts';
import { isKept, ownedSelector, owns } from '../objects/owner.ts';
import { awaitGone, deleteObjects, isInstance } from '../objects/remove.ts';
import { canHeal } from '../objects/retry.ts';
import type { Instance } from '../values/kplan-objects.ts';
import { type KubeObject, nameOf, type ObjectRef, refOf } from '../values/kube-object.ts';
import { Annotation, API_VERSION, Label } from '../values/labels.ts';
import { instanceRef } from './executor.ts';
import { removalGoal } from './goals.ts';
import { historyOf, requireInstance } from './lookup.ts';
import { markForUninstall } from './mark-for-uninstall.ts';
import { Operation, type Outcome, type RunOptions } from './operation.ts';
import { operatorVersionRef } from './operator-versions.ts';
import { isGeneratedSecret, ownedObjects } from './owned-objects.ts';
import { runAfresh, standInFor, sweepLeases } from './run-control.ts';
import { isTerminating, letGo } from './terminating-namespace.ts';

export interface UninstallRequest {
  instance: string;
  /** Also delete claims, generated values, CRDs, Namespaces and objects marked to be kept. */
  purge?: boolean;
  /** Go on after a failed cleanup, and do not wait for what will not go. */
  force?: boolean;
}

export interface UninstallOutcome extends Outcome {
  /** Left on purpose. */
  kept: ObjectRef[];
  /** Should have gone, but did not. */
  left: ObjectRef[];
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
): Promise<Pick<UninstallOutcome, 'kept' | 'left'>> {
  const survivors = { kept: [] as ObjectRef[], left: [] as ObjectRef[] };
  const passOver = (error: unknown): void => {
    if (!canHeal(error)) throw error;
  };
  for (const member of family) {
    for (const object of await ownedObjects(cluster, member, passOver)) {
      const onPurpose =
        !object.metadata.deletionTimestamp && (isKept(object) || isGeneratedSecret(member, object));
      survivors[onPurpose ? 'kept' : 'left'].push(refOf(object));
    }
  }
  return survivors;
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

/** What --purge would delete that an uninstall otherwise keeps. */
export async function purgeable(cluster: Cluster, name: string): Promise<ObjectRef[]> {
  const instance = await cluster.get<Instance>(instanceRef({ namespace: cluster.namespace, name }));
  if (!instance) return (await keptEarlier(cluster, name)).map(refOf);
  return (await survivorsOf(cluster, await familyOf(cluster, instance))).kept;
}

export async function uninstall(
  cluster: Cluster,
  request: UninstallRequest,
  options: RunOptions = {},
): Promise<UninstallOutcome> {
  const note = (text: string): void => options.onNote?.(text);
  const found = await cluster.get<Instance>(
    instanceRef({ namespace: cluster.namespace, name: request.instance }),
  );
  const earlier = !found && request.purge ? await keptEarlier(cluster, request.instance) : [];
  if (earlier.length > 0) {
    await awaitGone(cluster.with({ signal: options.signal }), await deleteObjects(cluster, earlier), note);
    const message = `purged ${earlier.map(nameOf).join(', ')}`;
    return { state: 'complete', message, runs: [], kept: [], left: [] };
  }
  const instance = found ?? (await requireInstance(cluster, request.instance));
  const family = await familyOf(cluster, instance);
  const outcome = await remove(cluster, family, request, options);
  if (outcome.state !== 'complete') return { ...outcome, kept: [], left: [] };
  if (request.purge) await removeUnusedVersions(cluster, family);
  return { ...outcome, ...(await survivorsOf(cluster, family)) };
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
    const reservation = await operation.begin(instance);
    const flag = (set: boolean | undefined): string | null => (set ? 'true' : null);
    const annotations = {
      [Annotation.purge]: flag(request.purge),
      [Annotation.force]: flag(request.force),
      ...reservation,
    };
    const marked = await markForUninstall(cluster, instance, annotations);
    const leaving = marked && ((await cluster.delete(refOf(marked), { uid })) as Instance | undefined);
    if (!leaving) return done;
    const retried = leaving.status?.deleting && !request.force ? leaving.status.failedRun : undefined;
    if (retried)
      await runAfresh(cluster, leaving, standInFor(retried, leaving), await historyOf(cluster, leaving));
    await sweepLeases(cluster);
    return operation.pursue(leaving, removalGoal(uid, retried));
  });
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
