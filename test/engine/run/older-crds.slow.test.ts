import { expect, test } from 'vitest';
import { appFiles, stepsOf } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';
import { writePackage } from '../../support/package-folder.ts';
import { privateCluster } from '../../support/private-cluster.ts';

test('a plan with an undo does not begin under CRDs that would drop the record of it', async (context) => {
  const { kubeconfig } = await privateCluster(context);
  const ns = await testNamespace(context, { kubeconfig });
  const plans = { deploy: [{ name: 'up', tasks: ['up'], undo: stepsOf(['down']) }] };
  const folder = await writePackage(
    context,
    appFiles({ apply: { up: configMap('up'), down: configMap('down') }, plans }),
  );
  await ns.kplan(['get', 'instances']);
  const path = '/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/undo';
  await ns.kubectl([
    'patch',
    'crd',
    'planruns.kplan.dev',
    '--type=json',
    '-p',
    JSON.stringify([{ op: 'remove', path }]),
  ]);
  // The server takes up a changed schema a moment after it has stored it.
  await ns.apply({
    apiVersion: 'kplan.dev/v1',
    kind: 'PlanRun',
    metadata: { name: 'probe' },
    spec: { instance: 'none', plan: 'none' },
  });
  const status = JSON.stringify({ status: { state: 'COMPLETE', undo: [] } });
  await eventually(async () => {
    await ns.kubectl(['patch', 'planrun', 'probe', '--subresource=status', '--type=merge', '-p', status]);
    expect((await ns.get('PlanRun', 'probe')).status).toEqual({ state: 'COMPLETE' });
  });
  expect(await ns.kplan(['install', folder])).toMatchObject({
    code: 1,
    output: expect.stringContaining('Run kplan init'),
  });
  expect(await ns.list('ConfigMap', 'kplan.dev/instance')).toEqual([]);
});
