// This module reports permissions that are too wide, and a controller that the user cannot see.
import { commandText, kubectlText } from '../../api/explain/command.ts';
import { nameOf } from '../../api/kube-object.ts';
import { adminBindings, type Binding } from '../../executor/admin-bindings.ts';
import { CONTROLLER_NAMESPACE, leaderLeasesIn, LEASE_READER } from '../../executor/controller-presence.ts';
import { accountCommands, RBAC } from '../../executor/service-account.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import type { Finding } from './finding.ts';

export function unlessForbidden<T>(read: Promise<T>): Promise<T | null> {
  return read.catch((error: unknown) => (isForbidden(error) ? null : Promise.reject(error)));
}

async function adminFindings(cluster: Cluster, account: string, clusterFlags: string[]): Promise<Finding[]> {
  const { namespace } = cluster;
  const found = (await unlessForbidden(adminBindings(cluster, namespace))) ?? [];
  return found
    .filter((each) => each.account === account)
    .map(({ binding }) => ({
      check: 'account',
      severity: 'warning',
      message: `${nameOf(binding)} makes ServiceAccount ${account} ${binding.roleRef.name}, so everyone with edit in namespace ${namespace} can become that too`,
      mend: [
        accountCommands(namespace, account, clusterFlags)[1],
        kubectlText(
          [
            '-n',
            namespace,
            binding.subjects?.length === 1 ? 'delete' : 'edit',
            'rolebinding',
            binding.metadata.name,
          ],
          clusterFlags,
        ),
      ],
    }));
}

async function leaseFindings(
  cluster: Cluster,
  clusterFlags: string[],
  user = 'YOUR-NAME',
): Promise<Finding[]> {
  const namespace = CONTROLLER_NAMESPACE;
  const [leases, binding] = await Promise.all([
    leaderLeasesIn(cluster, namespace, cluster.namespace),
    unlessForbidden(
      cluster.get<Binding>({ apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', namespace, name: LEASE_READER }),
    ),
  ]);
  const warning = (message: string, fix: string): Finding[] => [
    { check: 'controller', severity: 'warning', message, mend: [fix] },
  ];
  if (binding?.subjects?.some(({ name }) => name === 'system:authenticated'))
    return warning(
      `${nameOf(binding)} in namespace ${namespace} is open to system:authenticated`,
      commandText({ program: 'kplan', words: ['init'] }, clusterFlags),
    );
  if (leases) return [];
  const name = `${LEASE_READER}-${user.toLowerCase().replaceAll(/[^a-z0-9]+/g, '-')}`;
  return warning(
    `you may not read the Leases in namespace ${namespace}, so your commands cannot find a controller there`,
    kubectlText(
      ['-n', namespace, 'create', 'rolebinding', name, `--role=${LEASE_READER}`, `--user=${user}`],
      clusterFlags,
    ),
  );
}

/** `account` is the one that the controller would act as. */
export async function accessFindings(
  cluster: Cluster,
  account: string,
  user: string | undefined,
  clusterFlags: string[],
): Promise<Finding[]> {
  return (
    await Promise.all([
      leaseFindings(cluster, clusterFlags, user),
      adminFindings(cluster, account, clusterFlags),
    ])
  ).flat();
}
