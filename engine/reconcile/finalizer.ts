import { FINALIZER } from '../api/labels.ts';
import type { ReconcileContext } from './context.ts';

/** Adds or removes our finalizer. Once the deletion has begun, only the end of the removal may touch it. */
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
