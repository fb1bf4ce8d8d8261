import { expect, test, type TestContext } from 'vitest';
import { connect, InputError, loadPackage } from '../../../engine/index.ts';
import { phaseOf, testApp } from '../../support/app.ts';
import { ensureInitialized } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { configMap, secret } from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';

const instance = 'mine';

/** The client's own namespace does not exist, so a request that forgets its namespace fails. */
async function setUp(context: TestContext, kubeconfig?: string) {
  const app = await testApp(context, {
    parameters: [
      { name: 'SIZE', type: 'integer', default: 1 },
      { name: 'PASSWORD', secret: true, default: 'none-given' },
    ],
    apply: {
      config: [
        configMap('config', { size: '{{params.SIZE}}' }),
        secret('login', { p: '{{params.PASSWORD}}' }),
      ],
    },
    tasks: { ask: ['Approve', { message: 'continue?' }] },
    plans: {
      deploy: ['config'],
      risky: {
        parameters: [
          { name: 'WHY', default: '' },
          { name: 'TOKEN', secret: true, default: '' },
        ],
        phases: [phaseOf(['ask'])],
      },
    },
  });
  await ensureInitialized();
  const kplan = await connect({ kubeconfig: kubeconfig ?? app.ns.kubeconfig, namespace: 'absent' });
  context.onTestFinished(() => kplan.close());
  return { app, kplan, it: { instance, namespace: app.ns.name } };
}

const names = (objects) => objects.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);

test.concurrent('one client changes, lists and removes Instances in several namespaces', async (context) => {
  const [{ app, kplan, it }, other] = await Promise.all([setUp(context), testNamespace(context)]);
  const pkg = await loadPackage(app.folder);
  expect(pkg).toEqual({ name: 'app', version: '1.0.0' });
  const twin = { instance, namespace: other.name };
  await Promise.all([it, twin].map((each) => kplan.install({ ...each, package: pkg })));
  const size = async (ns = app.ns) => (await ns.get('ConfigMap', 'config')).data.size;

  const parameters = { SIZE: 2, PASSWORD: 'hunter2-hunter2' };
  const change = await kplan.prepare({ action: 'update', ...it, parameters });
  const diff = await kplan.diff({ ...it, parameters });
  expect(diff.parameters).toEqual([
    { name: 'SIZE', before: 1, after: 2 },
    { name: 'PASSWORD', secret: true },
  ]);
  expect(diff.objects.map(({ name }) => name).sort()).toEqual(['config', 'login']);
  const shown = JSON.stringify([diff, change, await change.manifests()]);
  expect(shown).not.toMatch(new RegExp(`hunter2|${btoa(parameters.PASSWORD)}`));
  expect([change.plans, await size()]).toEqual([['deploy'], '1']);
  expect((await change.apply()).state).toBe('complete');
  expect([await size(), await size(other)]).toEqual(['2', '1']);

  const outdated = await kplan.prepare({ action: 'update', ...it, parameters: { SIZE: 3 } });
  expect((await kplan.rollback(it)).state).toBe('complete');
  await expect(outdated.apply()).rejects.toThrow('someone else changed Instance mine');
  expect(await size()).toBe('1');

  const selector = `fleet=${other.name}`;
  const label = (ns) => ns.patch('Instance', instance, { metadata: { labels: { fleet: other.name } } });
  await label(other);
  expect(await kplan.list({ namespace: it.namespace, selector })).toEqual([]);
  await label(app.ns);
  expect(names(await kplan.list({ allNamespaces: true, selector }))).toEqual(
    [`${it.namespace}/mine`, `${other.name}/mine`].sort(),
  );
  expect(await kplan.listRuns(it)).toHaveLength(3);
  expect(await kplan.listRuns({ ...it, instance: 'mine,x=y' })).toEqual([]);
  expect(await kplan.listVersions(twin)).toHaveLength(1);
  for (const bad of [{ selector: '' }, { selector: 'a in (' }, { namespace: '' }, { namespace: '../x' }])
    await expect(kplan.list(bad), JSON.stringify(bad)).rejects.toThrow(InputError);

  expect((await kplan.uninstall(twin)).state).toBe('complete');
  expect(names(await kplan.list({ allNamespaces: true, selector }))).toEqual([`${it.namespace}/mine`]);
});

