import type { KubeEvent, Pod, VolumeClaim } from '../health/built-in-kinds.ts';
import { claimNamesOf, isControlledBy, type Evidence } from '../health/evidence.ts';
import { selectorText, type LabelSelector } from '../health/label-selector.ts';
import { isUnscheduled } from '../health/pod-trouble.ts';
import { ApiError } from '../kube/errors.ts';
import type { View } from '../kube/view.ts';
import { groupKind, type KubeObject } from '../values/kube-object.ts';

const WITH_PODS = new Set([
  'DaemonSet.apps',
  'Deployment.apps',
  'Job.batch',
  'PodDisruptionBudget.policy',
  'ReplicaSet.apps',
  'StatefulSet.apps',
]);

export function hasPods(object: KubeObject): boolean {
  return WITH_PODS.has(groupKind(object));
}

/** For reads that only add to a reason: what the server refuses is left out. */
export async function ifReadable<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}

/** The pods that a workload owns, or that a budget selects. */
export async function podsOf(object: KubeObject, view: View): Promise<Pod[]> {
  const selector = (object.spec as { selector?: LabelSelector } | undefined)?.selector;
  if (!selector) return [];
  const query = { namespace: object.metadata.namespace, labelSelector: selectorText(selector) || undefined };
  const pods = await view.list<Pod>({ apiVersion: 'v1', kind: 'Pod', ...query });
  if (object.kind === 'PodDisruptionBudget') return [...pods];
  if (object.kind !== 'Deployment') return pods.filter((pod) => isControlledBy(pod, object));
  if (pods.length === 0) return [];
  const sets = await view.list({ apiVersion: 'apps/v1', kind: 'ReplicaSet', ...query });
  const own = sets.filter((set) => isControlledBy(set, object));
  return pods.filter((pod) => own.some((set) => isControlledBy(pod, set)));
}

/** Adds to an object's pods the Events and claims that may say why they are not ready. */
export async function withCauses(object: KubeObject, pods: Pod[], view: View): Promise<Evidence> {
  const { namespace } = object.metadata;
  const needsClaims = pods.some((pod) => isUnscheduled(pod) && claimNamesOf(pod).length > 0);
  // One query for the namespace, so that everything waiting in it shares one watch.
  const warnings = { apiVersion: 'v1', kind: 'Event', namespace, fieldSelector: 'type=Warning' };
  const [events, claims] = await Promise.all([
    ifReadable(view.list<KubeEvent>(warnings)),
    needsClaims
      ? ifReadable(view.list<VolumeClaim>({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace }))
      : undefined,
  ]);
  return { pods, events, claims };
}

/** All Events about one object, the Normal ones too. */
export function eventsOf({ metadata }: KubeObject, view: View): Promise<KubeEvent[] | undefined> {
  const fieldSelector = `involvedObject.uid=${metadata.uid}`;
  return ifReadable(
    view.list<KubeEvent>({ apiVersion: 'v1', kind: 'Event', namespace: metadata.namespace, fieldSelector }),
  );
}
