import { FINALIZER } from '../values/labels.ts';
import type { Session } from './session.ts';

/** Adds or removes our finalizer. None can be added once the deletion has begun. */
export function keepFinalizer(session: Session, wanted: boolean): Promise<void> {
  return session.store.patchMetadata(({ metadata: { finalizers = [], deletionTimestamp } }) => {
    if (finalizers.includes(FINALIZER) === wanted || (wanted && deletionTimestamp)) return undefined;
    return {
      finalizers: wanted ? [...finalizers, FINALIZER] : finalizers.filter((each) => each !== FINALIZER),
    };
  });
}
