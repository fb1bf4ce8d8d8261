// Defines what the render steps and the cluster steps of a test have in common.
import type { Package } from '../../package/package.ts';
import { InputError } from '../../util/errors.ts';
import type { StepEnding } from './assertions.ts';
import type { ObjectAssertion } from './test-files.ts';

/** How a step's action ended, with a way to check assertions against the result. */
export interface StepResult extends StepEnding {
  /** Returns what is wrong, or undefined if the assertion holds. */
  check(assertion: string | ObjectAssertion): Promise<string | undefined>;
  /** Keeps the step's `outputs` for later steps. It is called once the step has passed. */
  saveOutputs?(): Promise<void>;
}

/** The package under test. */
export interface Subject {
  package: Package;
  /** What the paths of other packages are relative to. */
  folder: string;
}

/** Turns a refusal of the step's input into the step's ending, and rethrows any other error. */
export function refusal(error: unknown): StepEnding {
  if (!(error instanceof InputError)) throw error;
  return { state: 'REFUSED', message: error.message, plans: [] };
}
