import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { faultProxy } from '../../../support/fault-proxy.ts';
import { configMap, secret } from '../../../support/manifests.ts';
import { testNamespace } from '../../../support/namespace.ts';
import {
  account,
  adminBinding,
  COMPLETE,
  instance,
  operatorVersion,
  planRun,
  served,
  startController,
  tenantIn,
} from '../tenant.ts';
import { firingsIn, flagged, onConfigMap, withTriggers } from './app.ts';

test.concurrent(
  'a trigger follows the state that its run changes, and its cooldown outlasts its run and its leader',
  async (context) => {
    const down = {
      name: 'down',
      watch: onConfigMap('{{state.primary}}'),
      when: 'object == null',
      plan: 'failover',
      args: { FROM: '{{state.primary}}' },
    };
    const steps = [{ name: 'move', kind: 'Remember', spec: { primary: '{{args.FROM}}x' } }];
    const app = await served(
      context,
      withTriggers([down, flagged('once'), flagged('last')], {
        plans: {
          deploy: [{ name: 'first', kind: 'Remember', spec: { primary: 'a' } }],
          failover: { parameters: [{ name: 'FROM', required: true }], steps },
        },
      }),
    );
    const { ns } = app;
    const { firings, whenRecord } = firingsIn(ns);
    await ns.apply([configMap('a'), configMap('ax'), configMap('axx'), instance()]);
    await app.whenReady();
    await ns.remove('ConfigMap', 'a');
    await whenRecord('down', { firings: 1 });
    await ns.apply(configMap('once'));
    await whenRecord('once', { firings: 1 });
    await ns.remove('PlanRun', (await firings('once'))[0].metadata.name);

    app.controller.process.kill('SIGTERM');
    await app.controller.process.done;
    await ns.remove('ConfigMap', 'ax');
    await startController(ns);
    await whenRecord('down', { firings: 2 });
    await ns.apply(configMap('last'));
    await whenRecord('last', { firings: 1 });

    expect(await firings('down')).toMatchObject([
      {
        spec: { args: { FROM: 'a' }, trigger: { saw: 'ConfigMap a does not exist' } },
        status: { state: 'COMPLETE' },
      },
      { spec: { args: { FROM: 'ax' } }, status: { state: 'COMPLETE' } },
    ]);
    expect(await firings('once')).toEqual([]);
    await eventually(async () =>
      expect((await ns.list('Event')).map(({ message }) => message).join()).toContain(
        'trigger last created run',
      ),
    );
    expect((await ns.get('Instance', 'app')).status.state).toEqual({ primary: 'axx' });
    expect(await app.condition('TriggersActive')).toBeUndefined();
  },
);

test.concurrent(
  'a trigger that keeps firing backs off, and one that cannot see says why, also during a run',
  async (context) => {
    const always = { watch: onConfigMap('absent'), when: 'true', plan: 'heal' };
    const triggers = [
      flagged('again', { cooldown: undefined }),
      { ...always, name: 'forbidden', watch: { apiVersion: 'v1', kind: 'Node', name: 'none' } },
      { ...always, name: 'unserved', watch: { apiVersion: 'none.test/v1', kind: 'Thing', name: 'none' } },
      { ...always, name: 'no-key', watch: onConfigMap('{{state.primary}}') },
      { ...always, name: 'no-field', when: 'object.data.x == "y"' },
    ];
    const app = await served(context, withTriggers(triggers, { gates: ['gate'], plans: { slow: ['gate'] } }));
    const { ns } = app;
    const { firings, whenRecord, whenBlind } = firingsIn(ns);
    await ns.apply([instance(), planRun('slow', 'slow')]);
    await app.whenRun('slow', /open-gate/);
    await whenBlind('forbidden', /cannot list resource "nodes"/);
    await whenBlind('unserved', /does not serve Thing/);
    await whenBlind('no-key', /primary/);
    await whenBlind('no-field', /cannot evaluate `object.data.x == "y"`/);
    await app.whenCondition('TriggersActive', { status: 'False', reason: 'CannotSee' });

    await ns.apply(configMap('again'));
    await eventually(async () => expect(await firings('again')).toHaveLength(1));
    await ns.apply(configMap('open-gate'));
    await whenRecord('again', { backsOffUntil: expect.any(String) });
    expect((await app.condition('TriggersActive')).message).toMatch(
      /trigger again has fired \d+ times in a row/,
    );
    const runs = (await ns.list('PlanRun')).filter(({ spec }) => spec.trigger);
    expect(new Set(runs.map(({ spec }) => spec.trigger.name))).toEqual(new Set(['again']));
    const [first, second] = await firings('again');
    expect(second.status.startedAt >= first.status.finishedAt).toBe(true);
    await eventually(async () =>
      expect(await (await app.controller.get('/metrics')).text()).toMatch(
        /^kplan_instance_trigger_trouble.* 1$/m,
      ),
    );
    const [table, doctor] = await Promise.all([
      ns.kplan(['get', 'triggers']),
      ns.kplan(['doctor', '--instance', 'app']),
    ]);
    expect(table.stdout).toMatch(/^app +again +heal /m);
    expect(doctor.output).toMatch(/may not .*nodes[^]*trigger forbidden/);
    expect(doctor.output).toContain('trigger no-key cannot see');

    await ns.patch('Instance', 'app', { spec: { suspend: true } });
    await eventually(async () =>
      expect(JSON.stringify((await ns.get('Instance', 'app')).status)).not.toMatch(/TriggersActive|problem/),
    );
  },
);

