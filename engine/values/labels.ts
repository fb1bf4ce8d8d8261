// These are stored in users' clusters: never rename one.
export const API_VERSION = 'kplan.dev/v1';

export const Label = {
  instance: 'kplan.dev/instance',
  instanceNamespace: 'kplan.dev/instance-namespace',
  operator: 'kplan.dev/operator',
  managedBy: 'app.kubernetes.io/managed-by',
  plan: 'kplan.dev/plan',
  run: 'kplan.dev/run',
  cause: 'kplan.dev/cause',
  template: 'kplan.dev/template',
  execution: 'kplan.dev/execution',
  controller: 'kplan.dev/controller',
  executorOf: 'kplan.dev/executor-of',
  shard: 'kplan.dev/shard',
} as const;

export const Annotation = {
  keep: 'kplan.dev/keep',
  hashIgnore: 'kplan.dev/hash-ignore',
  configHash: 'kplan.dev/config-hash',
  rolling: 'kplan.dev/rolling',
  executor: 'kplan.dev/executor',
  purge: 'kplan.dev/purge',
  ttl: 'kplan.dev/ttl-seconds-after-finished',
  force: 'kplan.dev/force',
  instanceUid: 'kplan.dev/instance-uid',
  namespaces: 'kplan.dev/namespaces',
} as const;

export const FINALIZER = 'kplan.dev/uninstall';
