// This module deletes a StatefulSet without its pods and creates it again, because a claim template is immutable.
import { nameOf, refOf } from '../../api/kube-object.ts';
import type { StatefulSet, VolumeClaim } from '../../health/built-in-kinds.ts';
import { describeDeletion } from '../../health/deletion.ts';
import { isObserved, observedGenerationOf, UNOBSERVED } from '../../health/status/generation.ts';
import { positionOf } from '../../health/kinds/stateful-set-pods.ts';
import { selectorText } from '../../health/pods/label-selector.ts';
import { isConflict } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import { findOwnSet } from '../common/own-stateful-set.ts';
import type { TaskContext } from '../task.ts';

/**
 * Stores `wanted`, which is the live set with its claim template changed, and deletes the live one.
 * Call finishRecreation next. Nothing is deleted if someone has changed the spec meanwhile.
 */
export async function recreate(wanted: StatefulSet, context: TaskContext): Promise<void> {
  const { cluster } = context;
  const current = await findOwnSet(wanted.metadata, cluster, context);
  if (!current || !isSameSpec(current, wanted)) return;
  // It is stored as text, because the server would drop nulls and empty values from a nested object.
  await context.checkpoint({
    statefulSet: JSON.stringify({ ...current, spec: wanted.spec, status: undefined }),
  });
  const released = await releaseClaims(current, context);
  const live = await cluster.get<StatefulSet>(refOf(wanted));
  if (!live || !isSameSpec(live, released)) return;
  const { uid, resourceVersion } = live.metadata;
  try {
    // A cancel waits for this request, so that `stop` knows whether the StatefulSet must be recreated.
    await context.run.uninterrupted((client) =>
      client.delete(refOf(live), { uid, resourceVersion, propagation: 'Orphan' }),
    );
  } catch (error) {
    if (!isConflict(error)) throw error;
  }
}

/** Recreates the stored StatefulSet if it was deleted. Otherwise it leaves the old one as it was. */
export async function finishRecreation(context: TaskContext): Promise<void> {
  const stored = context.progress()?.statefulSet;
  if (typeof stored !== 'string') return;
  const wanted = JSON.parse(stored) as StatefulSet;
  await whenNotTerminating(wanted, context);
  const live = await findOwnSet(wanted.metadata, context.cluster, context);
  if (live && live.metadata.uid === wanted.metadata.uid) {
    await keepOld(live, wanted, context);
    // A delete whose response was lost can still take effect later, so the copy stays stored until a new set exists.
    return;
  }
  const made = live ?? (await create(wanted, context));
  context.run.applied.rewritten(await restoreManagers(made, wanted, context));
  await context.cluster.until(async (view) => hasAdopted(made, view, context), { confirm: true });
  await context.checkpoint({});
}

function isSameSpec({ metadata: a }: StatefulSet, { metadata: b }: StatefulSet): boolean {
  return a.uid === b.uid && a.generation === b.generation && !a.deletionTimestamp;
}

function deletesClaims({ spec }: StatefulSet): boolean {
  return spec.persistentVolumeClaimRetentionPolicy?.whenDeleted === 'Delete';
}

function setWhenDeleted(set: StatefulSet, whenDeleted: string, context: TaskContext): Promise<StatefulSet> {
  const change = {
    metadata: { uid: set.metadata.uid },
    spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted } },
  };
  return context.cluster.patch<StatefulSet>(refOf(set), change, { fieldManager: context.owner.fieldManager });
}

/**
 * Under `whenDeleted: Delete` the StatefulSet owns its claims. An orphaning delete should keep them, but it misses an
 * owner reference that the garbage collector has not seen yet. So the references are removed here first.
 */
async function releaseClaims(set: StatefulSet, context: TaskContext): Promise<StatefulSet> {
  if (!deletesClaims(set)) return set;
  const { cluster } = context;
  const retaining = await setWhenDeleted(set, 'Retain', context);
  await cluster.until(async (view) => {
    const seen = await view.get<StatefulSet>(refOf(set));
    const observed = !seen || (observedGenerationOf(seen) ?? 0) >= (retaining.metadata.generation ?? 0);
    if (!observed) context.report(`${nameOf(set)}: ${UNOBSERVED.reason}`);
    return observed || undefined;
  });
  const { namespace, uid } = set.metadata;
  for (const claim of await cluster.list<VolumeClaim>({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    namespace,
  })) {
    const { ownerReferences = [], resourceVersion } = claim.metadata;
    const others = ownerReferences.filter((reference) => reference.uid !== uid);
    if (others.length === ownerReferences.length) continue;
    await cluster.patch(refOf(claim), { metadata: { resourceVersion, ownerReferences: others } });
  }
  return retaining;
}

async function keepOld(live: StatefulSet, wanted: StatefulSet, context: TaskContext): Promise<void> {
  if (!deletesClaims(wanted) || deletesClaims(live)) return;
  const restored = await setWhenDeleted(live, 'Delete', context);
  context.run.applied.rewritten(await restoreManagers(restored, wanted, context));
}

function whenNotTerminating(old: StatefulSet, context: TaskContext): Promise<true> {
  return context.cluster.until(
    async (view) => {
      const set = await view.get(refOf(old));
      if (!set?.metadata.deletionTimestamp) return true;
      context.report(
        `${nameOf(set)}: recreating it without restarting its pods: the old one is ${describeDeletion(set)}`,
      );
      return undefined;
    },
    { confirm: true },
  );
}

function create(
  { apiVersion, kind, metadata, spec }: StatefulSet,
  context: TaskContext,
): Promise<StatefulSet> {
  const { name, namespace, labels, annotations, ownerReferences, finalizers } = metadata;
  // With this resourceVersion an apply creates, and conflicts if the name is taken.
  const fresh = { name, namespace, labels, annotations, ownerReferences, finalizers, resourceVersion: '1' };
  return context.cluster.apply<StatefulSet>(
    { apiVersion, kind, metadata: fresh, spec },
    { fieldManager: context.owner.fieldManager },
  );
}

/**
 * Restores the managed fields, which the recreation has changed. Otherwise the next Apply would remove fields that
 * others had set, such as the annotation of `kubectl rollout restart`, and that would restart the pods.
 */
async function restoreManagers(
  made: StatefulSet,
  { metadata }: StatefulSet,
  context: TaskContext,
): Promise<StatefulSet> {
  if (!metadata.managedFields?.length) return made;
  const change = { metadata: { uid: made.metadata.uid, managedFields: metadata.managedFields } };
  return context.cluster.patch<StatefulSet>(refOf(made), change, {
    fieldManager: context.owner.fieldManager,
  });
}

async function hasAdopted(made: StatefulSet, view: View, context: TaskContext): Promise<true | undefined> {
  const { namespace, name } = made.metadata;
  const set = await view.get<StatefulSet>(refOf(made));
  const labelSelector = selectorText(made.spec.selector ?? {});
  const pods = await view.list({ apiVersion: 'v1', kind: 'Pod', namespace, labelSelector });
  const orphan = pods.find(
    ({ metadata }) =>
      metadata.name.startsWith(`${name}-`) &&
      positionOf({ metadata }, made) >= 0 &&
      !metadata.deletionTimestamp &&
      !metadata.ownerReferences?.some(({ controller }) => controller),
  );
  if (!set || (isObserved(set) && !orphan)) return true;
  context.report(`${nameOf(made)}: was recreated, and has not adopted its pods yet`);
  return undefined;
}
