// Reports what an uninstall has deleted, kept and left behind.
import type { Instance } from '../../api/kplan-objects.ts';
import { type KubeObject, nameOf, refOf } from '../../api/kube-object.ts';
import { allObjectsOf } from '../../removal/find/family.ts';
import { ownedObjects } from '../../removal/find/owned-objects.ts';
import { isKeptByUninstall } from '../../removal/removal-plan.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ignoreRetryable } from '../../kube/retry.ts';
import { isInstance, PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { getInServedVersion } from '../../objects/removing/served-version.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import type { UninstallOutcome } from '../outcome.ts';
import { type UninstallPlan } from './uninstall-plan.ts';

/** Says what happened to each object. */
export type Report = Pick<UninstallOutcome, 'deleted' | 'kept' | 'left'>;

/** Lists the Instance, then its children and theirs. */
export function membersOf({ instance, family }: UninstallPlan): Instance[] {
  return [...(instance ? [instance] : []), ...(allObjectsOf(family).filter(isInstance) as Instance[])];
}

/** Lists the objects again, which also finds those that the cleanup plan has created. */
async function remaining(cluster: Cluster, plan: UninstallPlan): Promise<KubeObject[]> {
  const found = plan.instance
    ? await Promise.all(
        membersOf(plan).map((member) => ownedObjects(cluster, member, ignoreRetryable, { copies: true })),
      )
    : await mapBounded(allObjectsOf(plan.family), PARALLEL_REQUESTS, (each) =>
        getInServedVersion(cluster, refOf(each)),
      );
  return found.flatMap((each) => each ?? []);
}

/** `derived` are the objects that operators made from ours. Returns also the objects that were kept. */
export async function reportOn(
  cluster: Cluster,
  plan: UninstallPlan,
  derived: KubeObject[],
): Promise<Report & { keptObjects: KubeObject[] }> {
  const uidOf = ({ metadata }: KubeObject): string | undefined => metadata.uid;
  const before = [...allObjectsOf(plan.family), ...derived];
  const found = await remaining(cluster, plan);
  const foundUids = new Set(found.map(uidOf));
  const goneUids = new Set(before.map(uidOf).filter((uid) => !foundUids.has(uid)));
  // Kubernetes is about to delete these, as it does the claims of a StatefulSet with `whenDeleted: Delete`.
  const followsItsOwner = ({ metadata: { ownerReferences = [] } }: KubeObject): boolean =>
    ownerReferences.length > 0 && ownerReferences.every(({ uid }) => goneUids.has(uid));
  const isOwnNamespace = (object: KubeObject): boolean =>
    nameOf(object) === `Namespace ${cluster.namespace}` && object.metadata.deletionTimestamp !== undefined;
  const after = found.filter((object) => !followsItsOwner(object) && !isOwnNamespace(object));
  const afterUids = new Set(after.map(uidOf));
  const users = new Map([...plan.staying].map(([object, user]) => [uidOf(object), user && nameOf(user)]));
  const purgedUids = new Set(plan.purged.map(uidOf));
  const isKept = (object: KubeObject): boolean =>
    !object.metadata.deletionTimestamp &&
    (users.has(uidOf(object)) || (isKeptByUninstall(object) && !purgedUids.has(uidOf(object))));
  const keptObjects = after.filter(isKept);
  return {
    deleted: before.filter((object) => !afterUids.has(uidOf(object))).map(refOf),
    kept: keptObjects.map((object) => ({ ...refOf(object), neededBy: users.get(uidOf(object)) })),
    left: after.filter((object) => !isKept(object)).map(refOf),
    keptObjects,
  };
}
