// Tells whether the deletion of an Instance is meant to leave its objects.
import { derivedName } from '../api/derived-name.ts';
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import type { KubeObject, ObjectRef } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden } from '../kube/errors.ts';
import { LEASE } from '../kube/lease.ts';
import { ownerLabels, ownerOf, ownerReference } from '../objects/owner.ts';
import { ifServed } from '../objects/removing/remove.ts';
import { listRuns } from '../records/runs.ts';

export const INSTANCE_DEFINITION = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  name: 'instances.kplan.dev',
};

/** kplan gives each run that it creates an owner reference, unless the Instance is already being deleted. */
function hasLostItsOwner({ metadata, spec, status }: PlanRun, { metadata: { uid } }: Instance): boolean {
  const wasOwned =
    metadata.labels?.[Label.cause] && spec.plan !== 'cleanup' && status?.inputs?.instanceUid === uid;
  return Boolean(wasOwned) && !metadata.ownerReferences?.some((reference) => reference.uid === uid);
}

function markerRef({ metadata: { name, namespace, uid = '' } }: Instance): ObjectRef {
  return { ...LEASE, namespace, name: derivedName(`${name}-kplan-owned`, [uid]) };
}

/**
 * Creates an empty Lease that the Instance owns, and that loses its owner reference in an orphaning deletion. Runs show
 * that too, but an Instance has none after a restore, or once its history is deleted.
 */
export async function createMarker(cluster: Cluster, instance: Instance): Promise<void> {
  const { name, namespace } = markerRef(instance);
  const owner = ownerOf(instance, { name: instance.status?.target?.operator ?? '', plans: {} });
  const metadata = {
    name,
    namespace,
    labels: ownerLabels(owner, namespace),
    ownerReferences: [ownerReference(owner)],
  };
  await cluster.apply({ ...LEASE, metadata }, { fieldManager: owner.fieldManager });
}

export async function createMarkerIfMissing(cluster: Cluster, instance: Instance): Promise<void> {
  if (!(await cluster.get(markerRef(instance)))) await createMarker(cluster, instance);
}

function ifAllowed(read: Promise<KubeObject | undefined>): Promise<KubeObject | undefined> {
  return read.catch((error: unknown) => (isForbidden(error) ? undefined : Promise.reject(error)));
}

/**
 * Returns why the objects must stay, or undefined for an ordinary deletion. `--cascade=orphan` adds a finalizer, but
 * the garbage collector removes that within moments. The lasting sign is that the runs have lost their owner
 * references.
 */
export async function reasonToOrphan(cluster: Cluster, instance: Instance): Promise<string | undefined> {
  const { deletionTimestamp, finalizers = [] } = instance.metadata;
  if (!deletionTimestamp) return undefined;
  const [runs = [], marker, definition] = await Promise.all([
    // When kplan's CRDs are deleted, that of the runs may be gone first.
    ifServed(listRuns(cluster, instance.metadata)),
    ifAllowed(cluster.get(markerRef(instance))),
    ifAllowed(cluster.get(INSTANCE_DEFINITION)),
  ]);
  const wasOrphaned =
    runs.some((run) => hasLostItsOwner(run, instance)) ||
    (marker && !marker.metadata.ownerReferences?.length);
  if (finalizers.includes('orphan') || wasOrphaned) return 'it was deleted with --cascade=orphan';
  return definition?.metadata.deletionTimestamp ? "kplan's CRDs are being deleted" : undefined;
}
