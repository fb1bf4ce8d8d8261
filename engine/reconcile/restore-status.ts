// Keeps an Instance's saved state current, and brings the status back from it after a restore from a backup.
import type { InstanceStatus } from '../api/kplan-objects.ts';
import { nameOf } from '../api/kube-object.ts';
import { Annotation } from '../api/labels.ts';
import { lifecycleRunOf } from '../instance/lifecycle.ts';
import {
  awaitsRestore,
  restoredStatus,
  savedStateAnnotation,
  savedStateOf,
} from '../instance/saved-state.ts';
import { NotYetError } from '../kube/retry.ts';
import { entriesOf, isJob } from '../objects/inventory.ts';
import { ifServed } from '../objects/removing/remove.ts';
import { secretRef } from '../parameters/own-secrets.ts';
import { InputError } from '../util/errors.ts';
import type { ReconcileContext } from './context.ts';
import { keepFinalizer } from './finalizer.ts';

const HOW_TO_REINSTALL = `To install it as a new Instance instead, remove its annotation ${Annotation.savedState}`;

/** `rolloutRun` is the run of an owed plan that has begun, or is about to. */
export function saveState(
  context: ReconcileContext,
  rolloutRun = lifecycleRunOf(context.instance),
): Promise<void> {
  return context.store.patchMetadata(() => {
    const { instance } = context;
    const annotations = !instance.metadata.deletionTimestamp && savedStateAnnotation(instance, rolloutRun);
    return annotations ? { annotations } : undefined;
  });
}

/**
 * Does nothing unless the Instance has just been restored. Throws NotYetError while the restore seems unfinished.
 * `watchesHealth`: the caller will look at the objects, so Ready waits for that.
 */
export async function restoreStatus(context: ReconcileContext, { watchesHealth = false }): Promise<void> {
  const { instance, status } = context;
  const found = savedStateOf(instance);
  const hasStatus = !awaitsRestore(instance);
  if (!found || (hasStatus && found.uid === instance.metadata.uid)) return;
  // Some tools bring the status back too, but the UID and the owner references are new all the same.
  const saved = hasStatus ? { ...found, status: { ...status, activeRun: undefined } } : found;
  const restored = restoredStatus(saved, instance);
  if (!hasStatus && !instance.metadata.deletionTimestamp) {
    if (!saved.status)
      throw new InputError(`its saved state is damaged, or was too large to save. ${HOW_TO_REINSTALL}`);
    await assertRestoreArrived(context, restored);
  }
  await keepFinalizer(context, true);
  const interrupted = saved.status?.activeRun !== undefined;
  context.apply({ type: 'Restored', saved: restored, interrupted, watchesHealth });
  context.note(
    `Instance ${instance.metadata.name} was restored from a backup, so finished plans do not run again`,
  );
}

/** A backup tool restores objects in any order. Without its values, kplan would make new passwords. */
async function assertRestoreArrived(
  context: ReconcileContext,
  { inventory, target }: InstanceStatus,
): Promise<void> {
  const { metadata } = context.instance;
  const { cluster } = await context.account();
  const values = secretRef(metadata, 'values');
  // A change of the spec shows that the user has chosen to continue without the Secret.
  if (target?.secrets && metadata.generation === 1 && !(await cluster.get(values))) {
    throw new NotYetError(
      `it was restored from a backup, but ${nameOf(values)} was not. Restore that too, or give the secret values again with kplan update`,
    );
  }
  const entries = entriesOf(inventory).filter((entry) => !isJob(entry));
  for (const entry of entries) if (await ifServed(cluster.get(entry))) return;
  if (entries[0]) {
    throw new NotYetError(
      `it was restored from a backup, but none of its objects was, such as ${nameOf(entries[0])}. ${HOW_TO_REINSTALL}`,
    );
  }
}
