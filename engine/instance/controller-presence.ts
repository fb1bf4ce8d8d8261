// How a CLI learns that a controller will execute an Instance's runs.
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden } from '../kube/errors.ts';
import { isLive, LEASE, type LeaseOptions } from '../kube/lease.ts';
import type { KubeObject, ObjectMeta } from '../values/kube-object.ts';
import { Annotation, Label } from '../values/labels.ts';

export const CONTROLLER_NAMESPACE = 'kplan-system';

async function listIfAllowed(cluster: Cluster, namespace: string): Promise<KubeObject[]> {
  try {
    return await cluster.list({ ...LEASE, namespace, labelSelector: Label.controller });
  } catch (error) {
    if (isForbidden(error)) return [];
    throw error;
  }
}

/**
 * The Lease that a controller's replicas contend for. It lies in the namespace that it serves, or for all
 * namespaces in kplan-system, so that no tenant can speak for another's namespace.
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

/** The Leases of the live controllers that serve a namespace, whatever their shard. */
export async function controllersOf(cluster: Cluster, namespace: string): Promise<KubeObject[]> {
  const places = [...new Set([namespace, CONTROLLER_NAMESPACE])];
  const leases = (await Promise.all(places.map((each) => listIfAllowed(cluster, each)))).flat();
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
