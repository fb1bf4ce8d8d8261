// Finds out the facts about the cluster that templates read as `platform`.
import type { KubeObject } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden } from '../kube/errors.ts';
import { ifServed } from '../objects/removing/remove.ts';
import type { Package } from '../package/package.ts';
import type { Scope } from '../template/scope.ts';

/** What templates know about the cluster. */
export type Platform = Scope['platform'];

export const DEFAULT_CLUSTER_DOMAIN = 'cluster.local';

/** Returns null if reading the Namespace is forbidden. */
export async function readNamespace(cluster: Cluster, name: string): Promise<KubeObject | undefined | null> {
  try {
    return await cluster.get({ apiVersion: 'v1', kind: 'Namespace', name });
  } catch (error) {
    if (isForbidden(error)) return null;
    throw error;
  }
}

async function assignsUids(cluster: Cluster, name: string): Promise<boolean> {
  const namespace = await readNamespace(cluster, name);
  if (namespace !== null)
    return namespace?.metadata.annotations?.['openshift.io/sa.scc.uid-range'] !== undefined;
  return (
    (await ifServed(cluster.resource('security.openshift.io/v1', 'SecurityContextConstraints'))) !== undefined
  );
}

/** Returns undefined, and makes no request, for a package that never reads `platform`. */
export async function platformFor(
  pkg: Package,
  { cluster, clusterDomain }: { cluster: Cluster; clusterDomain: string },
  namespace: string,
): Promise<Platform | undefined> {
  if (!pkg.usesPlatform) return undefined;
  const [kubernetesVersion, assigns] = await Promise.all([
    cluster.version(),
    assignsUids(cluster, namespace),
  ]);
  return { kubernetesVersion, clusterDomain, assignsUids: assigns };
}
