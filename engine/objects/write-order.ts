import { groupKind, groupOf, type KubeObject } from '../api/kube-object.ts';
import { podTemplateOf } from '../health/pod-template.ts';

/** Other objects live in these, or are of a kind that these define. */
export function isFoundation(object: KubeObject): boolean {
  return ['Namespace', 'CustomResourceDefinition.apiextensions.k8s.io'].includes(groupKind(object));
}

function tierOf(object: KubeObject): number {
  if (isFoundation(object)) return 0;
  // Who is no administrator may bind only a role that exists.
  if (object.kind.endsWith('RoleBinding')) return 2;
  if (podTemplateOf(object) || groupKind(object) === 'Pod') return 3;
  const group = groupOf(object.apiVersion);
  // These intercept requests, so what serves them goes first.
  if (['admissionregistration.k8s.io', 'apiregistration.k8s.io'].includes(group)) return 4;
  return group.includes('.') && !group.endsWith('.k8s.io') ? 3 : 1;
}

/** Groups objects so that each comes after those that it may need. Within a group, order is free. */
export function inWriteOrder<T extends { object: KubeObject }>(items: T[]): T[][] {
  const tiers: T[][] = [[], [], [], [], []];
  for (const item of items) tiers[tierOf(item.object)]?.push(item);
  return tiers.filter((tier) => tier.length > 0);
}

/**
 * Custom resources go while their operators still run, workloads before the child Instances that they use,
 * and claims once nothing mounts them.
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
