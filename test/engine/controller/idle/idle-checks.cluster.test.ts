import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { configMap, secret, sh, workload } from '../../../support/manifests.ts';
import { requireRealPods } from '../../../support/real-pods.ts';
import { COMPLETE, instance, planRun, served } from '../tenant.ts';

const settings = {
  apply: { settings: configMap('settings', { a: '1', b: '1' }) },
  plans: { deploy: ['settings'] },
};
const idle = (container = {}) => workload('Deployment', 'web', { replicas: 0 }, container);

test.concurrent('Ready follows a workload down to the cause, and back', async (context) => {
  const unschedulable = workload(
    'StatefulSet',
    'db',
    { replicas: 0 },
    { resources: { requests: { cpu: '999' } } },
  );
  const app = await served(context, { apply: { db: unschedulable }, plans: { deploy: ['db'] } });
  await app.ns.apply(instance({ drift: 'ignore' }));
  await app.whenReady();
  await app.ns.patch('StatefulSet', 'db', { spec: { replicas: 1 } });
  const message = expect.stringMatching(/^StatefulSet db: .*Insufficient cpu/);
  await app.whenCondition('Ready', { status: 'False', reason: 'Unhealthy', message });
  expect(await app.condition('Reconciling')).toMatchObject({ status: 'True' });
  expect(await app.condition('Drifted')).toBeUndefined();
  await app.ns.patch('StatefulSet', 'db', { spec: { replicas: 0 } });
  await app.whenReady();
  expect(await app.condition('Reconciling')).toBeUndefined();
  expect(await app.runs('deploy')).toHaveLength(1);
});

test.concurrent('drift is reported until it is undone or applied over', async (context) => {
  const tasks = {
    settings: ['Apply', { resources: ['settings.yaml'], preserve: ['data.b'] }] as [string, object],
  };
  const app = await served(context, { ...settings, tasks });
  await app.ns.apply(instance());
  await app.whenReady();
  await app.ns.patch('ConfigMap', 'settings', { data: { a: '2', b: 'theirs' } });
  await app.whenCondition('Drifted', { status: 'True', message: 'ConfigMap settings was changed' });
  await app.ns.patch('ConfigMap', 'settings', { data: { a: '1' } });
  await app.whenCondition('Drifted', { status: 'False' });

  await app.ns.remove('ConfigMap', 'settings');
  await app.whenCondition('Drifted', { status: 'True', message: 'ConfigMap settings was deleted' });
  expect(await app.condition('Ready')).toMatchObject({ status: 'True' });
  await app.ns.apply(planRun('again', 'deploy'));
  await app.whenCondition('Drifted', { status: 'False' });
  expect(await app.runs('deploy')).toHaveLength(2);
});

test.concurrent(
  "undoing a change to a Secret clears the drift, and an autoscaler's size is none",
  async (context) => {
    const app = await served(context, {
      parameters: [{ name: 'PASSWORD', secret: true, generate: { length: 16 } }],
      apply: { app: [secret('login', { password: '{{params.PASSWORD}}' }), idle()] },
      plans: { deploy: ['app'] },
    });
    await app.ns.apply(instance());
    await app.whenReady();
    const { data } = await app.ns.get('Secret', 'login');
    await app.ns.kubectl([
      'patch',
      'deployment/web',
      '--field-manager=keda',
      '-p',
      '{"spec":{"replicas":1}}',
    ]);
    await app.ns.patch('Secret', 'login', { data: { password: 'eA==' } });
    await app.whenCondition('Drifted', { status: 'True', message: 'Secret login was changed' });
    await app.ns.patch('Secret', 'login', { data });
    await app.whenCondition('Drifted', { status: 'False' });
    expect((await app.ns.get('Deployment', 'web')).spec.replicas).toBe(1);
  },
);

