import type { Cluster } from '../kube/cluster.ts';
import { ApiError, isConflict, isForbidden } from '../kube/errors.ts';
import type { Instance } from '../values/kplan-objects.ts';
import { Label } from '../values/labels.ts';

export const DEFAULT_ACCOUNT = 'kplan';

export function accountNameOf({ spec }: Pick<Instance, 'spec'>): string {
  return spec.serviceAccountName ?? DEFAULT_ACCOUNT;
}

/** Makes the account that the controller will act as, with the admin role in its namespace alone. True if it did. */
export async function ensureAccount(cluster: Cluster, namespace: string, name: string): Promise<boolean> {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount' };
  try {
    if (await cluster.get({ ...account, namespace, name })) return false;
  } catch (error) {
    // Who may not look leaves it to the controller, which says so if the account is missing.
    if (isForbidden(error)) return false;
    throw error;
  }
  const metadata = { name, namespace, labels: { [Label.managedBy]: 'kplan' } };
  const apiGroup = 'rbac.authorization.k8s.io';
  const binding = {
    apiVersion: `${apiGroup}/v1`,
    kind: 'RoleBinding',
    metadata: { ...metadata, name: `${name}-admin` },
    roleRef: { apiGroup, kind: 'ClusterRole', name: 'admin' },
    subjects: [{ kind: 'ServiceAccount', name, namespace }],
  };
  // The binding goes first: an account without it would pass for set up.
  for (const object of [binding, { ...account, metadata }]) {
    await cluster.create(object).catch((error: unknown) => {
      if (isConflict(error)) return;
      if (error instanceof ApiError) error.message += requestToAdministrator(namespace, name);
      throw error;
    });
  }
  return true;
}

function requestToAdministrator(namespace: string, name: string): string {
  return [
    '',
    `The controller acts as ServiceAccount ${name}, which does not exist. Pass --local, or ask an administrator to run:`,
    `  kubectl -n ${namespace} create serviceaccount ${name}`,
    `  kubectl -n ${namespace} create rolebinding ${name}-admin --clusterrole=admin --serviceaccount=${namespace}:${name}`,
  ].join('\n');
}

export function accountUser(namespace: string, account: string): string {
  return `system:serviceaccount:${namespace}:${account}`;
}
