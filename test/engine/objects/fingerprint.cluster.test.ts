import { expect, test } from 'vitest';
import { fingerprintOf, hasDrifted } from '../../../engine/objects/fingerprint.ts';
import { secret, workload } from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';
import { connect } from '../kube/client.ts';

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