test.concurrent('drift is repaired, but only after a run that completed', async (context) => {
  const tasks = { no: ['Assert', { that: 'false', message: 'no' }] as [string, object] };
  const app = await served(context, { ...settings, tasks, plans: { deploy: ['settings'], fail: ['no'] } });
  await app.ns.apply(instance({ drift: 'repair' }));
  await app.whenReady();
  await app.ns.patch('ConfigMap', 'settings', { data: { a: '2' } });
  await eventually(async () => expect((await app.ns.get('ConfigMap', 'settings')).data.a).toBe('1'));
  await app.whenCondition('Drifted', { status: 'False' });

  await app.ns.apply(planRun('failing', 'fail'));
  await app.whenRun('failing', /FAILED/);
  await app.ns.remove('ConfigMap', 'settings');
  await app.whenCondition('Drifted', { status: 'True' });
  expect((await app.ns.get('Instance', 'app')).status).toMatchObject({ owed: [], revision: 2 });
  await app.ns.remove('PlanRun', 'failing');
  await eventually(async () => expect(await app.ns.get('ConfigMap', 'settings')).toBeDefined());
});

test.concurrent('a changed Secret rolls its pods, and a changed valueFrom runs its plan', async (context) => {
  const web = idle({
    envFrom: [{ secretRef: { name: 'theirs' } }],
    env: [{ name: 'A', value: '{{params.A}}' }],
  });
  const app = await served(context, {
    apply: { web },
    plans: { deploy: ['web'] },
    parameters: [{ name: 'A' }],
  });
  const A = { valueFrom: { configMapKeyRef: { name: 'values', key: 'a' } } };
  await app.ns.apply([
    secret('theirs', { KEY: 'one' }),
    configMap('values', { a: 'one' }),
    instance({ parameters: { A } }),
  ]);
  await app.whenReady();
  const template = async () => (await app.ns.get('Deployment', 'web')).spec.template;
  const before = await template();

  await app.ns.patch('Secret', 'theirs', { metadata: { labels: { no: 'data' } } });
  await app.ns.patch('Secret', 'theirs', { stringData: { KEY: 'two' } });
  await eventually(async () => expect((await template()).metadata).not.toEqual(before.metadata));
  await app.whenReady();
  await app.ns.patch('ConfigMap', 'values', { data: { a: 'two' } });
  await eventually(async () => expect((await template()).spec.containers[0].env[0].value).toBe('two'));
  expect(await app.runs('deploy')).toHaveLength(3);
});

test.concurrent(
  'a schedule catches up once, waits while suspended, and reports a bad time zone',
  async (context) => {
    const app = await served(context, { ...settings, plans: { deploy: ['settings'], backup: ['settings'] } });
    const schedules = [{ plan: 'backup', cron: '0 0 1 1 *', timeZone: 'Asia/Tokyo' }];
    await app.ns.apply(instance({ schedules }));
    const times = async () => (await app.ns.get('Instance', 'app')).status.schedules;
    const key = await eventually(async () => Object.keys(await times())[0]!);

    await app.ns.apply([instance({ schedules, suspend: true }), planRun('held', 'deploy')]);
    await app.whenRun('held', /is suspended/);
    await app.ns.patch(
      'Instance',
      'app',
      { status: { schedules: { [key]: '2001-01-01T00:00:00Z' } } },
      { subresource: 'status' },
    );
    expect(await app.runs('backup')).toEqual([]);
    await app.ns.apply(instance({ schedules }));
    await app.whenRun('backup', COMPLETE);
    await eventually(async () => expect((await times())[key]).toMatch(/-12-31T15:00:00/));

    await app.ns.apply(instance({ schedules: [{ ...schedules[0], timeZone: 'Mars/Olympus' }] }));
    await app.whenCondition('Scheduled', {
      status: 'False',
      message: expect.stringContaining('Mars/Olympus'),
    });
    expect(await app.runs('backup')).toHaveLength(1);
  },
);

