// Finds what an Instance owns, for its removal and for the report of what is left.
import type { Instance } from '../../api/kplan-objects.ts';
import { groupKind, keyOf, type KubeObject, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { STORAGE_LABELS } from '../../api/labels.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { entriesOf, isJob } from '../../objects/inventory.ts';
import { ownedSelector, owns } from '../../objects/owner.ts';
import { readInServedVersion } from '../../objects/removing/served-version.ts';
import { SECRET_ROLES, secretRef } from '../../parameters/own-secrets.ts';

/** A kind, and the namespace in which it is listed. */
export type ListedKind = Omit<ObjectRef, 'name'>;

/** Is called for a kind that cannot be listed. It throws to stop, or returns to skip that kind. */
export type ListFailure = (error: unknown, kind: ListedKind, instance: Instance) => void;

/** The kinds to look in: those of the inventory, the claims that StatefulSets make, and our own Secrets. */
function kindsOf({ metadata, status }: Instance): ListedKind[] {
  const groups = status?.inventory ?? [];
  const withClaims = [
    metadata.namespace,
    ...groups.filter(({ kind }) => kind === 'StatefulSet').map(({ namespace }) => namespace),
  ];
  const kinds: ListedKind[] = [
    ...groups.map(({ apiVersion, kind, namespace }) => ({ apiVersion, kind, namespace })),
    ...withClaims.map((namespace) => ({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace })),
    { apiVersion: 'v1', kind: 'Secret', namespace: metadata.namespace },
  ];
  return [...new Map(kinds.map((kind) => [keyOf({ ...kind, name: '' }), kind])).values()];
}

/**
 * Returns the Instance's objects. Controllers copy labels to what they create, so an object counts only if it is in the
 * inventory, or is a Job or a claim. With `copies`, the Secrets that hold its packages and rendered charts count too.
 */
export async function ownedObjects(
  cluster: Cluster,
  instance: Instance,
  onError: ListFailure,
  { copies = false } = {},
): Promise<KubeObject[]> {
  const { metadata, status } = instance;
  const secrets = SECRET_ROLES.map((role) => secretRef(metadata, role));
  const recorded = new Set([...entriesOf(status?.inventory), ...secrets].map(keyOf));
  const labelSelector = [
    ownedSelector(metadata),
    ...(copies ? [] : STORAGE_LABELS.map((label) => `!${label}`)),
  ].join();
  const lists = kindsOf(instance).map((kind) =>
    readInServedVersion(cluster, kind, (served) => cluster.list({ ...served, labelSelector })).catch(
      (error: unknown) => onError(error, kind, instance),
    ),
  );
  const counts = (object: KubeObject): boolean =>
    isJob(object) ||
    groupKind(object) === 'PersistentVolumeClaim' ||
    STORAGE_LABELS.some((label) => object.metadata.labels?.[label] !== undefined) ||
    recorded.has(keyOf(refOf(object)));
  return (await Promise.all(lists))
    .flatMap((list) => list ?? [])
    .filter((object) => owns(metadata, object) && counts(object));
}
