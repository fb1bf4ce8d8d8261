// Finds what an Instance owns, for its removal and for the report of what is left.
import type { Cluster } from '../kube/cluster.ts';
import { entriesOf, isJob } from '../objects/inventory.ts';
import { isKept, ownedSelector, owns } from '../objects/owner.ts';
import { ifServed } from '../objects/remove.ts';
import type { Instance } from '../values/kplan-objects.ts';
import { groupKind, keyOf, type KubeObject, type ObjectRef, refOf } from '../values/kube-object.ts';
import { SECRET_ROLES, secretRef } from './own-secrets.ts';

type Kind = Omit<ObjectRef, 'name'>;

function isClaim(object: Kind | KubeObject): boolean {
  return groupKind(object) === 'PersistentVolumeClaim';
}

/** What an uninstall without --purge leaves. The generated values may open data that carries no label of ours. */
export function outlives(instance: Instance, object: KubeObject): boolean {
  return isKept(object) || keyOf(refOf(object)) === keyOf(secretRef(instance.metadata, 'generated'));
}

/** The kinds to look in: those of the inventory, the claims that StatefulSets make, and our own Secrets. */
function kindsOf({ metadata, status }: Instance): Kind[] {
  const groups = status?.inventory ?? [];
  const withClaims = [
    metadata.namespace,
    ...groups.filter(({ kind }) => kind === 'StatefulSet').map(({ namespace }) => namespace),
  ];
  const kinds: Kind[] = [
    ...groups.map(({ apiVersion, kind, namespace }) => ({ apiVersion, kind, namespace })),
    ...withClaims.map((namespace) => ({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace })),
    { apiVersion: 'v1', kind: 'Secret', namespace: metadata.namespace },
  ];
  return [...new Map(kinds.map((kind) => [keyOf({ ...kind, name: '' }), kind])).values()];
}

/**
 * Controllers copy labels to what they make, so apart from Jobs and claims an object counts only if it is on record.
 * `onError` may throw, or pass over a kind that cannot be listed.
 */
export async function ownedObjects(
  cluster: Cluster,
  instance: Instance,
  onError: (error: unknown) => void,
): Promise<KubeObject[]> {
  const { metadata, status } = instance;
  const secrets = SECRET_ROLES.map((role) => secretRef(metadata, role));
  const recorded = new Set([...entriesOf(status?.inventory), ...secrets].map(keyOf));
  const labelSelector = ownedSelector(metadata);
  const lists = kindsOf(instance).map((kind) =>
    ifServed(cluster.list({ ...kind, labelSelector })).catch(onError),
  );
  const objects = (await Promise.all(lists)).flatMap((list) => list ?? []);
  return objects.filter(
    (object) =>
      owns(metadata, object) && (isJob(object) || isClaim(object) || recorded.has(keyOf(refOf(object)))),
  );
}
