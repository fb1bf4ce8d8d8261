// Manifests for the tests of removal: a custom kind, and an operator that may change its objects.
import { grant, podSpec, workload } from '../../support/manifests.ts';

export const keep = { annotations: { 'kplan.dev/keep': 'true' } };

export const marked = (object, metadata: object) => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
});

/** A Deployment with no pods, whose template has these fields. */
export function idle(name: string, pod = {}, container = {}) {
  const template = { metadata: { labels: { app: name } }, spec: podSpec('sleep 3600', container, pod) };
  return workload('Deployment', name, { replicas: 0, template });
}

export const mounting = (claimName: string) => ({
  volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
});

export function definition(group: string, versions = [{ name: 'v1', served: true, storage: true }]) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: versions.map((version) => ({ ...version, schema })),
    },
  };
}

export function widget(group: string, name: string, metadata = {}) {
  return { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name, ...metadata } };
}

export function operatorOf(group: string) {
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'operator' } },
    ...grant('operator', [{ apiGroups: [group], resources: ['widgets'], verbs: ['update'] }]),
    idle('operator', { serviceAccountName: 'operator' }),
  ];
}
