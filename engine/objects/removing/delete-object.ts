// Deletes one object in such a way that the request does nothing if it arrives after the object was applied again.
import { type KubeObject, refOf } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError, isConflict, isNotFound, isTransient } from '../../kube/errors.ts';
import { isJsonObject, type JsonObject, sameJson } from '../../util/json.ts';
import { isJob } from '../inventory.ts';
import { isKept } from '../owner.ts';

/** The options of `deleteObject`. */
export interface DeleteOptions {
  /** True if no later run can apply the object again. */
  forGood?: boolean;
  /** Is called just before the delete. If it returns false, the object stays. */
  confirm?: () => Promise<boolean>;
}

// An object that changes faster than it can be read and deleted is deleted with only its UID as a precondition.
const MOST_CONFLICTS = 8;
const MARK = 'f:kplan.dev/deleting';

/** Returns the object if it is still terminating. Throws a conflict if its owner or its keep annotation has changed. */
export async function deleteObject(
  cluster: Cluster,
  object: KubeObject,
  { forGood, confirm }: DeleteOptions,
): Promise<KubeObject | undefined> {
  const ref = refOf(object);
  const { uid } = object.metadata;
  // With foreground deletion, a workload exists until its pods are gone.
  const propagation = podTemplateOf(object) ? 'Foreground' : 'Background';
  for (let live = object, conflicts = 0; !live.metadata.deletionTimestamp; conflicts += 1) {
    const keepsChanging = conflicts >= MOST_CONFLICTS;
    try {
      if (!forGood && !keepsChanging) live = await marked(cluster, live);
      if (confirm && !(await confirm())) return undefined;
      const resourceVersion = keepsChanging ? undefined : live.metadata.resourceVersion;
      return await cluster.delete(ref, { uid, resourceVersion, propagation });
    } catch (error) {
      if (isNotFound(error)) return undefined;
      if (!isConflict(error)) throw error;
      const current = await cluster.get(ref);
      if (!current || current.metadata.uid !== uid) return undefined;
      if (keepsChanging || !sameJson(deletionFactsOf(current), deletionFactsOf(object))) throw error;
      live = current;
    }
  }
  return object;
}

/** Returns the facts on which callers base their decision to delete. */
function deletionFactsOf(object: KubeObject): object {
  const { labels = {} } = object.metadata;
  return { name: labels[Label.instance], namespace: labels[Label.instanceNamespace], kept: isKept(object) };
}

/**
 * An apply that changes nothing keeps the resourceVersion, and so would not stop a late delete. To prevent
 * that, kplan's entry in managedFields first lists a label that does not exist. The next apply removes that
 * entry, which is a change. Unlike a real label or annotation, the entry does not wake any controller.
 */
async function marked(cluster: Cluster, object: KubeObject): Promise<KubeObject> {
  const { resourceVersion, managedFields: before = [] } = object.metadata;
  const managedFields = before.map((entry) => (isOurApply(entry) ? withMark(entry) : entry));
  // No run applies a Job that exists. Without an entry of ours, any apply is a change.
  if (isJob(object) || sameJson(managedFields, before)) return object;
  try {
    return await cluster.patch(refOf(object), { metadata: { resourceVersion, managedFields } });
  } catch (error) {
    // An object that may not be changed can still be deleted, and no later run could apply it either.
    const refused = error instanceof ApiError && !isConflict(error) && !isNotFound(error);
    if (refused && (!isTransient(error) || error.serverMessage.includes('webhook'))) return object;
    throw error;
  }
}

function isOurApply(entry: unknown): entry is JsonObject {
  if (!isJsonObject(entry) || entry.operation !== 'Apply' || entry.subresource) return false;
  return typeof entry.manager === 'string' && entry.manager.startsWith('kplan/');
}

function withMark(entry: JsonObject): JsonObject {
  const copy = structuredClone(entry);
  let fields = copy;
  for (const key of ['fieldsV1', 'f:metadata', 'f:labels', MARK]) {
    const inner = fields[key];
    fields = fields[key] = isJsonObject(inner) ? inner : {};
  }
  return copy;
}
