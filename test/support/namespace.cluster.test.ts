import { expect, test } from 'vitest';
import { testNamespace } from './namespace.ts';

test.concurrent('objects are written, read and removed by the names that kubectl knows', async (context) => {
  const ns = await testNamespace(context);
  await ns.apply('{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {x: one}}}');
  await ns.patch('cm', 'a', { data: { key: 'value' } });
  expect(await ns.list('configmaps', 'x=one')).toMatchObject([{ kind: 'ConfigMap', data: { key: 'value' } }]);
  await ns.remove('ConfigMap', 'a');
  expect(await ns.get('ConfigMap', 'a')).toBeUndefined();
});

test.concurrent("a ServiceAccount's kubeconfig has its identity and no more rights", async (context) => {
  const ns = await testNamespace(context);
  const env = { KUBECONFIG: await ns.kubeconfigFor('nobody') };
  const { stderr } = await ns.kubectl(['get', 'secrets'], { env });
  expect(stderr).toContain(`"system:serviceaccount:${ns.name}:nobody" cannot list`);
});
