// Finds what an earlier uninstall kept. Its inventory went with the Instance, so only labels tell.
import type { InstanceName } from '../../api/instance-name.ts';
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ownedSelector, owns } from '../../objects/owner.ts';
import { PARALLEL_REQUESTS } from '../../objects/remove.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import { listIfAllowed, servedKinds } from './every-kind.ts';

/** Controllers copy labels to what they make, and that goes with its owner. Only claims outlast theirs. */
function wasApplied(object: KubeObject): boolean {
  const { labels, ownerReferences = [] } = object.metadata;
  if (groupKind(object) === 'PersistentVolumeClaim') return true;
  return labels?.[Label.managedBy] === 'kplan' && !ownerReferences.some(({ controller }) => controller);
}

/** In all namespaces, for the kinds that we may list there. */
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
