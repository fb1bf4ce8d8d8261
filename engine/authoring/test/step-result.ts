import type { Package } from '../../package/package.ts';
import { InputError } from '../../util/errors.ts';
import type { StepEnding } from './assertions.ts';
import type { ObjectAssertion } from './test-files.ts';

/** What a step's action came to, and the means to look at it. */
export interface StepResult extends StepEnding {
  /** Gives what is wrong, or nothing. */
  check(assertion: string | ObjectAssertion): Promise<string | undefined>;
}

export interface Subject {
  package: Package;
  /** What the paths of other packages are relative to. */
  folder: string;
}

/** The step's ending, if the error is a refusal of its input. */
export function refusal(error: unknown): StepEnding {
  if (!(error instanceof InputError)) throw error;
  return { state: 'REFUSED', message: error.message, plans: [] };
}