test.concurrent('a program can follow a run and approve it', async (context) => {
  const { app, kplan, it } = await setUp(context);
  await kplan.install({ ...it, package: app.folder });
  const running = kplan.trigger({ ...it, plan: 'risky' });
  for await (const event of kplan.watchRuns(it))
    if (event.type === 'changed' && event.object.status?.state === 'AWAITING_APPROVAL') break;
  expect(await kplan.status(it)).toMatchObject({ run: { spec: { plan: 'risky' } }, hasExecutor: true });

  const stop = new AbortController();
  const seen = await kplan.follow(it, { signal: stop.signal, onRun: () => stop.abort() });
  expect(seen.status?.state).toBe('AWAITING_APPROVAL');
  const followed = kplan.follow(it);
  expect(await kplan.approve(it)).toMatchObject({ tasks: ['ask'], hasExecutor: true });
  expect([(await running).state, (await followed).status?.state]).toEqual(['complete', 'COMPLETE']);
  await expect(kplan.approve(it)).rejects.toThrow(InputError);
  await expect(
    kplan
      .logs({ ...it, run: 'other' })
      [Symbol.asyncIterator]()
      .next(),
  ).rejects.toThrow('has no run other');
});

test.concurrent('a secret that someone wrote into a spec does not come out', async (context) => {
  const { app, kplan, it } = await setUp(context);
  await kplan.install({ ...it, package: app.folder });
  const args = { WHY: 'because', TOKEN: 'hunter2' };
  const spec = {
    parameters: { SIZE: 5, PASSWORD: 'hunter2', PASWORD: 'hunter2' },
    schedules: [{ plan: 'risky', cron: '@daily', args }],
  };
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ spec }) };
  await app.ns.patch('Instance', instance, { metadata: { annotations }, spec });
  await app.ns.apply({
    apiVersion: 'kplan.dev/v1',
    kind: 'PlanRun',
    metadata: { name: 'by-hand' },
    spec: { instance, plan: 'risky', args },
  });

  const status = await kplan.status(it);
  expect(status.instance.spec.parameters).toEqual({ SIZE: 5, PASSWORD: '[redacted]', PASWORD: '[redacted]' });
  expect(status.instance.spec.schedules?.[0]?.args).toEqual({ WHY: 'because', TOKEN: '[redacted]' });
  expect(status.run?.spec.args).toEqual({ WHY: 'because', TOKEN: '[redacted]' });
  const all: unknown[] = [status, await kplan.list(it), await kplan.listRuns(it), await kplan.history(it)];
  for (const events of [kplan.watch(it), kplan.watchRuns(it)]) {
    for await (const event of events) {
      if (event.type === 'synced') break;
      all.push(event);
    }
  }
  all.push(await kplan.diff(it).catch(String));
  all.push(await kplan.cancel(it));
  const fixed = await kplan.prepare({ action: 'update', ...it, reset: ['PASSWORD'] });
  await expect(fixed.manifests()).rejects.toThrow('parameter TOKEN is secret');
  expect(all).toHaveLength(9);
  expect(JSON.stringify(all)).not.toContain('hunter2');

  // kubectl's copy outlives the correction.
  await app.ns.patch('Instance', instance, { spec: { parameters: null, schedules: null } });
  expect(JSON.stringify(await kplan.list(it))).not.toContain('hunter2');
});

test.concurrent('a watch says when it is cut off, catches up, and ends on its signal', async (context) => {
  const proxy = await faultProxy(context);
  const { app, kplan, it } = await setUp(context, proxy.kubeconfig);
  const create = (name: string) =>
    app.ns.apply({
      apiVersion: 'kplan.dev/v1',
      kind: 'Instance',
      metadata: { name },
      spec: { operatorVersion: 'none' },
    });
  await create('a');
  const stop = new AbortController();
  const seen: string[] = [];
  const watching = (async () => {
    for await (const event of kplan.watch({ namespace: it.namespace }, { signal: stop.signal }))
      seen.push('object' in event ? `${event.type} ${event.object.metadata.name}` : event.type);
  })();
  const next = async (...expected: string[]) => {
    await eventually(() => expect(seen).toEqual(expected));
    seen.length = 0;
  };
  await next('changed a', 'synced');
  await create('b');
  await next('changed b');

  const restore = proxy.intercept(() => 'drop');
  proxy.resetConnections();
  await eventually(() => expect(seen).toContain('disconnected'));
  await app.ns.remove('Instance', 'a');
  restore();
  await eventually(() =>
    expect(seen.filter((each) => each !== 'disconnected')).toEqual(['deleted a', 'synced']),
  );
  expect(seen.at(-1)).toBe('synced');

  stop.abort();
  await watching;
  await eventually(() => expect(proxy.openWatches()).toEqual([]));
  proxy.intercept(() => ({ status: 403 }));
  await expect(kplan.watch(it)[Symbol.asyncIterator]().next()).rejects.toThrow('cannot list instances');
});
