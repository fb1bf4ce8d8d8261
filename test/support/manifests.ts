// Small manifests for test packages, as template text. Fields may hold {{expressions}}.
import { stringify } from 'yaml';

export const sh = (script: string) => ['sh', '-c', script];

/** A string such as `=params.N` becomes an unquoted {{params.N}}, which keeps its type. */
export function yaml(...objects: object[]) {
  const style = {
    lineWidth: 0,
    defaultStringType: 'QUOTE_DOUBLE',
    defaultKeyType: 'PLAIN',
    aliasDuplicateObjects: false,
    doubleQuotedAsJSON: true,
  } as const;
  return objects.map((object) => stringify(object, style).replaceAll(/"=([\w.]+)"/g, '{{$1}}')).join('---\n');
}

export function podSpec(script: string, container = {}, spec = {}) {
  const main = { name: 'main', image: 'busybox:1.35', command: sh(script), ...container };
  return {
    terminationGracePeriodSeconds: 0,
    automountServiceAccountToken: false,
    containers: [main],
    ...spec,
  };
}

export function job(name: string, script: string, spec = {}, container = {}) {
  const template = { spec: podSpec(script, container, { restartPolicy: 'Never' }) };
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name },
    spec: { backoffLimit: 0, template, ...spec },
  };
}

export function configMap(name: string, data = {}, metadata = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ...metadata }, data };
}

export function secret(name: string, stringData: object) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData };
}

export function workload(kind: 'Deployment' | 'StatefulSet', name: string, spec = {}, container = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpec('sleep 3600', container) };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec: { replicas: 1, selector: { matchLabels: labels }, template, ...spec },
  };
}

export function claim(name: string, metadata = {}) {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name, ...metadata }, spec };
}

export function clusterRole(name: string) {
  return { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name }, rules: [] };
}

/** A Role with these rules, bound to the ServiceAccount of the same name. */
export function grant(name: string, rules: object[]) {
  const apiGroup = 'rbac.authorization.k8s.io';
  const common = { apiVersion: `${apiGroup}/v1`, metadata: { name } };
  return [
    { ...common, kind: 'Role', rules },
    {
      ...common,
      kind: 'RoleBinding',
      roleRef: { apiGroup, kind: 'Role', name },
      subjects: [{ kind: 'ServiceAccount', name }],
    },
  ];
}

/** Registers an API group that nothing serves. No namespace can finish its deletion while it exists. */
export function unavailableApi(group: string) {
  const service = { namespace: 'default', name: 'absent' };
  return {
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: `v1.${group}` },
    spec: { group, version: 'v1', groupPriorityMinimum: 100, versionPriority: 100, service },
  };
}
