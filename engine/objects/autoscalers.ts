// Finds out whether an autoscaler decides a workload's size.
import type { KubeObject } from '../api/kube-object.ts';
import type { View } from '../kube/view.ts';
import { ifReadable } from './observing/gather-evidence.ts';
import { childOf, holds, managersOf, REPLICAS } from './fields/managed-fields.ts';

/** The field managers of the HorizontalPodAutoscaler's controller and of similar autoscalers. */
const AUTOSCALERS = /^kube-controller-manager$|^keda|autoscaler/i;

export function replicasOf({ spec }: KubeObject): number | undefined {
  const replicas = childOf(spec, 'replicas');
  return typeof replicas === 'number' ? replicas : undefined;
}

/** Whether `scaler` is a HorizontalPodAutoscaler or a KEDA ScaledObject for the workload. */
export function scales(scaler: KubeObject, workload: KubeObject): boolean {
  const target = childOf(scaler.spec, 'scaleTargetRef');
  const { namespace = workload.metadata.namespace } = scaler.metadata;
  return (
    childOf(target, 'name') === workload.metadata.name &&
    (childOf(target, 'kind') ?? 'Deployment') === workload.kind &&
    namespace === workload.metadata.namespace
  );
}

/**
 * Returns the workload's HorizontalPodAutoscalers, which KEDA also creates. Returns undefined if listing is
 * forbidden.
 */
export async function autoscalersOf(workload: KubeObject, view: View): Promise<KubeObject[] | undefined> {
  const { namespace } = workload.metadata;
  const query = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', namespace };
  return (await ifReadable(view.list(query)))?.filter((each) => scales(each, workload));
}

export function wasSizedByAutoscaler(workload: KubeObject): boolean {
  return managersOf(workload).some((each) => AUTOSCALERS.test(each.manager ?? '') && holds(each, REPLICAS));
}

/** Whether an autoscaler controls the live size. An autoscaler leaves a size of zero alone. */
export async function isAutoscaled(live: KubeObject, view: View): Promise<boolean> {
  if (wasSizedByAutoscaler(live)) return true;
  return replicasOf(live) !== 0 && ((await autoscalersOf(live, view)) ?? []).length > 0;
}
