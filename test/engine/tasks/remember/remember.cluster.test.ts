import { expect, test } from 'vitest';
import { phaseOf, testApp } from '../../../support/app.ts';
import { faultProxy } from '../../../support/fault-proxy.ts';
import { configMap, secret } from '../../../support/manifests.ts';
import { eventually } from '../../../support/eventually.ts';

const raise = ['Remember', { count: '{{add (default state.count 0) 1}}' }] as [string, object];
const stateOf = async (app) => (await app.instance()).status.state;

test.concurrent(
  'state keeps its types across tasks, runs and a restore, and parallel tasks lose nothing',
  async (context) => {
    const app = await testApp(context, {
      apply: { show: configMap('show', { count: 'n{{state.count}}' }) },
      tasks: {
        first: ['Remember', { on: true, list: [1, '2'], map: { name: '{{instance.name}}' }, gone: 'x' }],
        a: raise,
        b: raise,
        forget: ['Remember', { gone: null }],
        check: [
          'Assert',
          { that: 'state.on && state.list[0] + 1 == 2 && !has(state.gone)', message: 'wrong' },
        ],
      },
      plans: {
        deploy: {
          phases: [
            phaseOf([{ name: 'first', tasks: ['first'], when: 'size(state) == 0' }], { name: 'first' }),
            phaseOf(['a', 'b', 'forget'], { name: 'together', strategy: 'parallel' }),
            phaseOf(['check', 'show']),
          ],
        },
        more: ['a', 'check', 'show'],
      },
    });
    await app.ok('install');
    const kept = { on: true, list: [1, '2'], map: { name: 'app-instance' } };
    expect(await stateOf(app)).toEqual({ ...kept, count: 2 });

    const { apiVersion, kind, metadata, spec } = await app.instance();
    await app.ns.kubectl(['delete', 'instances.kplan.dev', metadata.name, '--cascade=orphan']);
    for (const run of await app.runs()) await app.ns.remove('PlanRun', run.metadata.name);
    await app.ns.apply({
      apiVersion,
      kind,
      spec,
      metadata: { name: metadata.name, labels: metadata.labels, annotations: metadata.annotations },
    });
    await app.ok('plan trigger --name more');
    expect(await stateOf(app)).toEqual({ ...kept, count: 3 });
    expect((await app.ns.get('ConfigMap', 'show')).data).toEqual({ count: 'n3' });
    expect((await app.ok('get instance app-instance')).stdout).toMatch(/count: 3/);
  },
);

test.concurrent(
  'a kill after the state is stored, and before the run knows it, raises a counter once',
  async (context) => {
    const app = await testApp(context, { tasks: { raise }, plans: { deploy: ['raise'] } });
    const proxy = await faultProxy(context, { namespace: app.ns.name });
    let isStored = false;
    proxy.intercept(({ method, path, body }) => {
      if (method === 'GET' || path.includes('/leases')) return undefined;
      if (isStored) return 'stall';
      isStored = path.endsWith('/instances/app-instance/status') && body.includes('"count":1');
      return undefined;
    });
    const cli = app.ns.start(app.argsOf('install', []), { env: { KUBECONFIG: proxy.kubeconfig } });
    await eventually(async () => expect(await stateOf(app)).toEqual({ count: 1 }));
    cli.kill('SIGKILL');
    await cli.done;
    await app.dropLeases();
    expect((await app.runs())[0].status.state).toBe('IN_PROGRESS');
    await app.ok('plan resume');
    expect(await stateOf(app)).toEqual({ count: 1 });
  },
);

test.concurrent('a secret that arrives through an output is not stored', async (context) => {
  const password = 'very-private-word';
  const app = await testApp(context, {
    parameters: [{ name: 'PASSWORD', secret: true }],
    apply: { login: secret('login', { password: '{{params.PASSWORD}}' }) },
    tasks: {
      read: [
        'Get',
        { apiVersion: 'v1', kind: 'ConfigMap', name: 'leaky', outputs: { url: 'object.data.url' } },
      ],
      note: ['Remember', { plain: 1, url: '{{outputs.read.url}}' }],
    },
    plans: { deploy: ['login', 'read', 'note'] },
  });
  await app.ns.apply(configMap('leaky', { url: `db://admin:${password}@host` }));
  const { output } = await app.exits(1, `install -p PASSWORD=${password}`);
  expect(output).toContain('A secret value was found in outputs.read.url');
  expect(await stateOf(app)).toBeUndefined();
  expect(JSON.stringify([await app.instance(), await app.runs(), output])).not.toContain(password);
});

test.concurrent(
  'diff and a repair use the live state, and nothing that depends on it is pruned',
  async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'NOTE', default: 'one' }],
      apply: {
        route: configMap('route', { to: '{{state.primary}}', note: '{{params.NOTE}}' }),
        own: configMap('of-{{state.primary}}'),
        early: configMap('early'),
      },
      tasks: { first: ['Remember', { primary: 'a' }], move: ['Remember', { primary: 'b' }] },
      plans: {
        deploy: [
          { name: 'first', tasks: ['first'], when: '!has(state.primary)' },
          { name: 'early', tasks: ['early'], when: 'state.primary == "a"' },
          'route',
          'own',
        ],
        move: ['move', 'route'],
      },
    });
    expect((await app.ok('install --dry-run')).stdout).toMatch(/to: "?a/);
    await app.ok('install');
    await app.ok('plan trigger --name move');
    expect((await app.run('diff -p NOTE=two')).stdout).toContain('of-b');
    await app.ns.remove('ConfigMap', 'route');
    await app.ok('update -p NOTE=one');
    expect((await app.ns.get('ConfigMap', 'route')).data.to).toBe('b');
    await app.ok('update -p NOTE=two');
    expect(await app.names('ConfigMap')).toEqual(['early', 'of-a', 'of-b', 'route']);
  },
);
