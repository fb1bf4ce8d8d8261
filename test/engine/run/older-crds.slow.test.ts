import { expect, test } from 'vitest';
import { appFiles, type AppSpec, stepsOf } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';
import { writePackage } from '../../support/package-folder.ts';
import { privateCluster } from '../../support/private-cluster.ts';
import {
  account,
  adminBinding,
  instance,
  operatorVersion,
  startController,
  tenantIn,
} from '../controller/tenant.ts';

test('neither an undo nor state is accepted under CRDs that would drop the record of it', async (context) => {
  const { kubeconfig } = await privateCluster(context);
  const ns = await testNamespace(context, { kubeconfig });
  const plans = { deploy: [{ name: 'up', tasks: ['up'], undo: stepsOf(['down']) }] };
  const folder = await writePackage(
    context,
    appFiles({ apply: { up: configMap('up'), down: configMap('down') }, plans }),
  );
  await ns.kplan(['get', 'instances']);
  const paths = ['status/properties/undo', 'spec/properties/trigger', 'spec/x-kubernetes-validations'].map(
    (field) => `/spec/versions/0/schema/openAPIV3Schema/properties/${field}`,
  );
  await ns.kubectl([
    'patch',
    'crd',
    'planruns.kplan.dev',
    '--type=json',
    '-p',
    JSON.stringify(paths.map((path) => ({ op: 'remove', path }))),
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

  const stateful = { tasks: { note: ['Remember', { a: 1 }] }, plans: { deploy: ['note'] } } satisfies AppSpec;
  const message = "cannot hold the package's state. Run kplan init";
  const refused = await ns.kplan([
    'install',
    await writePackage(context, appFiles(stateful)),
    '--instance',
    'app',
  ]);
  expect(refused).toMatchObject({ code: 2, output: expect.stringContaining(message) });
  await startController(ns);
  await ns.apply([account, adminBinding, operatorVersion(stateful), instance()]);
  const tenant = tenantIn(ns);
  await tenant.whenCondition('Ready', { status: 'False', message: expect.stringContaining(message) });
  await ns.kplan(['init']);
  await tenant.whenReady();
});
