// How a CLI learns that a controller will execute an Instance's runs.
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden } from '../kube/errors.ts';
import { isLive, LEASE } from '../kube/lease.ts';
import type { KubeObject, ObjectMeta } from '../values/kube-object.ts';
import { Annotation, Label } from '../values/labels.ts';

export const CONTROLLER_NAMESPACE = 'kplan-system';

async function listIfAllowed(cluster: Cluster, namespace?: string): Promise<KubeObject[] | undefined> {
  try {
    return await cluster.list({ ...LEASE, namespace, labelSelector: Label.controller });
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

/** The Leases of the live controllers that serve a namespace, whatever their shard. */
export async function controllersOf(cluster: Cluster, namespace: string): Promise<KubeObject[]> {
  const leases =
    (await listIfAllowed(cluster)) ??
    (
      await Promise.all([namespace, CONTROLLER_NAMESPACE].map((each) => listIfAllowed(cluster, each)))
    ).flatMap((list) => list ?? []);
  const serves = ({ metadata }: KubeObject): boolean =>
    metadata.annotations?.[Annotation.namespaces]?.split(',').includes(namespace) ?? true;
  return leases.filter((lease) => isLive(cluster, lease) && serves(lease));
}

/** A controller serves the Instances whose shard label is the same as its Lease's, or absent like it. */
export function controllerFor(controllers: KubeObject[], instance: ObjectMeta): KubeObject | undefined {
  return controllers.find(
    ({ metadata }) => metadata.labels?.[Label.shard] === instance.labels?.[Label.shard],
  );
}
