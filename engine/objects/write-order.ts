// Decides the order in which objects are applied and deleted.

import { groupKind, groupOf, type KubeObject } from '../api/kube-object.ts';
import { podTemplateOf } from '../health/pods/pod-template.ts';

/** Whether the object is a Namespace or a CRD, which must exist before the objects in it or of its kind. */
export function isFoundation(object: KubeObject): boolean {
  return ['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io'].includes(groupKind(object));
}

/** Admission policies, webhooks and aggregated APIs decide what becomes of other requests. */
export function interceptsRequests({ apiVersion }: KubeObject): boolean {
  return ['admissionregistration.k8s.io', 'apiregistration.k8s.io'].includes(groupOf(apiVersion));
}

function tierOf(object: KubeObject): number {
  if (isFoundation(object)) return 0;
  // An account that is not an administrator may bind only a role that exists.
  if (object.kind.endsWith('RoleBinding')) return 2;
  if (podTemplateOf(object) || groupKind(object) === 'Pod') return 3;
  // These are applied after the workloads that serve them.
  if (interceptsRequests(object)) return 4;
  const group = groupOf(object.apiVersion);
  return group.includes('.') && !group.endsWith('.k8s.io') ? 3 : 1;
}

/** Groups objects so that each comes after those that it may need. Within a group, order is free. */
export function inWriteOrder<T extends { object: KubeObject }>(items: T[]): T[][] {
  const tiers: T[][] = [[], [], [], [], []];
  for (const item of items) tiers[tierOf(item.object)]?.push(item);
  return tiers.filter((tier) => tier.length > 0);
}

/**
 * Custom resources are deleted while their operators still run. Workloads are deleted before the child
 * Instances that they use, and claims once nothing mounts them.
 */
export function inRemovalOrder(objects: KubeObject[]): KubeObject[][] {
  const rank = (object: KubeObject): number => {
    if (groupKind(object) === 'Instance.kplan.dev') return 3;
    const tier = tierOf(object);
    if (tier === 3) return podTemplateOf(object) || object.kind === 'Pod' ? 2 : 1;
    return [5, 4, 4, 2, 0][tier] ?? 4;
  };
  return [0, 1, 2, 3, 4, 5]
    .map((each) => objects.filter((object) => rank(object) === each))
    .filter((tier) => tier.length > 0);
}
