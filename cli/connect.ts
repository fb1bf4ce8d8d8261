import { Cluster } from '../engine/kube/cluster.ts';
import { loadConnection } from '../engine/kube/kubeconfig.ts';
import type { ClusterOptions } from './options.ts';

export async function connect({ kubeconfig, context, namespace }: ClusterOptions): Promise<Cluster> {
  return Cluster.connect(await loadConnection({ kubeconfig, context, namespace }));
}
