// Adds to the public options of an operation one that only the engine itself uses.
import type { RunOptions } from './outcome.ts';

/** The options of an operation that writes a spec or creates a run, and then waits. */
export interface WriteOptions extends RunOptions {
  /** Is called just before that write, and may throw to prevent it. The signal alone only ends the wait. */
  beforeWrite?(): void;
}
