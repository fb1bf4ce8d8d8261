/** The user's usage, package, parameter or kubeconfig is wrong. The message is complete as it stands. */
export class InputError extends Error {
  override name = 'InputError';
}

/** A plan would do more than one run may. */
export class RunLimitError extends InputError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