test.concurrent('schedules go on while the source of a value is missing', async (context) => {
  const app = await served(context, {
    ...settings,
    parameters: [{ name: 'REGION' }],
    plans: { ...settings.plans, backup: ['settings'] },
  });
  const parameters = { REGION: { valueFrom: { configMapKeyRef: { name: 'site', key: 'region' } } } };
  const schedules = [{ plan: 'backup', cron: '0 0 1 1 *' }];
  await app.ns.apply([configMap('site', { region: 'north' }), instance({ parameters, schedules })]);
  const key = await eventually(
    async () => Object.keys((await app.ns.get('Instance', 'app')).status.schedules)[0]!,
  );
  await app.ns.remove('ConfigMap', 'site');
  await app.whenCondition('Ready', { status: 'False', message: expect.stringContaining('site') });
  const missed = { status: { schedules: { [key]: '2001-01-01T00:00:00Z' } } };
  await app.ns.patch('Instance', 'app', missed, { subresource: 'status' });
  expect((await app.whenRun('backup', COMPLETE)).status.inputs.values.parameters).toEqual({
    REGION: 'north',
  });
});

test.concurrent('a Secret that is deleted restarts no pod', async (context) => {
  const web = idle({ envFrom: [{ secretRef: { name: 'theirs' } }] });
  const app = await served(context, { apply: { web }, plans: { deploy: ['web'] } });
  await app.ns.apply([secret('theirs', { KEY: 'one' }), instance()]);
  await app.whenReady();
  await app.ns.remove('Secret', 'theirs');
  const { stdout } = await app.ns.kplan(['update', '--instance', 'app']);
  expect(stdout).toContain('no plan had to run');
  expect(await app.runs('deploy')).toHaveLength(1);
});

test.concurrent('update stores lost values again, though the controller sees no change', async (context) => {
  const app = await served(context, {
    parameters: [{ name: 'PASSWORD', secret: true, generate: {} }],
    apply: { login: secret('login', { PASSWORD: '{{params.PASSWORD}}' }) },
    plans: { deploy: ['login'] },
  });
  await app.ns.apply(instance());
  await app.whenReady();
  const { data } = await app.ns.get('Secret', 'login');
  await app.ns.remove('Secret', 'app-kplan-values');
  const { code, output } = await app.ns.kplan(['update', '--instance', 'app']);
  expect(code, output).toBe(0);
  expect(await app.runs('deploy')).toMatchObject([1, 2].map(() => ({ status: { state: 'COMPLETE' } })));
  expect((await app.ns.get('Secret', 'login')).data).toEqual(data);
});

test.concurrent('a secret that a probe prints between runs is masked', async (context) => {
  await requireRealPods(context);
  const db = workload(
    'StatefulSet',
    'db',
    { replicas: 0 },
    {
      envFrom: [{ secretRef: { name: 'login' } }],
      readinessProbe: { exec: { command: sh('echo "denied: $PASSWORD"; false') }, periodSeconds: 1 },
    },
  );
  const app = await served(context, {
    parameters: [{ name: 'PASSWORD', secret: true, default: 'planted-word' }],
    apply: { db: [secret('login', { PASSWORD: '{{params.PASSWORD}}' }), db] },
    plans: { deploy: ['db'] },
  });
  await app.ns.apply(instance());
  await app.whenReady();
  await app.ns.patch('StatefulSet', 'db', { spec: { replicas: 1 } });
  await app.whenCondition('Ready', { message: expect.stringContaining('denied: ') });
  expect((await app.condition('Ready')).message).toContain('denied: [redacted]');
});

test.concurrent('runs that fail before they begin are trimmed too', async (context) => {
  const app = await served(context, settings);
  const schedules = Array.from({ length: 12 }, (_, day) => ({ plan: 'typo', cron: `0 0 ${day + 1} 1 *` }));
  await app.ns.apply(instance({ schedules }));
  const times = async () => (await app.ns.get('Instance', 'app')).status.schedules;
  const keys = await eventually(async () => Object.keys(await times()));
  const missed = Object.fromEntries(keys.map((key) => [key, '2001-01-01T00:00:00Z']));
  await app.ns.patch('Instance', 'app', { status: { schedules: missed } }, { subresource: 'status' });
  await eventually(async () =>
    expect((await app.runs('typo')).map(({ status }) => status?.state)).toEqual(Array(10).fill('FAILED')),
  );
});
