// Finds the names that the shell's completion offers, where the client has no method for them.
import type { ConnectionFlags } from '../kube/config/kubeconfig.ts';
import { connectCluster } from '../operations/connect-cluster.ts';
import { requireInstance, requirePackage } from '../operations/lookup.ts';
import type { Package } from '../package/package.ts';
import { loadPackage } from '../sources/load.ts';
import { shippedOperators } from '../sources/shipped.ts';

/** Returns the parameters and plans of a package, or of an Instance's package. */
export async function declarationsOf(
  source: { package: string } | { instance: string; connection: ConnectionFlags; signal: AbortSignal },
): Promise<Pick<Package, 'parameters' | 'operator'>> {
  if ('package' in source) return loadPackage(source.package);
  const cluster = (await connectCluster(source.connection)).with({ signal: source.signal });
  return requirePackage(cluster, (await requireInstance(cluster, source.instance)).spec.operatorVersion);
}

export async function namespaceNames(connection: ConnectionFlags, signal: AbortSignal): Promise<string[]> {
  const cluster = (await connectCluster(connection)).with({ signal });
  return (await cluster.list({ apiVersion: 'v1', kind: 'Namespace' })).map(({ metadata }) => metadata.name);
}

export async function shippedNames(): Promise<string[]> {
  return [...shippedOperators().keys()];
}
