// Defines the exit codes, and the error that ends a command with one of them.
/** Scripts depend on these: never renumber one. */
export const Exit = {
  done: 0,
  /** The run FAILED or was CANCELLED, or a comparison or check found something. */
  failed: 1,
  badInput: 2,
  cluster: 3,
  unfinished: 4,
} as const;

/** One of the codes that a command can exit with. */
export type ExitCode = (typeof Exit)[keyof typeof Exit];

/** Ends the command with this message and code. */
export class ExitError extends Error {
  override name = 'ExitError';
  readonly code: ExitCode;

  constructor(code: ExitCode, message: string) {
    super(message);
    this.code = code;
  }
}
