// Retries an action while its error may still go away.
import { backOff, pause, type Signals, throwIfAborted } from '../util/abort.ts';
import { messageOf } from '../util/errors.ts';
import { ApiError, isConflict, isPermanent, UnreachableError, UnservedKindError } from './errors.ts';

/** Something that is needed does not exist yet, and no watch will report when it does. */
export class NotYetError extends Error {
  override name = 'NotYetError';
}

const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 3000;

/**
 * Whether someone may still fix the cause, such as a missing right, a full quota, an outage or a missing CRD.
 */
export function isRetryable(error: unknown): boolean {
  if (error instanceof ApiError) return !isPermanent(error);
  return (
    error instanceof UnreachableError || error instanceof UnservedKindError || error instanceof NotYetError
  );
}

/** Repeats `action` while its error is retryable. Conflicts are routine, so they are not reported. */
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
export function ignoreRetryable(error: unknown): void {
  if (!isRetryable(error)) throw error;
}
