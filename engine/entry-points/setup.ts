// What `kplan init` and `kplan uninit` need to add kplan to a cluster and to remove it.
export { CONTROLLER_NAMESPACE } from '../executor/controller-presence.ts';
export type { Cluster } from '../kube/cluster.ts';
export { connectCluster } from '../operations/connect-cluster.ts';
export { controllerManifests, foundations } from '../setup/manifests.ts';
export { policies } from '../setup/policy.ts';
export { type Features, featuresOf, putInPlace, whenHealthy } from '../setup/put-in-place.ts';
export { allInstances, assertIdle, removeKplan } from '../setup/remove-kplan.ts';
export { upgradeStored } from '../setup/upgrade-stored.ts';
