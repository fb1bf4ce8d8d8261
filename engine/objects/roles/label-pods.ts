// This module gives the pods of an Instance's StatefulSets the role labels that follow from its state.
import { refOf } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import type { Pod, StatefulSet } from '../../health/built-in-kinds.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isConflict, isNotFound } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import type { Package } from '../../package/package.ts';
import type { Scope } from '../../template/scope.ts';
import { podsOf } from '../observing/gather-evidence.ts';
import { type Owner, ownedSelector, owns } from '../owner.ts';
import { labelChanges, type PodRole, roleOf, statefulSetOf } from './role-rules.ts';

/** This is all that decides which role each pod has. */
export interface RoleSource {
  pkg: Package;
  scope: Scope;
  owner: Owner;
  /** A label selector that covers the Instance's objects, so that many Instances can share their watches. */
  within?: string;
  /** Also list the pods that a StatefulSet has yet to create. They have no UID. */
  withMissing?: boolean;
}

/** Returns the pods that the package's `roles` cover, with the role that each should have. */
export async function podRoles(
  { pkg, scope, owner, within, withMissing }: RoleSource,
  view: View,
): Promise<PodRole[]> {
  const { namespace } = owner;
  const podsView: View = {
    get: (ref, selector) => view.get(ref, selector),
    list: (query) => view.list({ ...query, labelSelector: within ?? query.labelSelector }),
    resource: (apiVersion, kind) => view.resource(apiVersion, kind),
    now: () => view.now(),
  };
  const byName = new Map<string, PodRole>();
  for (const rule of pkg.operator.roles ?? []) {
    const name = statefulSetOf(rule, pkg, scope);
    if (!name) continue;
    const ref = { apiVersion: 'apps/v1', kind: 'StatefulSet', namespace, name };
    const set = await view.get<StatefulSet>(ref, within ?? ownedSelector(owner));
    if (!set || !owns(owner, set)) continue;
    const pods = await podsOf(set, podsView);
    for (const pod of withMissing ? [...pods, ...missingPods(set, pods)] : pods) {
      // If several rules cover a pod, the first that gives a role decides.
      const role = byName.get(pod.metadata.name)?.role ?? roleOf(rule, pod, scope);
      byName.set(pod.metadata.name, { pod, role });
    }
  }
  return [...byName.values()];
}

/** Returns the changes to make next, also for pods that keep a label from a rule which no longer covers them. */
export async function dueLabelChanges(source: RoleSource, view: View): Promise<PodRole[]> {
  const covered = await podRoles(source, view);
  return labelChanges([...covered, ...(await formerRoles(source, covered, view))]);
}

async function formerRoles(
  { owner, within }: RoleSource,
  covered: PodRole[],
  view: View,
): Promise<PodRole[]> {
  const { namespace } = owner;
  const labelSelector = within ?? ownedSelector(owner);
  const names = new Set(covered.map(({ pod }) => pod.metadata.name));
  const former: PodRole[] = [];
  for (const pod of await view.list<Pod>({ apiVersion: 'v1', kind: 'Pod', namespace, labelSelector })) {
    const { name, labels, ownerReferences = [] } = pod.metadata;
    const setName = ownerReferences.find(({ kind }) => kind === 'StatefulSet')?.name;
    if (labels?.[Label.role] === undefined || names.has(name) || !setName || !owns(owner, pod)) continue;
    const ref = { apiVersion: 'apps/v1', kind: 'StatefulSet', namespace, name: setName };
    const set = await view.get<StatefulSet>(ref, labelSelector);
    // A label from the pod's template is the package's own.
    if (set && podTemplateOf(set)?.metadata?.labels?.[Label.role] === undefined)
      former.push({ pod, role: undefined });
  }
  return former;
}

function missingPods({ metadata, spec }: StatefulSet, pods: Pod[]): Pod[] {
  const present = new Set(pods.map((pod) => pod.metadata.name));
  const first = spec.ordinals?.start ?? 0;
  const names = Array.from({ length: spec.replicas ?? 1 }, (_, index) => `${metadata.name}-${first + index}`);
  return names
    .filter((name) => !present.has(name))
    .map(
      (name) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace: metadata.namespace } }) as Pod,
    );
}

/**
 * Resolves once every label is right, and writes nothing if they already are. `view` serves only for that first look,
 * because a cache may not show yet that a pod has a label which it must lose.
 */
export async function labelPods(source: RoleSource & { cluster: Cluster; view?: View }): Promise<void> {
  const { cluster, view, owner } = source;
  if (view && (await dueLabelChanges(source, view)).length === 0) return;
  for (;;) {
    const changes = await dueLabelChanges({ ...source, within: undefined }, cluster);
    if (changes.length === 0) return;
    const results = await Promise.allSettled(
      changes.map(({ pod, role }) => setRole(pod, role, cluster, owner)),
    );
    for (const result of results) {
      if (result.status === 'rejected' && !isConflict(result.reason) && !isNotFound(result.reason))
        throw result.reason;
    }
  }
}

/** The resourceVersion keeps the label from a later pod of the same name, and from undoing a newer label. */
function setRole(pod: Pod, role: string | undefined, cluster: Cluster, owner: Owner): Promise<unknown> {
  const metadata = { resourceVersion: pod.metadata.resourceVersion, labels: { [Label.role]: role ?? null } };
  const ref = refOf({ ...pod, apiVersion: 'v1', kind: 'Pod' });
  return cluster.patch(ref, { metadata }, { fieldManager: owner.fieldManager });
}
