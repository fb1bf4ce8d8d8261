// Finds the running controllers by their Leases, so that the CLI knows whether one will execute an Instance's runs.
import type { KubeObject, ObjectMeta } from '../api/kube-object.ts';
import { Annotation, Label } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden } from '../kube/errors.ts';
import { isLive, LEASE, type LeaseOptions } from '../kube/lease.ts';
import { accountUser, DEFAULT_ACCOUNT } from './service-account.ts';

export const CONTROLLER_NAMESPACE = 'kplan-system';

/** The Role, in the controller's namespace, that allows reading its Leases. */
export const LEASE_READER = 'kplan-lease-reader';

/**
 * Reads Leases on behalf of namespace `home`. A user who is refused tries again as that namespace's account:
 * ServiceAccounts may read the controller's Leases, and `edit` allows acting as one. Null if that is refused too.
 */
export async function readLeases<T>(
  cluster: Cluster,
  home: string,
  read: (reader: Cluster) => Promise<T>,
): Promise<T | null> {
  for (const reader of [cluster, cluster.as(accountUser(home, DEFAULT_ACCOUNT))]) {
    try {
      return await read(reader);
    } catch (error) {
      if (!isForbidden(error)) throw error;
    }
  }
  return null;
}

/** Returns the controllers' Leases in `namespace`, read on behalf of `home`, or null if that is forbidden. */
export function leaderLeasesIn(
  cluster: Cluster,
  namespace: string,
  home: string,
): Promise<KubeObject[] | null> {
  const query = { ...LEASE, namespace, labelSelector: Label.controller };
  return readLeases(cluster, home, (reader) => reader.list(query));
}

/**
 * Describes the Lease that a controller's leader holds. It is in the namespace that the controller watches, or in
 * kplan-system if it watches all. So no tenant can pose as the controller of another namespace.
 */
export function leaderLease(
  namespace: string | undefined,
  shard: string | undefined,
): LeaseOptions & { name: string } {
  const name = namespace ? 'kplan-namespace-controller' : 'kplan-controller';
  return {
    name: shard ? `${name}-${shard}` : name,
    namespace: namespace ?? CONTROLLER_NAMESPACE,
    labels: { [Label.controller]: 'true', ...(shard && { [Label.shard]: shard }) },
    annotations: namespace ? { [Annotation.namespace]: namespace } : undefined,
  };
}

/** Returns the Leases of the live controllers that watch a namespace, whatever their shard. */
export async function controllersOf(cluster: Cluster, namespace: string): Promise<KubeObject[]> {
  const places = [...new Set([namespace, CONTROLLER_NAMESPACE])];
  const lists = await Promise.all(places.map((each) => leaderLeasesIn(cluster, each, namespace)));
  const leases = lists.flatMap((list) => list ?? []);
  const serves = ({ metadata }: KubeObject): boolean =>
    (metadata.annotations?.[Annotation.namespace] ?? namespace) === namespace;
  return leases.filter((lease) => isLive(cluster, lease) && serves(lease));
}

/** A controller serves the Instances whose shard label is the same as its Lease's, or absent like it. */
export function controllerFor(controllers: KubeObject[], instance: ObjectMeta): KubeObject | undefined {
  return controllers.find(
    ({ metadata }) => metadata.labels?.[Label.shard] === instance.labels?.[Label.shard],
  );
}
