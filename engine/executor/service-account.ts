// Names, checks and creates the ServiceAccount that the controller acts as for an Instance.
import { kubectlText } from '../api/explain/command.ts';
import type { Instance } from '../api/kplan-objects.ts';
import type { KubeObject } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError, isConflict, isForbidden } from '../kube/errors.ts';

export const DEFAULT_ACCOUNT = 'kplan';
export const RBAC = 'rbac.authorization.k8s.io';

const ACCOUNT = { apiVersion: 'v1', kind: 'ServiceAccount' };

export function accountNameOf({ spec }: Pick<Instance, 'spec'>): string {
  return spec.serviceAccountName ?? DEFAULT_ACCOUNT;
}

export function accountUser(namespace: string, account: string): string {
  return `system:serviceaccount:${namespace}:${account}`;
}

/** Returns false if the user may not read the account. The controller then reports a missing one. */
export async function isAccountMissing(cluster: Cluster, namespace: string, name: string): Promise<boolean> {
  try {
    return !(await cluster.get({ ...ACCOUNT, namespace, name }));
  } catch (error) {
    if (isForbidden(error)) return false;
    throw error;
  }
}

/** Everyone with `edit` can use the account through an Instance, so it gets no more than that. */
export function editBinding(namespace: string, name: string): KubeObject {
  const binding = {
    apiVersion: `${RBAC}/v1`,
    kind: 'RoleBinding',
    metadata: { name: `${name}-edit`, namespace, labels: { [Label.managedBy]: 'kplan' } },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'edit' },
    subjects: [{ kind: 'ServiceAccount', name, namespace }],
  };
  return binding;
}

/** The commands that do what `createAccount` does. */
export function accountCommands(
  namespace: string,
  name: string,
  clusterFlags: string[] = [],
): [account: string, binding: string] {
  const create = (...words: string[]): string =>
    kubectlText(['-n', namespace, 'create', ...words], clusterFlags);
  return [
    create('serviceaccount', name),
    create('rolebinding', `${name}-edit`, '--clusterrole=edit', `--serviceaccount=${namespace}:${name}`),
  ];
}

export async function createAccount(cluster: Cluster, namespace: string, name: string): Promise<void> {
  const binding = editBinding(namespace, name);
  const advice = [
    '',
    `The controller acts as ServiceAccount ${name}, which does not exist. Pass --local, or ask an administrator to run:`,
    ...accountCommands(namespace, name).map((command) => `  ${command}`),
  ];
  // The binding is created first, because an account without it would look as if it were set up.
  for (const object of [binding, { ...ACCOUNT, metadata: { ...binding.metadata, name } }]) {
    await cluster.create(object).catch((error: unknown) => {
      if (isConflict(error)) return;
      if (error instanceof ApiError) error.message += advice.join('\n');
      throw error;
    });
  }
}
