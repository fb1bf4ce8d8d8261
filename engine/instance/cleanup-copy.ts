// `kubectl delete -f` removes an Instance and its OperatorVersion together, and the cleanup plan still needs the package.
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden, isPermanent } from '../kube/errors.ts';
import type { Owner } from '../objects/owner.ts';
import { type Package, parsePackage } from '../package/package.ts';
import type { InstanceName } from './executor.ts';
import { pack, unpack } from './operator-versions.ts';
import { editSecret, readSecret } from './own-secrets.ts';

/** An account that may not write Secrets, or a package too large for one, goes without. */
export async function keepCleanupCopy(
  cluster: Cluster,
  owner: Owner,
  operatorVersion: string,
  pkg: Package,
): Promise<void> {
  try {
    await editSecret(cluster, owner, 'package', (content) => {
      content.data = { [operatorVersion]: pack(pkg.files) };
    });
  } catch (error) {
    if (!isForbidden(error) && !isPermanent(error)) throw error;
  }
}

export async function readCleanupCopy(
  cluster: Cluster,
  instance: InstanceName,
  operatorVersion: string,
): Promise<Package | undefined> {
  const archive = (await readSecret(cluster, instance, 'package')).data[operatorVersion];
  return archive === undefined ? undefined : parsePackage(unpack(archive));
}
