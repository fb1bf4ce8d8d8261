/** Every bound on a package or a run. docs/limits.md explains each. */
export const Limits = {
  forEachItems: 500,
  objectsPerRun: 2000,
  jobsPerRun: 500,
  childDepth: 8,
  outputBytes: 16 * 1024,
  runStatusBytes: 256 * 1024,
} as const;
