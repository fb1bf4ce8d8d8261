// Creates and removes the temporary namespace of one test.
import { randomBytes } from 'node:crypto';
import type { Instance } from '../../../api/kplan-objects.ts';
import { refOf } from '../../../api/kube-object.ts';
import { API_VERSION, Label } from '../../../api/labels.ts';
import type { Cluster } from '../../../kube/cluster.ts';
import { ifServed } from '../../../objects/removing/remove.ts';
import { uninstall } from '../../../operations/uninstall/uninstall.ts';
import { messageOf } from '../../../util/errors.ts';

const UNINSTALL_DEADLINE = 120_000;

export function newNamespaceName(): string {
  return `kplan-test-${randomBytes(5).toString('hex')}`;
}

export async function createTestNamespace(
  cluster: Cluster,
  labels: Record<string, string> = {},
): Promise<void> {
  const metadata = { name: cluster.namespace, labels: { ...labels, [Label.test]: 'true' } };
  await cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata });
}

/** Whether deleting the namespace would leave something of it behind, or be held up by it. */
function needsUninstall({ metadata, status }: Instance): boolean {
  const outside = (status?.inventory ?? []).some(({ namespace }) => namespace !== metadata.namespace);
  return outside || Boolean(metadata.finalizers?.length);
}

/** Does not wait for the namespace to be gone. Returns what could not be removed. */
export async function removeTestNamespace(cluster: Cluster): Promise<string[]> {
  const { namespace } = cluster;
  const problems: string[] = [];
  const attempt = (action: Promise<unknown>): Promise<unknown> =>
    action.catch((error: unknown) => problems.push(messageOf(error)));
  const uninstallAll = async (): Promise<void> => {
    const instances = await ifServed(
      cluster.list<Instance>({ apiVersion: API_VERSION, kind: 'Instance', namespace }),
    );
    for (const instance of (instances ?? []).filter(needsUninstall)) {
      // A child may already have been removed with its parent.
      if (!(await cluster.get(refOf(instance)))) continue;
      const request = { instance: instance.metadata.name, purge: true, force: true };
      const signal = AbortSignal.timeout(UNINSTALL_DEADLINE);
      const { state, left } = await uninstall(cluster, request, { local: true, signal });
      if (state !== 'complete') problems.push(`Instance ${request.instance} could not be uninstalled`);
      for (const { kind, name } of left.filter((ref) => ref.namespace !== namespace))
        problems.push(`${kind} ${name} is left`);
    }
  };
  await attempt(uninstallAll());
  await attempt(cluster.delete({ apiVersion: 'v1', kind: 'Namespace', name: namespace }));
  // In a terminating namespace, an uninstall removes the finalizer.
  if (problems.length > 0) await attempt(uninstallAll());
  return [...new Set(problems)];
}
