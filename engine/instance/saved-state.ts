// Saves and restores an Instance's status. Backup tools drop the status, so the Instance keeps a copy of the fields
// that it needs in an annotation.
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { shortHash } from '../api/derived-name.ts';
import type { Instance, InstanceStatus } from '../api/kplan-objects.ts';
import { Annotation } from '../api/labels.ts';
import { canonicalJson } from '../util/json.ts';

/** The annotation's content. */
export interface SavedState {
  name: string;
  namespace: string;
  uid: string;
  /** Absent if it did not fit, or is damaged. Its `activeRun` is set only once the run of an owed plan has begun. */
  status?: InstanceStatus;
}

// Kubernetes allows an object 256 KiB of annotations. The rest is for those that kplan adds for a moment.
const ANNOTATION_BYTES = 250 * 1024;
const LARGEST_DECODED = 8 * 1024 * 1024;

/** Leaves out what describes only this cluster, or only this moment. */
function stateToSave({ metadata: { name, namespace, uid = '' }, status = {} }: Instance): SavedState {
  const { claim, conditions, observedGeneration, specError, specDigest, ...rest } = status;
  const { schedules, scheduledPlans, planResults, ...unscheduled } = rest;
  const { fingerprints, removals, pendingFinally, activeRun, preemption, ...lasting } = unscheduled;
  return { name, namespace, uid, status: lasting };
}

function digestOf(state: SavedState): string {
  return shortHash([canonicalJson(state)], 12);
}

/** The digest in front lets a reader see that the copy is current without unpacking it. */
function encode(state: SavedState, content = state): string {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 4, [constants.BROTLI_PARAM_LGWIN]: 20 };
  return `${digestOf(state)}:${brotliCompressSync(canonicalJson(content), { params }).toString('base64')}`;
}

function holds({ metadata }: Instance, state: SavedState): boolean {
  return metadata.annotations?.[Annotation.savedState]?.startsWith(`${digestOf(state)}:`) === true;
}

/** Whether an Instance between runs has a copy that is missing or out of date. */
export function needsSaving(instance: Instance): boolean {
  const { metadata, status } = instance;
  if (!status?.target || status.activeRun || metadata.deletionTimestamp) return false;
  return !holds(instance, stateToSave(instance));
}

/** The annotation to store, or undefined if it is current. `rolloutRun` is the run of an owed plan that begins now. */
export function savedStateAnnotation(
  instance: Instance,
  rolloutRun?: string,
): Record<string, string> | undefined {
  const between = stateToSave(instance);
  const state = { ...between, status: { ...between.status, activeRun: rolloutRun } };
  if (holds(instance, state)) return undefined;
  const { [Annotation.savedState]: _earlier, ...others } = instance.metadata.annotations ?? {};
  const room = ANNOTATION_BYTES - Buffer.byteLength(Object.entries(others).flat().join(''));
  let text = encode(state);
  // The rollout before the last serves only a rollback. With no status at all, a restore stops and says so.
  for (const status of [{ ...state.status, replaced: undefined }, undefined]) {
    if (text.length > room) text = encode(state, { ...state, status });
  }
  return { [Annotation.savedState]: text };
}

/** Undefined for an Instance that has none, and for one that was copied from an Instance of another name. */
export function savedStateOf({ metadata }: Instance): SavedState | undefined {
  const text = metadata.annotations?.[Annotation.savedState];
  if (text === undefined) return undefined;
  try {
    const packed = Buffer.from(text.slice(text.indexOf(':') + 1), 'base64');
    const json = brotliDecompressSync(packed, { maxOutputLength: LARGEST_DECODED }).toString();
    const state = JSON.parse(json) as SavedState;
    return state.name === metadata.name ? state : undefined;
  } catch {
    return { name: metadata.name, namespace: metadata.namespace, uid: metadata.uid ?? '' };
  }
}

/** Whether the Instance came from a backup, and no executor has brought its status back yet. */
export function awaitsRestore({ metadata, status }: Instance): boolean {
  return metadata.annotations?.[Annotation.savedState] !== undefined && !status?.target;
}

/**
 * The status as it applies to the restored Instance. A rollout that was running may have got further than the
 * backup shows, so it counts as failed, and runs again only when someone asks.
 */
export function restoredStatus(saved: SavedState, { metadata }: Instance): InstanceStatus {
  const { activeRun, inventory, ...status } = saved.status ?? {};
  return {
    ...status,
    firstUid: status.firstUid ?? saved.uid,
    failedRun: activeRun ?? status.failedRun,
    inventory: inventory?.map((group) => ({
      ...group,
      namespace: group.namespace === saved.namespace ? metadata.namespace : group.namespace,
      // Restored objects have no owner references, so garbage collection will not remove them.
      needsFinalizer: true,
    })),
  };
}

/** Returns the Instance as an executor will see it, for commands that run before the restore is complete. */
export function withSavedState(instance: Instance): Instance {
  const saved = awaitsRestore(instance) ? savedStateOf(instance) : undefined;
  return saved
    ? { ...instance, status: { ...instance.status, ...restoredStatus(saved, instance) } }
    : instance;
}
