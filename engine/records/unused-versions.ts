// Deletes the OperatorVersions that kplan stored and that no Instance needs any more.
import type { OperatorVersion } from '../api/kplan-objects.ts';
import { type KubeObject, type ObjectRef, refOf } from '../api/kube-object.ts';
import { API_VERSION, LAST_APPLIED } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict } from '../kube/errors.ts';
import { isJsonObject } from '../util/json.ts';
import { withSavedState } from '../instance/saved-state.ts';
import { readInstances } from './instances.ts';
import { storeOperatorVersion } from './operator-versions.ts';
import { versionsInUse } from './versions-in-use.ts';

// A command stores an OperatorVersion before it writes the Instance that names it.
const AWAITS_ITS_INSTANCE = 3_600_000;

/** False if a user or a GitOps tool has ever applied it: then it is theirs to delete. */
export function isStoredByKplan({ metadata: { managedFields = [], annotations } }: KubeObject): boolean {
  const isOurs = (entry: unknown): boolean => isJsonObject(entry) && entry.manager === 'kplan';
  return managedFields.length > 0 && managedFields.every(isOurs) && !annotations?.[LAST_APPLIED];
}

async function usedIn(cluster: Cluster, namespace: string): Promise<Set<string>> {
  const instances = await readInstances(cluster, { namespace });
  return new Set(instances.map(withSavedState).flatMap(versionsInUse));
}

/**
 * `released` are the versions that an Instance has just stopped using. With `purge` they are deleted even if someone
 * else applied them. Returns what it deleted.
 */
export async function removeUnusedVersions(
  cluster: Cluster,
  namespace: string,
  { released, purge = false }: { released: string[]; purge?: boolean },
): Promise<ObjectRef[]> {
  const [used, versions] = await Promise.all([
    usedIn(cluster, namespace),
    cluster.list<OperatorVersion>({ apiVersion: API_VERSION, kind: 'OperatorVersion', namespace }),
  ]);
  const mayGo = (version: OperatorVersion): boolean => {
    const { name, creationTimestamp = '' } = version.metadata;
    if (released.includes(name)) return purge || isStoredByKplan(version);
    return isStoredByKplan(version) && cluster.now() - Date.parse(creationTimestamp) > AWAITS_ITS_INSTANCE;
  };
  const deleted: OperatorVersion[] = [];
  for (const version of versions.filter((each) => !used.has(each.metadata.name) && mayGo(each))) {
    try {
      await cluster.delete(refOf(version), { resourceVersion: version.metadata.resourceVersion });
      deleted.push(version);
    } catch (error) {
      if (!isConflict(error)) throw error;
    }
  }
  if (deleted.length === 0) return [];
  // A command checks that its version exists after it has written its Instance, and this checks the Instances again
  // after deleting. So whichever comes second puts the version back.
  const usedNow = await usedIn(cluster, namespace);
  for (const version of deleted.filter(({ metadata }) => usedNow.has(metadata.name))) {
    const { name, labels } = version.metadata;
    await storeOperatorVersion(cluster, { ...version, metadata: { name, namespace, labels } });
  }
  return deleted.filter(({ metadata }) => !usedNow.has(metadata.name)).map(refOf);
}
