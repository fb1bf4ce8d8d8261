// Defines what one run of Helm may use. docs/limits.md lists these limits.

/** The limits on one run of Helm. */
export interface HelmLimits {
  seconds: number;
  outputBytes: number;
  memoryBytes: number;
}

export const MIB = 2 ** 20;
export const HELM_LIMITS: HelmLimits = { seconds: 120, outputBytes: 32 * MIB, memoryBytes: 512 * MIB };

/** How many runs one process has at a time. The controller's memory limit allows for this many. */
export const HELM_RUNS = 2;

/** The YAML of one object. The API server takes 1.5 MiB of JSON, and the parser needs far more memory than text. */
export const OBJECT_BYTES = 4 * MIB;
