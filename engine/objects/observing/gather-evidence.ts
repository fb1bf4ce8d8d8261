// Reads the pods, Events and claims that explain an object's health.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import type { KubeEvent, Pod, VolumeClaim } from '../../health/built-in-kinds.ts';
import { claimNamesOf, isControlledBy, type Evidence } from '../../health/evidence.ts';
import { selectorText, type LabelSelector } from '../../health/pods/label-selector.ts';
import { isUnscheduled } from '../../health/pods/pod-trouble.ts';
import { ApiError } from '../../kube/errors.ts';
import type { ListQuery, View } from '../../kube/view.ts';
import { withoutPodSecrets } from '../secrets/pod-secrets.ts';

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

/** Returns undefined if the server refuses the read. Use it for reads that only add detail to a reason. */
export async function ifReadable<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}

/** Returns the pods that a workload owns, or that a PodDisruptionBudget selects. */
export async function podsOf(object: KubeObject, view: View): Promise<Pod[]> {
  const pods = await selectedBy<Pod>(object, { apiVersion: 'v1', kind: 'Pod' }, view);
  if (object.kind === 'PodDisruptionBudget' || pods.length === 0) return [...pods];
  const owners = object.kind === 'Deployment' ? await replicaSetsOf(object, view) : [object];
  return pods.filter((pod) => owners.some((owner) => isControlledBy(pod, owner)));
}

export async function replicaSetsOf(deployment: KubeObject, view: View): Promise<KubeObject[]> {
  const sets = await selectedBy<KubeObject>(deployment, { apiVersion: 'apps/v1', kind: 'ReplicaSet' }, view);
  return sets.filter((set) => isControlledBy(set, deployment));
}

async function selectedBy<T>({ metadata, spec }: KubeObject, query: ListQuery, view: View): Promise<T[]> {
  const selector = (spec as { selector?: LabelSelector } | undefined)?.selector;
  if (!selector) return [];
  return view.list<T>({
    ...query,
    namespace: metadata.namespace,
    labelSelector: selectorText(selector) || undefined,
  });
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
  return withoutPodSecrets({ pods, events, claims }, view);
}

/** Returns all Events about one object, including the Normal ones. */
export function eventsOf({ metadata }: KubeObject, view: View): Promise<KubeEvent[] | undefined> {
  const fieldSelector = `involvedObject.uid=${metadata.uid}`;
  return ifReadable(
    view.list<KubeEvent>({ apiVersion: 'v1', kind: 'Event', namespace: metadata.namespace, fieldSelector }),
  );
}
