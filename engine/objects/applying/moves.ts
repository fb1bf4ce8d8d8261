// Moves an object between a parent and a child Instance during an upgrade, so that it keeps its UID and its data.
import { type KubeObject, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { API_VERSION, Label } from '../../api/labels.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { offlineScope } from '../../package/offline-scope.ts';
import type { Package } from '../../package/package.ts';
import { Wanted } from '../../package/prediction/wanted.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { type Owner, owns } from '../owner.ts';
import type { Surroundings } from './write-options.ts';

/**
 * Predicts the objects that a child will want with these values. Returns undefined if the values are invalid,
 * which the child's own run will report.
 */
export function wantedByChild(
  pkg: Package,
  instance: Pick<Owner, 'name' | 'namespace'>,
  params: JsonObject,
): Wanted | undefined {
  try {
    return new Wanted(pkg, offlineScope(pkg, { params, instance, revealSecrets: true }));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Whether the object belongs to a child of the Instance that will be pruned, or whose next spec does not yield it. */
export async function isReleasedByChild(
  cluster: Cluster,
  live: KubeObject,
  owner: Owner,
  surroundings: Surroundings,
): Promise<boolean> {
  const { namespace } = owner;
  const name = live.metadata.labels?.[Label.instance];
  if (name === undefined || !owns({ name, namespace }, live)) return false;
  const ref = { apiVersion: API_VERSION, kind: 'Instance', namespace, name };
  const child = await cluster.get(ref);
  if (!child || !owns(owner, child)) return false;
  if (!(await surroundings.isWanted(ref))) return true;
  const specs = surroundings.children().filter((each) => each.name === name);
  return specs.length > 0 && specs.every(({ wanted }) => wanted?.has(refOf(live)) === false);
}

/** Whether an object that the Instance no longer wants goes to one of its children, and so is not deleted. */
export function movesToChild(
  surroundings: Surroundings,
  { apiVersion, kind, namespace, name }: ObjectRef,
): boolean {
  return surroundings.children().some(({ wanted }) => wanted?.names({ apiVersion, kind, namespace, name }));
}

/** Changes only the object's owner. The new owner's first apply takes over the fields, and adds its owner reference. */
export function handOver(
  cluster: Cluster,
  live: KubeObject,
  from: Owner,
  to: Pick<Owner, 'name' | 'operator'>,
): Promise<KubeObject> {
  const { resourceVersion, ownerReferences = [] } = live.metadata;
  const metadata = {
    resourceVersion,
    labels: { [Label.instance]: to.name, [Label.operator]: to.operator },
    ownerReferences: ownerReferences.filter(({ kind, name }) => kind !== 'Instance' || name !== from.name),
  };
  return cluster.patch(refOf(live), { metadata }, { fieldManager: from.fieldManager });
}
