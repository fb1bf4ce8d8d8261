/** The bounds that several modules share. docs/limits.md lists all. */
export const Limits = {
  forEachItems: 500,
  /** Each has its entry in a run's status, which must hold them all. */
  tasksPerPlan: 400,
  objectsPerRun: 2000,
  jobsPerRun: 500,
  childDepth: 8,
  /** Of the values that are not secret, as JSON. A run's status holds the parameters twice, and its arguments. */
  parameterBytes: 100 * 1024,
  argumentBytes: 16 * 1024,
  /** Of the secret values. A Secret holds 1 MiB, and kplan's keep several versions of a value. */
  secretBytes: 200 * 1024,
  timeoutDays: 3650,
  outputBytes: 16 * 1024,
  outputDepth: 64,
  runStatusBytes: 256 * 1024,
  /** Of blocks, parentheses and template calls in a KUDO template. */
  importDepth: 100,
  /** Values and helper calls in one tag, once its Go variables are written out. */
  importExpressionSize: 1000,
  /** Actions in a KUDO template, once its template calls are written out. */
  importActions: 20_000,
  importVariables: 250,
  importBytes: 8 * 1024 * 1024,
  packageBytes: 8 * 1024 * 1024,
  packageFiles: 2000,
  /** Of a download, and of a .tgz both packed and unpacked. */
  archiveBytes: 32 * 1024 * 1024,
  archiveEntries: 10_000,
  archivePathLength: 1000,
  /** Of one template, or one YAML file with its aliases expanded. */
  renderedBytes: 8 * 1024 * 1024,
  renderSteps: 1_000_000,
  /** Of blocks, partials and helper calls in a template, and of brackets in CEL. */
  expressionDepth: 64,
  helperArguments: 1000,
  yamlDepth: 200,
  rangeItems: 100_000,
  celLength: 10_000,
  celCost: 1_000_000,
  patternLength: 2000,
} as const;
