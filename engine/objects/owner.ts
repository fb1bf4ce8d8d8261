// Defines how an object is marked as an Instance's own, and which objects are kept when they are no longer wanted.
import type { Instance } from '../api/kplan-objects.ts';
import { groupKind, type KubeObject, type OwnerReference } from '../api/kube-object.ts';
import { Annotation, API_VERSION, Label } from '../api/labels.ts';

/** The Instance, as the owner of objects. */
export interface Owner {
  name: string;
  namespace: string;
  uid: string;
  /** The UID that the Instance was created with. A restore from a backup changes `uid`, but not this. */
  firstUid: string;
  operator: string;
  /** Each Instance has its own. Under a shared manager, two Instances would silently overwrite each other. */
  fieldManager: string;
  /** False if there is a cleanup plan, because foreground deletion would remove the objects before that plan runs. */
  setsReferences: boolean;
  adopts: boolean;
}

const ALWAYS_KEPT = new Set([
  'PersistentVolumeClaim',
  'Namespace',
  'CustomResourceDefinition.apiextensions.k8s.io',
]);

const RESOURCE_POLICY = 'helm.sh/resource-policy';

/** The annotations that `isMarkedToKeep` reads. */
export const KEEP_ANNOTATIONS: readonly string[] = [Annotation.keep, RESOURCE_POLICY];

export function ownerOf(
  instance: Instance,
  operator: { name: string; plans: Record<string, { onDemand?: boolean }> },
): Owner {
  const { name, namespace, uid = '' } = instance.metadata;
  return {
    name,
    namespace,
    uid,
    firstUid: instance.status?.firstUid ?? uid,
    operator: operator.name,
    fieldManager: `kplan/${namespace}/${name}`.slice(0, 128),
    setsReferences: !operator.plans.cleanup || operator.plans.cleanup.onDemand === true,
    adopts: instance.spec.adopt === true,
  };
}

export function owns(owner: Pick<Owner, 'name' | 'namespace'>, object: KubeObject): boolean {
  const { labels = {}, namespace } = object.metadata;
  return (
    labels[Label.instance] === owner.name &&
    (labels[Label.instanceNamespace] ?? namespace) === owner.namespace
  );
}

/** Names the object's other owner for a message. Returns undefined if it has none. */
export function otherOwnerOf({ metadata }: KubeObject): string | undefined {
  const { labels = {}, ownerReferences: [reference] = [] } = metadata;
  const instance = labels[Label.instance];
  const namespace = labels[Label.instanceNamespace];
  const manager = labels[Label.managedBy];
  if (instance) return `Instance ${instance}${namespace ? ` in namespace ${namespace}` : ''}`;
  if (reference) return `${reference.kind} ${reference.name}`;
  return manager && manager !== 'kplan' ? `${manager} (by its label ${Label.managedBy})` : undefined;
}

/** Whether an object survives pruning, `when: false` and an uninstall without --purge. */
export function isKept(object: KubeObject): boolean {
  return ALWAYS_KEPT.has(groupKind(object)) || isMarkedToKeep(object);
}

/** Whether an annotation, kplan's or Helm's, asks to keep the object. */
export function isMarkedToKeep({ metadata: { annotations } }: KubeObject): boolean {
  const policy = String(annotations?.[RESOURCE_POLICY]);
  return annotations?.[Annotation.keep] === 'true' || policy.trim().toLowerCase() === 'keep';
}

/** The labels of the pods and claims that an object in `namespace` makes. */
export function inheritedLabels(owner: Owner, namespace: string | undefined): Record<string, string> {
  return {
    [Label.instance]: owner.name,
    [Label.operator]: owner.operator,
    ...(namespace === owner.namespace ? {} : { [Label.instanceNamespace]: owner.namespace }),
  };
}

export function ownerLabels(owner: Owner, namespace: string | undefined): Record<string, string> {
  return { ...inheritedLabels(owner, namespace), [Label.managedBy]: 'kplan' };
}

export function ownerReference({ name, uid }: Pick<Owner, 'name' | 'uid'>): OwnerReference {
  return { apiVersion: API_VERSION, kind: 'Instance', name, uid };
}

export function ownedSelector(owner: Pick<Owner, 'name'>): string {
  return `${Label.instance}=${owner.name}`;
}