test.concurrent('Instances share a watch, and each hears only of its own objects', async (context) => {
  const selector = { all: 'yes', of: '{{instance.name}}' };
  const watch = { apiVersion: 'v1', kind: 'Secret' };
  const triggers = [
    {
      name: 'named',
      watch: { ...watch, name: '{{instance.name}}-flag' },
      when: 'object != null && object.data.key == ""',
    },
    { name: 'chosen', watch: { ...watch, selector }, when: 'objects.size() > 0' },
  ].map((trigger) => ({ ...trigger, plan: 'heal', cooldown: '1h' }));
  const app = await served(context, withTriggers(triggers));
  const { ns } = app;
  const { firings, whenRecord } = firingsIn(ns);
  const names = ['a', 'b', 'c', 'd'];
  await ns.apply(names.map((name) => instance({}, { name })));
  for (const name of names) await app.whenReady(name);
  // The first eight watches are narrow, so this one's triggers read from a watch of the whole kind.
  await ns.apply(instance({}, { name: 'e' }));
  await app.whenReady('e');
  const flag = secret('e-flag', { key: 'very-secret-value' });
  await ns.apply({ ...flag, metadata: { ...flag.metadata, labels: { all: 'yes', of: 'e' } } });
  await whenRecord('named', { firings: 1 }, 'e');
  await whenRecord('chosen', { firings: 1 }, 'e');
  const runs = [...(await firings('named')), ...(await firings('chosen'))];
  expect(runs.map(({ spec }) => [spec.instance, spec.trigger.saw])).toEqual([
    ['e', expect.stringMatching(/^Secret e-flag at resourceVersion \d+$/)],
    ['e', 'Secret with labels all=yes,of=e: found 1 (e-flag)'],
  ]);
  expect((await ns.get('Instance', 'a')).status.triggers).toBeUndefined();
});

test.concurrent(
  'an outage is no missing object, and a firing whose answer is lost is one run',
  async (context) => {
    const ns = await testNamespace(context);
    const proxy = await faultProxy(context);
    const gone = {
      name: 'gone',
      watch: onConfigMap('guarded'),
      when: 'object == null',
      plan: 'heal',
      cooldown: '1h',
    };
    let refusal: number | undefined = 503;
    const isGuarded = ({ path, query }) => `${path}${query.get('fieldSelector')}`.includes('guarded');
    proxy.intercept((request) => (refusal && isGuarded(request) ? { status: refusal } : undefined));
    const lost = proxy.inject(
      'lose-reply',
      ({ method, body }) => method === 'POST' && body.includes('"saw"'),
    );
    await ns
      .start(['controller', '--watch-namespace', ns.name, '--address=127.0.0.1', '--port=0'], {
        env: { KUBECONFIG: proxy.kubeconfig },
      })
      .waitFor(/"leading"/);
    await ns.apply([
      account,
      adminBinding,
      operatorVersion(withTriggers([gone])),
      configMap('guarded'),
      instance(),
    ]);
    const { firings, whenBlind, whenRecord, record } = firingsIn(ns);
    await eventually(() => expect(proxy.requests.filter(isGuarded).length).toBeGreaterThan(2));
    refusal = 403;
    await whenBlind('gone', /injected fault/);
    refusal = undefined;
    await eventually(async () => expect(await record('gone')).toBeUndefined());
    expect(await firings('gone')).toEqual([]);

    await ns.remove('ConfigMap', 'guarded');
    await tenantIn(ns).whenRun('heal', COMPLETE);
    await whenRecord('gone', { firings: 1 });
    expect(lost()).toBe(1);
    expect(await firings('gone')).toHaveLength(1);
  },
);

test.concurrent(
  'a trigger that an upgrade adds waits for its end, and fires after it has failed',
  async (context) => {
    const app = await served(context, withTriggers([flagged('old')]));
    const { ns } = app;
    const { firings, whenRecord } = firingsIn(ns);
    const fail = { name: 'fail', kind: 'Assert', spec: { that: 'false', message: 'no' } };
    const next = withTriggers([flagged('old'), flagged('added')], {
      gates: ['gate'],
      plans: { deploy: ['gate', fail] },
    });
    await ns.apply([instance(), operatorVersion(next, 'app-2'), configMap('added')]);
    await app.whenReady();
    await ns.patch('Instance', 'app', { spec: { operatorVersion: 'app-2' } });
    await eventually(async () => expect(JSON.stringify(await app.runs('deploy'))).toMatch(/open-gate/));
    await ns.apply(configMap('old'));
    await eventually(async () => expect(await firings('old')).toHaveLength(1));
    expect(await firings('added')).toEqual([]);
    await ns.apply(configMap('open-gate'));
    await whenRecord('added', { firings: 1 });
    expect((await ns.get('Instance', 'app')).status.failedRun).toBeDefined();
  },
);

test.concurrent('a trigger looks at nothing until it is enabled', async (context) => {
  const late = { watch: onConfigMap('{{state.flag}}'), enabled: 'has(state.flag)' };
  const app = await served(
    context,
    withTriggers([flagged('late', late)], {
      plans: { enable: [{ name: 'note', kind: 'Remember', spec: { flag: 'app-base' } }] },
    }),
  );
  const { ns } = app;
  const { record, whenRecord } = firingsIn(ns);
  await ns.apply(instance());
  await whenRecord('late', { off: true });
  expect(await record('late')).toEqual({ name: 'late', off: true });
  expect((await ns.kplan(['get', 'triggers'])).output).toMatch(/late +heal +NotActive.*not enabled/);

  await ns.apply(planRun('enable', 'enable'));
  await whenRecord('late', { firings: 1 });
  expect((await record('late')).off).toBeUndefined();
});
