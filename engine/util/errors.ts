// Defines the errors for bad input, which every layer throws.

/** The command line, package, parameter or kubeconfig is wrong. The message is shown to the user as it is. */
export class InputError extends Error {
  override name = 'InputError';
}

/** A plan would do more than one run may. */
export class RunLimitError extends InputError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
