// Applies to an object that another controller owns, such as a StatefulSet's pod: only the fields given change.
import { groupKind, type KubeObject, nameOf, type ObjectMeta } from '../../api/kube-object.ts';
import { Annotation, Label } from '../../api/labels.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError } from '../../kube/errors.ts';
import { InputError } from '../../util/errors.ts';
import { holds, INSTANCE_LABEL, isKplan, managersOf } from '../fields/managed-fields.ts';
import { otherOwnerOf, type Owner, owns } from '../owner.ts';
import { claimTemplatesOf } from '../stamp.ts';

const MARKS = [Label.instance, Label.instanceNamespace, Label.operator, Label.managedBy];

/** An object that kplan created still belongs to the Instance, even if a controller has adopted it since. */
export function isControlledByOther(live: KubeObject): boolean {
  if (!live.metadata.ownerReferences?.some(({ controller }) => controller)) return false;
  const markers = managersOf(live).filter((each) => holds(each, INSTANCE_LABEL));
  return markers.length === 0 || !markers.every(isKplan);
}

/** Whether the manifest is a Pod with no spec, which can only be meant for a pod that someone else creates. */
export function isPartOfPod(object: KubeObject): boolean {
  return groupKind(object) === 'Pod' && object.spec === undefined;
}

function unmark({ metadata = {} }: { metadata?: Pick<ObjectMeta, 'labels' | 'annotations'> }): void {
  for (const label of MARKS) delete metadata.labels?.[label];
  delete metadata.annotations?.[Annotation.configHash];
  // An empty map would be applied as a field of its own.
  for (const key of ['labels', 'annotations'] as const)
    if (Object.keys(metadata[key] ?? {}).length === 0) delete metadata[key];
}

function withoutMarks(stamped: KubeObject, owner: Owner): KubeObject {
  const object = structuredClone(stamped);
  for (const part of [object, podTemplateOf(object) ?? {}, ...claimTemplatesOf(object)]) unmark(part);
  const references = object.metadata.ownerReferences?.filter(({ uid }) => uid !== owner.uid);
  object.metadata.ownerReferences = references?.length ? references : undefined;
  return object;
}

/**
 * Applies only the given fields. A value that someone else has set is overwritten only if the object has the Instance's
 * labels.
 */
export async function applyGivenFields(
  cluster: Cluster,
  stamped: KubeObject,
  live: KubeObject,
  { owner, dryRun }: { owner: Owner; dryRun?: boolean },
): Promise<KubeObject> {
  const object = withoutMarks(stamped, owner);
  const { uid, resourceVersion } = live.metadata;
  Object.assign(object.metadata, { uid, resourceVersion });
  try {
    return await cluster.apply(object, {
      fieldManager: owner.fieldManager,
      force: owns(owner, live),
      dryRun,
    });
  } catch (error) {
    const causes = error instanceof ApiError ? error.causes : [];
    const fields = causes.filter(({ reason }) => reason === 'FieldManagerConflict').map(({ field }) => field);
    if (fields.length === 0) throw error;
    throw new InputError(
      `${nameOf(live)} belongs to ${otherOwnerOf(live)}, so it is left alone: it has another value at ${fields.join(', ')}`,
    );
  }
}
