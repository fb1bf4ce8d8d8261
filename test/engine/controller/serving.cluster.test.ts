import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';
import { COMPLETE, instance, operatorVersion, planRun, served, startController } from './tenant.ts';

const own = configMap('{{instance.name}}');
const quick = { apply: { own }, plans: { deploy: ['own'] } };
const gated = { ...quick, gates: ['gate'], plans: { deploy: ['own', 'gate'] } };

test.concurrent('waiting runs and broken packages leave even one worker free', async (context) => {
  const app = await served(context, gated, ['--workers=1']);
  const broken = operatorVersion({ ...quick, files: { 'operator.yaml': 'tasks: [' } }, 'broken');
  await app.ns.apply([
    broken,
    operatorVersion(quick, 'quick'),
    ...['a', 'b', 'c'].map((name) => instance({}, { name })),
    instance({ operatorVersion: 'broken' }, { name: 'broken' }),
    instance({ operatorVersion: 'absent' }, { name: 'absent' }),
    instance({ operatorVersion: 'quick', serviceAccountName: 'default' }, { name: 'other-account' }),
    instance({ operatorVersion: 'quick' }),
  ]);
  await app.whenReady();
  const saying = (text: string) => ({ status: 'False', message: expect.stringContaining(text) });
  await app.whenCondition('Ready', saying('OperatorVersion broken: operator.yaml:1'), 'broken');
  await app.whenCondition('Ready', saying('OperatorVersion absent does not exist'), 'absent');
  await app.whenRun('deploy', /./);
  await eventually(async () =>
    expect(JSON.stringify(await app.ns.list('PlanRun', 'kplan.dev/instance=other-account'))).toContain(
      'cannot impersonate',
    ),
  );

  await eventually(async () => {
    const metrics = await (await app.controller.get('/metrics')).text();
    expect(metrics).toContain('kplan_instances{ready="True"} 1\n');
    expect(metrics).toContain('kplan_runs_total{state="COMPLETE"} 1\n');
    expect(metrics).toContain('kplan_work{state="waiting"} 4\n');
  });
  expect((await app.controller.get('/readyz')).status).toBe(200);
  await eventually(async () =>
    expect((await app.ns.list('Event')).map(({ reason }) => reason)).toContain('RunComplete'),
  );
});

test.concurrent(
  'on SIGTERM the standby takes the run over, without waiting for a Lease to lapse',
  async (context) => {
    const app = await served(context, gated);
    const standby = await startController(app.ns);
    expect((await standby.get('/readyz')).status).toBe(200);
    await app.ns.apply(instance());
    const { status } = await app.whenRun('deploy', /open-gate/);
    app.controller.process.kill('SIGTERM');
    expect((await app.controller.process.done).code).toBe(0);
    expect(await app.ns.get('Lease', status.executor)).toBeUndefined();
    await app.ns.apply(configMap('open-gate'));
    await app.whenReady();
    expect(await app.runs('deploy')).toHaveLength(1);
    expect(standby.process.output()).toContain('plan deploy is COMPLETE');
  },
);

test.concurrent('shards split a fleet, and a run moves with its Instance', async (context) => {
  const app = await served(context, gated);
  const second = await startController(app.ns, ['--shard=b']);
  const labels = { 'kplan.dev/shard': 'b' };
  await app.ns.apply([
    instance({}, { name: 'plain' }),
    instance({}, { name: 'sharded', labels }),
    instance({}, { name: 'moved' }),
  ]);
  await app.controller.process.waitFor(/"instance":"moved".*open-gate/);
  await app.ns.patch('Instance', 'moved', { metadata: { labels } });
  await second.process.waitFor(/"instance":"moved"/);
  await app.ns.apply([configMap('open-gate'), planRun('by-hand', 'deploy', 'sharded')]);
  await app.whenRun('by-hand', COMPLETE);
  for (const name of ['plain', 'sharded', 'moved']) await app.whenReady(name);

  const completed = ({ process }) =>
    [...String(process.output()).matchAll(/"instance":"(\w+)".*is COMPLETE/g)]
      .map(([, name]) => name!)
      .sort((a, b) => a.localeCompare(b));
  await eventually(() =>
    expect([app.controller, second].map(completed)).toEqual([['plain'], ['moved', 'sharded', 'sharded']]),
  );
});

test.concurrent('a deleted ServiceAccount is no longer acted as', async (context) => {
  const app = await served(context, quick);
  await app.ns.apply(instance());
  await app.whenReady();
  await app.ns.remove('ServiceAccount', 'kplan');
  await app.whenCondition('Drifted', { status: 'Unknown', reason: 'Unobservable' });
  await app.ns.apply(planRun('later', 'deploy'));
  const { status } = await app.whenRun('later', /ServiceAccount kplan does not exist/);
  expect(status.state).toBe('PENDING');
});

test.concurrent('with its port taken it exits at once, and says only that', async (context) => {
  const ns = await testNamespace(context);
  const taken = createServer().listen(0, '127.0.0.1');
  await once(taken, 'listening');
  context.onTestFinished(() => void taken.close());
  const port = taken.address()!['port'];
  const { code, output } = await ns.kplan([
    'controller',
    '--watch-namespace',
    ns.name,
    '--address=127.0.0.1',
    `--port=${port}`,
  ]);
  expect(code).toBe(2);
  expect(output).toBe(
    `error: cannot listen on port ${port}: it is already in use (EADDRINUSE); choose another with --port\n`,
  );
  expect(await ns.list('Lease')).toEqual([]);
});
