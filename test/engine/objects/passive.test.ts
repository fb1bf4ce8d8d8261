import { expect, test } from 'vitest';
import type { View } from '../../../engine/kube/view.ts';
import { arePassive } from '../../../engine/objects/passive.ts';
import { claim, configMap, job, secret, workload } from '../../support/manifests.ts';

const of = (apiVersion: string, kind: string, spec = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'x' },
  spec,
});
const view = { resource: async (_version, kind) => ({ hasStatus: kind === 'Widget' }) } as View;
const rule = (kind: string, healthy: string) => [{ apiVersion: 'example.com/v1', kind, healthy }];

test.for<[string, object, boolean, object[]?]>([
  ['a ConfigMap', configMap('x'), true],
  ['a Secret', secret('x', {}), true],
  ['a Role', of('rbac.authorization.k8s.io/v1', 'Role'), true],
  ['a Service', of('v1', 'Service'), true],
  ['a Service with a node port', of('v1', 'Service', { type: 'NodePort' }), false],
  ['a Deployment', workload('Deployment', 'x'), false],
  ['a Job', job('x', 'true'), false],
  ['a CronJob', of('batch/v1', 'CronJob', { jobTemplate: { spec: { template: { spec: {} } } } }), false],
  ['a Pod', of('v1', 'Pod'), false],
  ['a claim', claim('x'), false],
  ['a Namespace', of('v1', 'Namespace'), false],
  ['a webhook', of('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration'), false],
  ['a custom resource with no status', of('example.com/v1', 'Note'), true],
  ['a custom resource with a status', of('example.com/v1', 'Widget'), false],
  ['one that a rule accepts as it is', of('example.com/v1', 'Widget'), true, rule('Widget', 'true')],
  ['one that a rule judges', of('example.com/v1', 'Note'), false, rule('Note', 'object.spec.ok')],
])('whether %s is passive', async ([, object, expected, rules]) => {
  expect(await arePassive([{ object: object as never }], rules as never, view)).toBe(expected);
});
