// Finds out who else uses an object that a purge would delete.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { API_VERSION, Label } from '../../api/labels.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { Dependencies } from '../../objects/dependencies/dependencies.ts';
import { PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import type { Binding } from '../../executor/admin-bindings.ts';
import { DEFAULT_ACCOUNT } from '../../executor/service-account.ts';
import { isDefinition, objectsOfKind } from './custom-objects.ts';
import { listIfAllowed, servedKinds } from './every-kind.ts';
import { descendantsOf } from './family.ts';

/** These kinds can name a PersistentVolumeClaim, a Secret or a ConfigMap, even while they have no pod. */
const USER_KINDS = [
  ['v1', 'ReplicationController'],
  ['apps/v1', 'ReplicaSet'],
  ['apps/v1', 'Deployment'],
  ['apps/v1', 'StatefulSet'],
  ['apps/v1', 'DaemonSet'],
  ['batch/v1', 'Job'],
  ['batch/v1', 'CronJob'],
  [API_VERSION, 'Instance'],
] as const;

/** What Kubernetes, OpenShift, a service mesh and kplan put into every namespace that they work in. */
const ALWAYS_THERE = new RegExp(
  `^(${[
    `ServiceAccount/(default|builder|deployer|${DEFAULT_ACCOUNT})`,
    'ConfigMap/(kube-root-ca\\.crt|openshift-service-ca\\.crt|istio-ca-root-cert)',
    'Secret/(default|builder|deployer)-(token|dockercfg)-\\w+',
    'RoleBinding/system:.*',
    '(Lease|PlanRun|OperatorVersion)/.*',
  ].join('|')})$`,
);

function isAlwaysThere(object: KubeObject): boolean {
  const { subjects } = object as Binding;
  const servesOurAccount = subjects?.every(
    ({ kind, name }) => kind === 'ServiceAccount' && name === DEFAULT_ACCOUNT,
  );
  return servesOurAccount === true || ALWAYS_THERE.test(`${object.kind}/${object.metadata.name}`);
}

/**
 * Returns all that someone has put into a namespace. It fails if it may not list pods, PersistentVolumeClaims or
 * Instances, and skips any other kind that is forbidden.
 */
export async function contentsOf(cluster: Cluster, namespace: string): Promise<KubeObject[]> {
  const kinds = (await servedKinds(cluster)).filter(({ namespaced }) => namespaced);
  const lists = await mapBounded(kinds, PARALLEL_REQUESTS, ({ apiVersion, kind }) =>
    ['Pod', 'PersistentVolumeClaim', 'Instance.kplan.dev'].includes(groupKind({ apiVersion, kind }))
      ? cluster.list({ apiVersion, kind, namespace })
      : listIfAllowed(cluster, { apiVersion, kind, namespace }),
  );
  return lists.flatMap((list) => list ?? []).filter((object) => !isAlwaysThere(object));
}

async function workloadsIn(cluster: Cluster, namespace: string, mustSeePods: boolean): Promise<KubeObject[]> {
  const pods = { apiVersion: 'v1', kind: 'Pod', namespace };
  const lists = await Promise.all([
    mustSeePods ? cluster.list(pods) : listIfAllowed(cluster, pods),
    ...USER_KINDS.map(([apiVersion, kind]) => listIfAllowed(cluster, { apiVersion, kind, namespace })),
  ]);
  return lists.flatMap((list) => list ?? []);
}

/** The objects that could be using one of `purged`. */
async function possibleUsers(cluster: Cluster, purged: KubeObject[]): Promise<KubeObject[]> {
  const ofKind = (...kinds: string[]): KubeObject[] =>
    purged.filter((each) => kinds.includes(groupKind(each)));
  const withClaims = new Set(ofKind('PersistentVolumeClaim').map(({ metadata }) => metadata.namespace));
  const namespaces = new Set(purged.flatMap(({ metadata }) => metadata.namespace ?? []));
  const hasStorage = ofKind('PersistentVolume', 'StorageClass.storage.k8s.io').length > 0;
  const lists = await Promise.all([
    ...ofKind('Namespace').map(({ metadata }) => contentsOf(cluster, metadata.name)),
    ...purged.filter(isDefinition).map((definition) => objectsOfKind(cluster, definition)),
    ...[...namespaces].map((namespace) => workloadsIn(cluster, namespace, withClaims.has(namespace))),
    hasStorage ? listIfAllowed(cluster, { apiVersion: 'v1', kind: 'PersistentVolumeClaim' }) : [],
  ]);
  return [...new Map(lists.flatMap((list) => list ?? []).map((each) => [each.metadata.uid, each])).values()];
}

/**
 * Returns the other users of each object in `purged`. `ours` is all that is deleted with it. An object that one of
 * those owns does not count as a user, and neither does the pod of a workload that has just been deleted.
 */
export async function otherUsers(
  cluster: Cluster,
  purged: KubeObject[],
  ours: KubeObject[],
): Promise<Map<KubeObject, KubeObject[]>> {
  const found = await possibleUsers(cluster, purged);
  const uids = new Set(found.map(({ metadata }) => metadata.uid));
  const names = new Set(ours.map(({ metadata }) => metadata.labels?.[Label.instance]));
  const isLeaving = ({
    metadata: { deletionTimestamp, labels, ownerReferences = [] },
  }: KubeObject): boolean => {
    const instance = labels?.[Label.instance];
    const controller = ownerReferences.find((reference) => reference.controller);
    const hasLostItsOwner =
      instance !== undefined && names.has(instance) && controller && !uids.has(controller.uid);
    return deletionTimestamp !== undefined || hasLostItsOwner === true;
  };
  const leaving = [...ours, ...found.filter(isLeaving)];
  const going = new Set([...leaving, ...descendantsOf(leaving, found)].map(({ metadata }) => metadata.uid));
  const dependencies = new Dependencies(purged);
  const users = new Map<KubeObject, KubeObject[]>();
  for (const user of found.filter(({ metadata }) => !going.has(metadata.uid))) {
    const operators = dependencies.finalizersOf(user);
    // That an operator could change an object does not show that the object depends on it.
    const used = dependencies.of(user).filter((object) => !operators.includes(object));
    for (const object of new Set(used)) {
      if (!users.get(object)?.push(user)) users.set(object, [user]);
    }
  }
  return users;
}
