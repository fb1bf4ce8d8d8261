// Removes kplan from a cluster, and leaves the applications running. After an interruption it can be run again.
import { customResourceDefinitions } from '../api/crds.ts';
import type { Instance } from '../api/kplan-objects.ts';
import { type KubeObject, nameOf, refOf } from '../api/kube-object.ts';
import { API_VERSION, FINALIZER, Label } from '../api/labels.ts';
import { CONTROLLER_NAMESPACE } from '../executor/controller-presence.ts';
import { contentsOf } from '../removal/find/other-users.ts';
import { ownedObjects } from '../removal/find/owned-objects.ts';
import { disown } from '../removal/spare-kept.ts';
import { withSavedState } from '../instance/saved-state.ts';
import { RBAC } from '../executor/service-account.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError, isConflict } from '../kube/errors.ts';
import { retrying } from '../kube/retry.ts';
import { awaitGone, deleteObjects, ifServed, PARALLEL_REQUESTS } from '../objects/removing/remove.ts';
import { InputError } from '../util/errors.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { MONITORING_API, MONITORING_KINDS } from './monitoring/monitoring.ts';
import { policies } from './policy.ts';
import { type KplanObject, saveObject } from './saved-objects.ts';

type Say = (line: string) => void;

const OURS = `${Label.managedBy}=kplan,!${Label.instance}`;

function nameAndNamespace(object: KubeObject): string {
  const { namespace } = object.metadata;
  return `${nameOf(object)}${namespace ? ` in namespace ${namespace}` : ''}`;
}

async function listAll<T = KubeObject>(cluster: Cluster, kind: KplanObject['kind']): Promise<T[]> {
  return (await ifServed(cluster.list<T>({ apiVersion: API_VERSION, kind }))) ?? [];
}

export function allInstances(cluster: Cluster): Promise<Instance[]> {
  return listAll<Instance>(cluster, 'Instance');
}

/** Throws if removing kplan would interrupt a run or a deletion. */
export function assertIdle(instances: Instance[]): void {
  const busy = instances.flatMap((instance) => {
    if (instance.metadata.deletionTimestamp) return `  ${nameAndNamespace(instance)} is being deleted`;
    return instance.status?.activeRun
      ? `  ${nameAndNamespace(instance)} has the active run ${instance.status.activeRun}`
      : [];
  });
  if (busy.length === 0) return;
  const advice = 'Wait for that to finish, or pass --force to leave it half done.';
  throw new InputError(['work is under way, so nothing was removed:', ...busy, advice].join('\n'));
}

async function remove(cluster: Cluster, objects: KubeObject[], say: Say): Promise<void> {
  await awaitGone(cluster, await deleteObjects(cluster, objects, { forGood: true }), (reason) =>
    say(`waiting for ${reason}`),
  );
  for (const object of objects) say(`${nameAndNamespace(object)} deleted`);
}

/** Lists what `init` made of these kinds. It leaves out the accounts that Instances act as, which stay for a later `init`. */
async function installed(cluster: Cluster, apiVersion: string, kinds: string[]): Promise<KubeObject[]> {
  const lists = await Promise.all(
    kinds.map((kind) => cluster.list({ apiVersion, kind, labelSelector: OURS })),
  );
  const isOurs = ({ kind, metadata: { name } }: KubeObject): boolean =>
    /^kplan-(controller(-.+)?|lease-reader)$/.test(name) ||
    (kind === 'ClusterRole' && /^kplan-(view|edit)$/.test(name));
  return lists.flat().filter(isOurs);
}

/** Removes the owner references first, because the garbage collector may not have seen the newest objects yet. */
async function releaseInstance(cluster: Cluster, { metadata, ...rest }: Instance): Promise<void> {
  const ref = refOf({ ...rest, metadata });
  const release = async (): Promise<void> => {
    const instance = await cluster.get<Instance>(ref);
    if (!instance) return;
    const { deletionTimestamp, finalizers = [] } = instance.metadata;
    if (!deletionTimestamp) await saveObject(cluster, instance);
    const stop = (error: unknown): never => {
      throw error;
    };
    await disown(
      cluster,
      instance,
      await ownedObjects(cluster, withSavedState(instance), stop, { copies: true }),
    );
    let { resourceVersion } = instance.metadata;
    if (finalizers.includes(FINALIZER)) {
      const patch = {
        metadata: { finalizers: finalizers.filter((each) => each !== FINALIZER), resourceVersion },
      };
      ({ resourceVersion } = (await cluster.patch(ref, patch)).metadata);
    }
    if (!deletionTimestamp) await cluster.delete(ref, { resourceVersion, propagation: 'Orphan' });
  };
  await retrying(release, { signals: cluster.signals, when: isConflict });
}

