// Finds bindings that let everyone with `edit` become admin through an Instance. kplan 0.1.0 made such bindings.
import { type KubeObject, refOf } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict } from '../kube/errors.ts';
import { editBinding, RBAC } from './service-account.ts';

/** A RoleBinding or ClusterRoleBinding. */
export interface Binding extends KubeObject {
  roleRef: { kind: string; name: string };
  subjects?: { kind: string; name: string; namespace?: string }[];
}

/** A binding that makes a ServiceAccount admin of its own namespace. */
export interface AdminBinding {
  binding: Binding;
  namespace: string;
  account: string;
  /** kplan made it, and nobody has added a subject since. */
  madeByKplan: boolean;
}

/** Returns one entry for each such ServiceAccount. Without `namespace`, it looks in all namespaces. */
export async function adminBindings(cluster: Cluster, namespace?: string): Promise<AdminBinding[]> {
  const bindings = await cluster.list<Binding>({ apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', namespace });
  return bindings.flatMap((binding) => {
    const { roleRef, subjects = [], metadata } = binding;
    const { namespace: home = '', labels = {} } = metadata;
    if (roleRef.kind !== 'ClusterRole' || !['admin', 'cluster-admin'].includes(roleRef.name)) return [];
    const hasOurLabel = labels[Label.managedBy] === 'kplan' && !labels[Label.instance];
    return subjects
      .filter((subject) => subject.kind === 'ServiceAccount' && (subject.namespace ?? home) === home)
      .map(({ name }) => ({
        binding,
        namespace: home,
        account: name,
        madeByKplan: hasOurLabel && subjects.length === 1 && metadata.name === `${name}-admin`,
      }));
  });
}

/** The new binding comes first, so that a run under way is never without rights. */
export async function reduceToEdit(cluster: Cluster, found: AdminBinding): Promise<void> {
  await cluster.create(editBinding(found.namespace, found.account)).catch((error: unknown) => {
    if (!isConflict(error)) throw error;
  });
  await cluster.delete(refOf(found.binding), { uid: found.binding.metadata.uid });
}
