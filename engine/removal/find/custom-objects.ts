// Lists the objects of the kinds that an Instance's CRDs define.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isRetryable } from '../../kube/retry.ts';
import { ifServed } from '../../objects/removing/remove.ts';
import { allObjectsOf, descendantsOf, type Family } from './family.ts';
import type { Staying } from '../removal-plan.ts';

interface DefinitionSpec {
  group: string;
  names: { kind: string };
  versions: { name: string; served: boolean; storage: boolean }[];
}

export function isDefinition(object: KubeObject): boolean {
  return groupKind(object) === 'CustomResourceDefinition.apiextensions.k8s.io';
}

/** Lists them in all namespaces. It asks for the stored version, which needs no conversion webhook. */
export async function objectsOfKind(cluster: Cluster, definition: KubeObject): Promise<KubeObject[]> {
  const { group, names, versions } = definition.spec as DefinitionSpec;
  const served = versions.filter((version) => version.served);
  const version = served.find(({ storage }) => storage) ?? served[0];
  const query = { apiVersion: `${group}/${version?.name}`, kind: names.kind };
  return (version && (await ifServed(cluster.list(query)))) ?? [];
}

/**
 * Returns the custom objects that operators made from objects that are being deleted. Garbage collection would delete
 * them only after their operator is gone.
 */
export async function derivedObjects(
  cluster: Cluster,
  family: Family,
  staying: Staying,
): Promise<KubeObject[]> {
  const lists = allObjectsOf(family)
    .filter(isDefinition)
    .map((definition) =>
      objectsOfKind(cluster, definition).catch((error: unknown) =>
        isRetryable(error) ? [] : Promise.reject(error),
      ),
    );
  const custom = (await Promise.all(lists)).flat();
  const leaving = family.objects.filter((object) => !staying.has(object));
  const own = new Set(allObjectsOf(family).map(({ metadata }) => metadata.uid));
  const live = new Set([...own, ...custom.map(({ metadata }) => metadata.uid)]);
  // An uninstall that was interrupted may have deleted their owners already. They still need their operator.
  const ownerless = custom.filter(
    ({ metadata: { uid, deletionTimestamp, ownerReferences = [] } }) =>
      deletionTimestamp &&
      !own.has(uid) &&
      ownerReferences.length > 0 &&
      !ownerReferences.some((owner) => live.has(owner.uid)),
  );
  const derived = [...ownerless, ...descendantsOf([...leaving, ...ownerless], custom)];
  const going = new Set([
    ...[...leaving, ...derived].map(({ metadata }) => metadata.uid),
    ...ownerless.flatMap(({ metadata }) => metadata.ownerReferences ?? []).map(({ uid }) => uid),
  ]);
  // An object that also has another owner stays, and so do the objects that it owns.
  const shared = derived.filter(
    ({ metadata }) => own.has(metadata.uid) || metadata.ownerReferences?.some(({ uid }) => !going.has(uid)),
  );
  const spared = new Set([...shared, ...descendantsOf(shared, derived)]);
  return derived.filter((object) => !spared.has(object));
}
