// What the name of a field says about its value, across Kubernetes' own kinds.

export function holdsQuantity(key: string): boolean {
  return /^(cpu|memory|storage|ephemeral-storage|sizeLimit)$/.test(key);
}

/** A number, or else a name or a percentage. */
export function holdsNumberOrText(key: string): boolean {
  return /^(minAvailable|maxUnavailable|maxSurge|targetPort)$/.test(key);
}

export function holdsText(key: string): boolean {
  return /^(name|namespace|image|value|key|type|claimName)$|(Name|Path|path|Policy)$/.test(key);
}
