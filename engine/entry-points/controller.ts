// Exports what `kplan controller` needs.
export { runController } from '../controller/controller.ts';
export { loadConnection } from '../kube/config/kubeconfig.ts';
export { DEFAULT_CLUSTER_DOMAIN } from '../parameters/platform.ts';
export { DEFAULT_PORT } from '../setup/manifests.ts';
