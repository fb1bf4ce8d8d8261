import { expect, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';
import { privateCluster } from '../../support/private-cluster.ts';
import { account, adminBinding, instance, operatorVersion, startController, tenantIn } from './tenant.ts';

test('the controller serves an Instance whose resourceVersion went back with etcd', async (context) => {
  const cluster = await privateCluster(context);
  const ns = await testNamespace(context, { kubeconfig: cluster.kubeconfig });
  await startController(ns);
  const version = operatorVersion({
    parameters: [{ name: 'LEVEL' }],
    apply: { conf: configMap('conf', { level: '{{params.LEVEL}}' }) },
    plans: { deploy: ['conf'] },
  });
  const rollOut = async (LEVEL: string) => {
    const { metadata } = await ns.apply(instance({ parameters: { LEVEL } }));
    await tenantIn(ns).whenReady();
    await eventually(async () => expect((await ns.get('Instance', 'app')).status.claim).toBeUndefined());
    expect((await ns.get('ConfigMap', 'conf')).data.level).toBe(LEVEL);
    return Number(metadata.resourceVersion);
  };
  await ns.apply([account, adminBinding, version]);
  await rollOut('saved');
  await cluster.saveEtcd();
  // An idle cluster would take longer than the test waits to reach these versions again.
  for (let count = 0; count < 400; count += 1) await ns.apply(configMap('filler', { count: `${count}` }));
  const lost = await rollOut('lost');
  await cluster.restoreEtcd();
  await rollOut('after');
  expect(Number((await ns.get('Instance', 'app')).metadata.resourceVersion)).toBeLessThan(lost);
});