async function releaseInstances(cluster: Cluster, say: Say): Promise<void> {
  const others = [
    ...(await listAll<KplanObject>(cluster, 'OperatorVersion')),
    ...(await listAll<KplanObject>(cluster, 'PlanRun')),
  ];
  // kplan's own runs are only history. One that a user created must not run again when it is applied again.
  const worthSaving = others.filter(
    ({ metadata }) => !metadata.labels?.[Label.cause] && !metadata.deletionTimestamp,
  );
  await mapBounded(worthSaving, PARALLEL_REQUESTS, (object) => saveObject(cluster, object));
  // A GitOps tool may apply an Instance again meanwhile.
  for (let instances; (instances = await allInstances(cluster)).length > 0;) {
    // A parent changes its children, so they are saved one at a time.
    for (const instance of instances) {
      await releaseInstance(cluster, instance);
      say(
        `${nameAndNamespace(instance)} ${instance.metadata.deletionTimestamp ? 'released' : 'saved'}; its objects stay`,
      );
    }
    await awaitGone(cluster, instances, (reason) => say(`waiting for ${reason}`));
  }
}

async function existing(cluster: Cluster, objects: KubeObject[]): Promise<KubeObject[]> {
  const found = await Promise.all(objects.map((object) => ifServed(cluster.get(refOf(object)))));
  return found.filter((object) => object !== undefined);
}

async function removeDefinitions(cluster: Cluster, say: Say): Promise<void> {
  const definitions = customResourceDefinitions();
  const protections = await existing(cluster, policies(definitions));
  for (const { metadata, ...rest } of protections) {
    if (metadata.finalizers)
      await cluster.patch(refOf({ ...rest, metadata }), { metadata: { finalizers: null } });
  }
  await remove(cluster, await existing(cluster, protections), say);
  // The API server takes a moment to stop enforcing a policy.
  await retrying(async () => remove(cluster, await existing(cluster, definitions), say), {
    signals: cluster.signals,
    when: (error) => policies(definitions).some((policy) => isDeniedBy(policy.metadata.name, error)),
  });
}

function isDeniedBy(policy: string, error: unknown): boolean {
  return error instanceof ApiError && error.serverMessage.includes(`ValidatingAdmissionPolicy '${policy}'`);
}

async function removeNamespace(cluster: Cluster, say: Say): Promise<void> {
  const namespace = await cluster.get({ apiVersion: 'v1', kind: 'Namespace', name: CONTROLLER_NAMESPACE });
  if (namespace?.metadata.labels?.[Label.managedBy] !== 'kplan') return;
  const [other] = (await contentsOf(cluster, CONTROLLER_NAMESPACE)).filter(
    ({ metadata }) => !metadata.deletionTimestamp,
  );
  if (other) say(`${nameOf(namespace)} stays, because it holds ${nameOf(other)}`);
  else await remove(cluster, [namespace], say);
}

export async function removeKplan(cluster: Cluster, say: Say): Promise<void> {
  // The alert rules go first, or they would report that the controller has no leader.
  for (const kind of MONITORING_KINDS.toReversed())
    await remove(cluster, (await ifServed(installed(cluster, MONITORING_API, [kind]))) ?? [], say);
  await remove(cluster, await installed(cluster, 'apps/v1', ['Deployment']), say);
  await releaseInstances(cluster, say);
  await removeDefinitions(cluster, say);
  const rest = await Promise.all([
    installed(cluster, 'policy/v1', ['PodDisruptionBudget']),
    installed(cluster, 'v1', ['ServiceAccount']),
    installed(cluster, `${RBAC}/v1`, ['RoleBinding', 'ClusterRoleBinding', 'Role', 'ClusterRole']),
  ]);
  await remove(cluster, rest.flat(), say);
  await removeNamespace(cluster, say);
}
