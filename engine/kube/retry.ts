import { backOff, pause, type Signals, throwIfAborted } from '../util/abort.ts';
import { messageOf } from '../util/errors.ts';
import { ApiError, isConflict, isPermanent, UnreachableError, UnservedKindError } from './errors.ts';

/** Something that is needed is not there yet, and no watch will tell when it is. */
export class NotYetError extends Error {
  override name = 'NotYetError';
}

const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 3000;

/** Forbidden, over quota, unavailable, a missing CRD: someone may yet mend it. */
export function isRetryable(error: unknown): boolean {
  if (error instanceof ApiError) return !isPermanent(error);
  return (
    error instanceof UnreachableError || error instanceof UnservedKindError || error instanceof NotYetError
  );
}

/** Repeats `action` while it fails in a way that can heal. Conflicts are routine, and go unreported. */
export async function retrying<T>(
  action: () => Promise<T>,
  options: { signals: Signals; report?: (message: string) => void; when?: (error: unknown) => boolean },
): Promise<T> {
  const { signals, report, when = isRetryable } = options;
  let reported: string | undefined;
  for (let failures = 1; ; failures += 1) {
    throwIfAborted(signals);
    try {
      return await action();
    } catch (error) {
      throwIfAborted(signals);
      if (!when(error)) throw error;
      if (!isConflict(error) && messageOf(error) !== reported) report?.((reported = messageOf(error)));
    }
    await pause(backOff(failures, FIRST_PAUSE, LONGEST_PAUSE), signals);
  }
}

/** Ignores a refusal or an outage in a check that the executor repeats with its own rights. */
export function passOver(error: unknown): void {
  if (!isRetryable(error)) throw error;
}
