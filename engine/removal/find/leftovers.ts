// Finds the objects that an earlier uninstall kept. The inventory was deleted with the Instance, so this uses labels.
import type { InstanceName } from '../../api/instance-name.ts';
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { managersOf } from '../../objects/fields/managed-fields.ts';
import { ownedSelector, owns } from '../../objects/owner.ts';
import { PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import { listIfAllowed, servedKinds } from './every-kind.ts';

/** Controllers copy labels to what they make, but that is deleted with its owner. Only PersistentVolumeClaims stay. */
function wasApplied(object: KubeObject): boolean {
  const { labels, ownerReferences = [] } = object.metadata;
  if (groupKind(object) === 'PersistentVolumeClaim') return true;
  // A chart's objects keep the label that the chart gives them, so their field manager tells instead.
  const isOurs =
    labels?.[Label.managedBy] === 'kplan' ||
    managersOf(object).some(({ manager }) => manager?.startsWith('kplan/'));
  return isOurs && !ownerReferences.some(({ controller }) => controller);
}

/** Looks in all namespaces where that is allowed, and otherwise in the owner's. */
export async function leftoversOf(cluster: Cluster, owner: InstanceName): Promise<KubeObject[]> {
  const labelSelector = `${ownedSelector(owner)},${Label.operator}`;
  const lists = await mapBounded(
    await servedKinds(cluster),
    PARALLEL_REQUESTS,
    async ({ namespaced, ...kind }) => {
      const everywhere = await listIfAllowed(cluster, { ...kind, labelSelector });
      if (everywhere || !namespaced) return everywhere;
      return listIfAllowed(cluster, { ...kind, labelSelector, namespace: owner.namespace });
    },
  );
  // Some kinds are served by two APIs.
  const byUid = new Map(lists.flatMap((list) => list ?? []).map((object) => [object.metadata.uid, object]));
  return [...byUid.values()].filter((object) => owns(owner, object) && wasApplied(object));
}
