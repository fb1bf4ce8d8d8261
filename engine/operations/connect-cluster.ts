// Opens the connection that a kubeconfig and kubectl's flags describe.
import { Cluster } from '../kube/cluster.ts';
import { type ConnectionFlags, loadConnection } from '../kube/config/kubeconfig.ts';

export async function connectCluster({ kubeconfig, context, namespace }: ConnectionFlags): Promise<Cluster> {
  return Cluster.connect(await loadConnection({ kubeconfig, context, namespace }));
}
