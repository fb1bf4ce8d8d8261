import { expect, test } from 'vitest';
import {
  fingerprintOf,
  hasDrifted,
  hasLostOnlyReplicas,
  hasSameContent,
} from '../../../../engine/objects/fields/fingerprint.ts';
import { secret, workload } from '../../../support/manifests.ts';
import { testNamespace } from '../../../support/namespace.ts';
import { connect } from '../../kube/client.ts';

const web = {
  ...workload('Deployment', 'web', { replicas: 0, minReadySeconds: 1 }),
  metadata: { name: 'web', labels: { 'a.b/c': '1' } },
};

test.concurrent.for([
  { name: 'a changed field', changes: [{ spec: { minReadySeconds: 2 } }], drifted: true },
  { name: 'a removed field', changes: [{ metadata: { labels: null } }], drifted: true },
  { name: 'an added field', changes: [{ spec: { paused: true } }], drifted: false },
  {
    name: 'a change that was undone',
    changes: [{ spec: { minReadySeconds: 2 } }, { spec: { minReadySeconds: 1 } }],
    drifted: false,
  },
  {
    name: 'a preserved field',
    changes: [{ metadata: { labels: { 'a.b/c': '2' } } }],
    ignored: ['metadata.labels["a.b/c"]'],
    drifted: false,
  },
])('$name is drift: $drifted', async ({ changes, ignored = [], drifted }, context) => {
  const ns = await testNamespace(context);
  const cluster = await connect(context, { kubeconfig: ns.kubeconfig, namespace: ns.name });
  const fingerprint = fingerprintOf(await cluster.apply(web, { fieldManager: 'kplan/a/b' }), ignored);
  for (const change of changes) await ns.patch('Deployment', 'web', change);
  expect(hasDrifted(await ns.get('Deployment', 'web'), fingerprint)).toBe(drifted);
});

test("a Secret's fingerprint owes nothing to its data", () => {
  const holding = (password: string) => fingerprintOf(secret('a', { password }), []);
  expect(holding('one')).toBe(holding('two'));
});

test("with a salt it tells a Secret's data, but only to those who have the salt", () => {
  const holding = (password: string) => ({ ...secret('a', {}), data: { password } });
  const fingerprint = fingerprintOf(holding('one'), [], 'salt');
  expect(hasSameContent(holding('one'), fingerprint, 'salt')).toBe(true);
  expect(hasSameContent(holding('two'), fingerprint, 'salt')).toBe(false);
  expect(hasSameContent(holding('one'), fingerprint, '')).toBe(false);
});

test.concurrent('a changed size is told apart from other changes', async (context) => {
  const ns = await testNamespace(context);
  const cluster = await connect(context, { kubeconfig: ns.kubeconfig, namespace: ns.name });
  const paused = { ...web, spec: { ...web.spec, paused: true } };
  const fingerprint = fingerprintOf(await cluster.apply(paused, { fieldManager: 'kplan/a/b' }), []);
  const after = async (spec: object) =>
    hasLostOnlyReplicas(await ns.patch('Deployment', 'web', { spec }), fingerprint);
  expect([await after({ replicas: 2 }), await after({ minReadySeconds: 2 })]).toEqual([true, false]);
});
