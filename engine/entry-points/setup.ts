// Exports what `kplan init` and `kplan uninit` need to add kplan to a cluster and to remove it.
export type { Cluster } from '../kube/cluster.ts';
export { connectCluster } from '../operations/connect-cluster.ts';
export { install, type InstallSettings, objectsToInstall } from '../setup/install.ts';
export { whenHealthy } from '../setup/own-objects.ts';
export { allInstances, assertIdle, removeKplan } from '../setup/remove-kplan.ts';
