// Tests what a repair does to the pods and children of a rollout that it pauses. A command is the executor.
import { expect, test } from 'vitest';
import { appFiles, testApp, type TestApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap, sh, workload } from '../../../support/manifests.ts';
import { requireRealPods } from '../../../support/real-pods.ts';

const triggers = [
  {
    name: 'down',
    watch: { apiVersion: 'v1', kind: 'ConfigMap', name: 'broken' },
    when: 'object == null',
    plan: 'failover',
    preempt: true,
  },
];
const pair = (name: string) =>
  workload('StatefulSet', name, { replicas: 2, podManagementPolicy: 'Parallel' });

async function repair({ ns }: TestApp, name: string) {
  await ns.apply({
    apiVersion: 'kplan.dev/v1',
    kind: 'PlanRun',
    metadata: { name },
    spec: { instance: 'app-instance', plan: 'failover', trigger: { name: 'down', preempt: true } },
  });
  await eventually(async () => expect((await ns.get('PlanRun', name)).status?.state).toBe('COMPLETE'), {
    timeout: 120_000,
  });
}

test.concurrent("a repair's Scale and Operator leave a rollout as far as it had got", async (context) => {
  const store = appFiles({
    operator: { name: 'store' },
    parameters: [{ name: 'SIZE', type: 'integer' }],
    apply: { config: configMap('store', { size: '{{params.SIZE}}' }) },
    plans: { deploy: ['config'] },
  });
  const app = await testApp(context, {
    parameters: [{ name: 'SIZE', type: 'integer', default: 2 }],
    gates: ['drain', 'end'],
    apply: { db: pair('db') },
    tasks: {
      scale: ['Scale', { statefulSet: 'db', replicas: '{{params.SIZE}}' }],
      store: ['Operator', { package: './store', parameters: { SIZE: '{{params.SIZE}}' } }],
    },
    plans: {
      deploy: ['db', 'store'],
      update: ['drain', 'scale', 'store', 'end'],
      failover: ['scale', 'store'],
    },
    operator: { triggers },
    files: Object.fromEntries(Object.entries(store).map(([path, file]) => [`store/${path}`, file])),
  });
  const sizes = async () => [
    (await app.ns.get('StatefulSet', 'db')).spec.replicas,
    (await app.ns.get('ConfigMap', 'store')).data.size,
  ];
  await app.ok('install');
  const command = app.start('update -p SIZE=1');
  await app.whenActive(/open-drain/);
  await repair(app, 'before');
  expect(await sizes()).toEqual([2, '2']);
  await app.open('drain');
  await app.whenActive(/open-end/);
  await repair(app, 'after');
  expect(await sizes()).toEqual([1, '1']);
  await app.open('end');
  const { code, output } = await command.done;
  expect(code, output).toBe(0);
});

test.concurrent('an Exec in several pods keeps its outputs through a pause', async (context) => {
  await requireRealPods(context);
  const script =
    'echo x >> /tmp/runs; until [ -e /tmp/go ]; do sleep 0.1; done; echo RUNS=$(wc -l < /tmp/runs)';
  const app = await testApp(context, {
    apply: { db: pair('db') },
    gates: ['repair'],
    tasks: {
      count: ['Exec', { selector: { app: 'db' }, command: sh(script), outputs: true }],
      go: ['Exec', { selector: { app: 'db' }, command: ['touch', '/tmp/go'] }],
    },
    plans: { deploy: ['db', 'count'], failover: ['go', 'repair'] },
    operator: { triggers },
  });
  const command = app.start('install');
  const { name } = (await app.whenActive(/"command":\{/)).metadata;
  const repaired = repair(app, 'repair');
  await app.whenActive(/open-repair/);
  await eventually(async () =>
    expect(JSON.stringify((await app.ns.get('PlanRun', name)).status)).toContain('"done":["db-0"'),
  );
  await app.open('repair');
  await repaired;
  const { code, output } = await command.done;
  expect(code, output).toBe(0);
  expect((await app.ns.get('PlanRun', name)).status.outputs.count).toEqual({
    'db-0': { RUNS: '1' },
    'db-1': { RUNS: '1' },
  });
});
