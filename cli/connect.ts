import { Cluster } from '../engine/kube/cluster.ts';
import { loadConnection } from '../engine/kube/config/kubeconfig.ts';
import type { ClusterOptions } from './options/options.ts';

export async function connect({ kubeconfig, context, namespace }: ClusterOptions): Promise<Cluster> {
  return Cluster.connect(await loadConnection({ kubeconfig, context, namespace }));
}
