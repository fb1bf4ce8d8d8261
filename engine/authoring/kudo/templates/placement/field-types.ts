// Guesses the type of a field from its name, based on the built-in Kubernetes kinds.

export function holdsQuantity(key: string): boolean {
  return /^(cpu|memory|storage|ephemeral-storage|sizeLimit)$/.test(key);
}

/** Whether the field takes either a number, or a name or percentage. */
export function holdsNumberOrText(key: string): boolean {
  return /^(minAvailable|maxUnavailable|maxSurge|targetPort)$/.test(key);
}

export function holdsText(key: string): boolean {
  return /^(name|namespace|image|value|key|type|claimName)$|(Name|Path|path|Policy)$/.test(key);
}
