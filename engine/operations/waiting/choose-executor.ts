// Decides whether a command executes runs itself or leaves them to a controller.
import type { Instance } from '../../api/kplan-objects.ts';
import { controllerFor, controllersOf } from '../../executor/controller-presence.ts';
import { accountNameOf, createAccount, isAccountMissing } from '../../executor/service-account.ts';
import type { Cluster } from '../../kube/cluster.ts';

/** Who executes. `reserved` is like `local`, but a controller may be present and must be kept from taking the work. */
export type ExecutorChoice = 'controller' | 'local' | 'reserved';

/** A controller executes if one watches the Instance and has a ServiceAccount to act as. */
export async function chooseExecutor(
  cluster: Cluster,
  instance: Instance,
  note: (text: string) => void,
): Promise<ExecutorChoice> {
  const { metadata } = instance;
  const { namespace } = metadata;
  if (!controllerFor(await controllersOf(cluster, namespace), metadata)) return 'local';
  const account = accountNameOf(instance);
  if (!(await isAccountMissing(cluster, namespace, account))) return 'controller';
  // Only an install creates the account. If it is missing later, someone may have removed it on purpose.
  if (metadata.uid) {
    note(
      `ServiceAccount ${account} does not exist, so this command executes runs itself; kplan doctor --instance ${metadata.name} shows how to create it for the controller`,
    );
    return 'reserved';
  }
  await createAccount(cluster, namespace, account);
  note(
    `created ServiceAccount ${account}, with the edit role in namespace ${namespace}, for the controller to act as`,
  );
  return 'controller';
}
