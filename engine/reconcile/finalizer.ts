// Adds and removes kplan's finalizer on the Instance that is being reconciled.
import { FINALIZER } from '../api/labels.ts';
import type { ReconcileContext } from './context.ts';

/** Once the deletion has begun, the finalizer changes only with `removed`, which says that the objects are gone. */
export function keepFinalizer(
  context: ReconcileContext,
  wanted: boolean,
  { removed = false } = {},
): Promise<void> {
  return context.store.patchMetadata(({ metadata: { finalizers = [], deletionTimestamp } }) => {
    if (finalizers.includes(FINALIZER) === wanted || (deletionTimestamp && !removed)) return undefined;
    return {
      finalizers: wanted ? [...finalizers, FINALIZER] : finalizers.filter((each) => each !== FINALIZER),
    };
  });
}
