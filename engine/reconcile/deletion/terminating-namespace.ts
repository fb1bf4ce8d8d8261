// Deletes an Instance whose namespace is being deleted. Nothing can be created there, not even a Lease, so this runs no
// cleanup, takes no lock and waits for nothing.
import type { Instance } from '../../api/kplan-objects.ts';
import { type KubeObject, nameOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { FINALIZER } from '../../api/labels.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError, isConflict, isNotFound } from '../../kube/errors.ts';
import { isRetryable, retrying } from '../../kube/retry.ts';
import { neededByKept } from '../../objects/dependencies/dependencies.ts';
import { entriesOf } from '../../objects/inventory.ts';
import { isKept, owns } from '../../objects/owner.ts';
import { deleteObjects } from '../../objects/removing/remove.ts';
import { getInServedVersion } from '../../objects/removing/served-version.ts';
import { readNamespace } from '../../parameters/platform.ts';
import { reasonToOrphan } from '../../removal/orphaning.ts';
import { messageOf } from '../../util/errors.ts';

export function saysNamespaceIsTerminating(error: unknown): boolean {
  return error instanceof ApiError && error.causes.some(({ reason }) => reason === 'NamespaceTerminating');
}

export async function isTerminating(cluster: Cluster, namespace: string): Promise<boolean> {
  return (await readNamespace(cluster, namespace))?.metadata.deletionTimestamp !== undefined;
}

/** Deletes the objects outside the namespace if the Instance's account still may, and then removes the finalizer. */
export async function releaseWithoutCleanup(
  records: Cluster,
  instance: Instance,
  actAs: () => Promise<Cluster>,
  note: (text: string) => void,
): Promise<void> {
  const { metadata, status } = instance;
  if (!metadata.finalizers?.includes(FINALIZER)) return;
  note(`namespace ${metadata.namespace} is being deleted, so no cleanup runs`);
  const outside = entriesOf(status?.inventory).filter(
    ({ namespace, name }) => namespace !== metadata.namespace && name,
  );
  const attempt = async <T>(
    what: ObjectRef,
    action: (cluster: Cluster) => Promise<T>,
  ): Promise<T | undefined> => {
    try {
      return await action(await actAs());
    } catch (error) {
      if (!isRetryable(error)) throw error;
      note(`left behind: ${nameOf(what)}: ${messageOf(error)}`);
      return undefined;
    }
  };
  const own: KubeObject[] = [];
  for (const entry of (await reasonToOrphan(records, instance).catch(() => undefined)) ? [] : outside) {
    const live = await attempt(entry, (cluster) => getInServedVersion(cluster, entry));
    if (live && owns(metadata, live)) own.push(live);
  }
  const needed = neededByKept(own.filter(isKept), own);
  for (const live of own.filter((object) => !isKept(object) && !needed.has(object)))
    await attempt(refOf(live), (cluster) => deleteObjects(cluster, [live], { forGood: true }));
  const release = async (): Promise<void> => {
    const latest = await records.get<Instance>(refOf(instance));
    if (!latest || latest.metadata.uid !== metadata.uid) return;
    const { finalizers = [], resourceVersion } = latest.metadata;
    await records.patch(refOf(latest), {
      metadata: { finalizers: finalizers.filter((each) => each !== FINALIZER), resourceVersion },
    });
  };
  await retrying(release, {
    signals: records.signals,
    when: (error) => isConflict(error) || isNotFound(error),
  });
}
