// Keeps garbage collection from deleting objects that must stay when their Instance is deleted.
import type { Instance } from '../api/kplan-objects.ts';
import { type KubeObject, type OwnerReference, refOf } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict, isForbidden, isNotFound } from '../kube/errors.ts';
import { isMarkedToKeep } from '../objects/owner.ts';
import { PARALLEL_REQUESTS } from '../objects/removing/remove.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { readFamily } from './find/family.ts';
import { stayingIn } from './removal-plan.ts';

export { isMarkedToKeep };

export function isSpared({ metadata }: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ kind }) => kind === 'Namespace') === true;
}

/** `edit` may only add or drop references. */
async function editOwners(
  cluster: Cluster,
  object: KubeObject,
  edit: (references: OwnerReference[]) => OwnerReference[],
): Promise<void> {
  const { ownerReferences: before = [], resourceVersion, uid } = object.metadata;
  const ownerReferences = edit(before);
  if (ownerReferences.length === before.length) return;
  try {
    await cluster.patch(refOf(object), { metadata: { ownerReferences, resourceVersion } });
  } catch (error) {
    if (!isConflict(error) && !isNotFound(error)) throw error;
    const latest = await cluster.get(refOf(object));
    if (latest && latest.metadata.uid === uid) await editOwners(cluster, latest, edit);
  }
}

/** Removes the Instance's owner reference from objects that must stay when it is deleted. */
export async function disown(cluster: Cluster, instance: Instance, objects: KubeObject[]): Promise<void> {
  const isOthers = ({ kind, uid }: OwnerReference): boolean =>
    uid !== instance.metadata.uid && kind !== 'Namespace';
  await mapBounded(objects, PARALLEL_REQUESTS, (object) =>
    editOwners(cluster, object, (all) => all.filter(isOthers)),
  );
}

/**
 * Adds the Namespace as a second owner to exactly those objects that are marked to be kept, or needed by such an
 * object. Garbage collection deletes an object only when all its owners are gone. Removing the reference to the
 * Instance would not work: it would count as drift, and the next run would put it back.
 */
export async function spareKept(cluster: Cluster, instance: Instance): Promise<void> {
  const { namespace: name, uid } = instance.metadata;
  const family = await readFamily(cluster, instance, (error) => {
    if (!isForbidden(error)) throw error;
  });
  const staying = stayingIn(family, isMarkedToKeep);
  const wrong = family.objects.filter(
    (object) =>
      object.metadata.ownerReferences?.some((reference) => reference.uid === uid) &&
      isSpared(object) !== staying.has(object),
  );
  const namespace =
    wrong.length > 0 ? await cluster.get({ apiVersion: 'v1', kind: 'Namespace', name }) : undefined;
  if (!namespace) return;
  const second = { apiVersion: 'v1', kind: 'Namespace', name, uid: namespace.metadata.uid ?? '' };
  await mapBounded(wrong, PARALLEL_REQUESTS, (object) =>
    editOwners(cluster, object, (all) => [
      ...all.filter(({ kind }) => kind !== 'Namespace'),
      ...(staying.has(object) ? [second] : []),
    ]),
  );
}
