// Deletes several objects, and waits until they are gone.
import { groupKind, type KubeObject, nameOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { UnservedKindError } from '../../kube/errors.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import { explainDeletion } from '../observing/assess.ts';
import { deleteObject } from './delete-object.ts';
import { summarise } from '../observing/observe.ts';

export const PARALLEL_REQUESTS = 16;

/** Returns undefined if the kind is not served. An unavailable kind may still have objects, so that stays an error. */
export async function ifServed<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof UnservedKindError) return undefined;
    throw error;
  }
}

export function isInstance(object: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return groupKind(object) === 'Instance.kplan.dev';
}

/**
 * Deletes exactly these objects, as they were read. Returns those that are still terminating.
 * `forGood` saves a request for each, and is for objects that no later run can apply again, as in an uninstall.
 */
export async function deleteObjects(
  cluster: Cluster,
  objects: KubeObject[],
  { forGood = false } = {},
): Promise<KubeObject[]> {
  const remaining = await mapBounded(objects, PARALLEL_REQUESTS, (object) =>
    ifServed(deleteObject(cluster, object, { forGood })),
  );
  return objects.filter((_object, index) => remaining[index] !== undefined);
}

export async function awaitGone(
  cluster: Cluster,
  objects: KubeObject[],
  report: (message: string) => void,
): Promise<void> {
  let remaining = objects;
  // One at a time, so that a thousand objects do not need a thousand watches.
  for (let next = remaining[0]; next; next = remaining[0]) {
    const awaited = next;
    const gone = cluster.until(
      async (view) => {
        const live = await view.get(refOf(awaited));
        if (!live || live.metadata.uid !== awaited.metadata.uid) return true;
        if (!live.metadata.deletionTimestamp) return undefined;
        const reason = `${nameOf(live)}: ${await explainDeletion(live, view)}`;
        report(summarise([reason, ...remaining.slice(1).map(nameOf)]) ?? reason);
        return undefined;
      },
      { confirm: true },
    );
    await ifServed(gone);
    remaining = remaining.slice(1);
  }
}
