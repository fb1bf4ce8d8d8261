// Defines the limits that several modules share. docs/limits.md lists all limits.

export const Limits = {
  forEachItems: 500,
  /** Each task has an entry in the run's status, which must hold them all. */
  tasksPerPlan: 400,
  objectsPerRun: 2000,
  jobsPerRun: 500,
  childDepth: 8,
  /** How deep plans may call plans. */
  callDepth: 8,
  /** Loops multiply through calls, and a run is predicted before it begins. */
  callsPerRun: 10_000,
  /** The JSON size of the non-secret values. A run's status holds the parameters twice, and its arguments. */
  parameterBytes: 100 * 1024,
  argumentBytes: 16 * 1024,
  /**
   * The size of the secret values. A Secret holds 1 MiB, and kplan keeps several versions of a value in one.
   */
  secretBytes: 200 * 1024,
  timeoutDays: 3650,
  outputBytes: 16 * 1024,
  outputDepth: 64,
  runStatusBytes: 256 * 1024,
  /** The nesting of blocks, parentheses and template calls in a KUDO template. */
  importDepth: 100,
  /** The number of values and helper calls in one tag, after its Go variables are inlined. */
  importExpressionSize: 1000,
  /** The number of actions in a KUDO template, after its template calls are inlined. */
  importActions: 20_000,
  importVariables: 250,
  importBytes: 8 * 1024 * 1024,
  packageBytes: 8 * 1024 * 1024,
  packageFiles: 2000,
  /** The size of all charts in a package, with their subcharts unpacked. */
  chartBytes: 16 * 1024 * 1024,
  /** The size of a download, and of a .tgz both packed and unpacked. */
  archiveBytes: 32 * 1024 * 1024,
  archiveEntries: 10_000,
  archivePathLength: 1000,
  /** The size of one rendered template, or of one YAML file with its aliases expanded. */
  renderedBytes: 8 * 1024 * 1024,
  renderSteps: 1_000_000,
  /** The nesting of blocks, partials and helper calls in a template, and of brackets in CEL. */
  expressionDepth: 64,
  helperArguments: 1000,
  yamlDepth: 200,
  rangeItems: 100_000,
  celLength: 10_000,
  celCost: 1_000_000,
  patternLength: 2000,
} as const;
