// Writes a count with its noun, for messages.

/** Returns text such as `1 pod` or `3 pods`. */
export function counted(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
