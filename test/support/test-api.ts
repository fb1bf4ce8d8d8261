import { Api } from '../cluster/api.ts';
import { testKubeconfig } from './kubeconfig.ts';

const clients = new Map<string, Api>();

/** Raw requests as the cluster's administrator. */
export function testApi(kubeconfig = testKubeconfig()) {
  const api = clients.get(kubeconfig) ?? new Api(kubeconfig);
  clients.set(kubeconfig, api);
  return api;
}
