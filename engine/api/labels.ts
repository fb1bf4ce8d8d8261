// Names kplan's labels, annotations and finalizer. They are stored in users' clusters, so never rename one.

export const API_VERSION = 'kplan.dev/v1';

export const Label = {
  instance: 'kplan.dev/instance',
  instanceNamespace: 'kplan.dev/instance-namespace',
  operator: 'kplan.dev/operator',
  managedBy: 'app.kubernetes.io/managed-by',
  plan: 'kplan.dev/plan',
  run: 'kplan.dev/run',
  role: 'kplan.dev/role',
  cause: 'kplan.dev/cause',
  template: 'kplan.dev/template',
  execution: 'kplan.dev/execution',
  controller: 'kplan.dev/controller',
  executorOf: 'kplan.dev/executor-of',
  shard: 'kplan.dev/shard',
  test: 'kplan.dev/test',
  copyOf: 'kplan.dev/copy-of',
  rendering: 'kplan.dev/rendering',
  helmRecord: 'kplan.dev/helm-record',
  savedObjects: 'kplan.dev/saved-objects',
} as const;

export const Annotation = {
  keep: 'kplan.dev/keep',
  hashIgnore: 'kplan.dev/hash-ignore',
  configHash: 'kplan.dev/config-hash',
  fromHelm: 'kplan.dev/from-helm',
  rolling: 'kplan.dev/rolling',
  executor: 'kplan.dev/executor',
  purge: 'kplan.dev/purge',
  ttl: 'kplan.dev/ttl-seconds-after-finished',
  force: 'kplan.dev/force',
  instanceUid: 'kplan.dev/instance-uid',
  namespace: 'kplan.dev/namespace',
  savedState: 'kplan.dev/saved-state',
  requestedBy: 'kplan.dev/requested-by',
  begun: 'kplan.dev/begun',
  successorOf: 'kplan.dev/successor-of',
} as const;

/** The labels of the Secrets in which kplan keeps copies of packages, renderings of charts and Helm's old records. */
export const STORAGE_LABELS = [Label.copyOf, Label.rendering, Label.helmRecord];

/** Where kubectl keeps a copy of the whole object, data included. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export const FINALIZER = 'kplan.dev/uninstall';
