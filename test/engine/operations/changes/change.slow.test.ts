import { describe, expect, test } from 'vitest';
import { type AppSpec, phaseOf, stepStates, testApp, type TestApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { faultProxy } from '../../../support/fault-proxy.ts';
import { configMap, podSpec, secret, sh, workload, yaml } from '../../../support/manifests.ts';
import { requireRealPods } from '../../../support/real-pods.ts';

const plansRun = async (app: TestApp) =>
  (await app.runs()).map(({ spec, status }) => `${spec.plan} ${status.state}`);
const dataOf = async (app: TestApp, name: string) => (await app.ns.get('ConfigMap', name)).data;
const podUids = async (app: TestApp) =>
  Object.fromEntries((await app.ns.list('Pod')).map(({ metadata }) => [metadata.name, metadata.uid]));

const settings: AppSpec = {
  parameters: [
    { name: 'SIZE', type: 'integer', default: 1, trigger: 'resize' },
    { name: 'LEVEL', default: 'info', trigger: 'tune' },
    { name: 'CLASS', default: 'fast', immutable: true },
    { name: 'NOTE', required: false, immutable: true },
  ],
  rules: [{ that: 'params.SIZE < 10', message: 'SIZE must be below 10' }],
  apply: {
    size: configMap('size', { now: '{{params.SIZE}}', was: '{{#if previous}}{{previous.SIZE}}{{/if}}' }),
    level: configMap('level', { level: '{{params.LEVEL}}', class: '{{params.CLASS}}' }),
  },
  tasks: { sane: ['Assert', { that: 'params.LEVEL != "broken"' }] },
  plans: { deploy: ['size', 'level'], tune: ['level', 'sane'], resize: ['size'] },
};

describe.concurrent('a change of parameters', () => {
  test('runs the plan of each trigger, in the order declared, and can go back to a default', async (context) => {
    const app = await testApp(context, settings);
    await app.ok('install');
    await app.ok('update -p SIZE=2 -p LEVEL=debug');
    await app.ok('update -p SIZE=2');
    expect(await dataOf(app, 'size')).toEqual({ now: '2', was: '1' });
    await app.ok('update --reset LEVEL');
    expect(await plansRun(app)).toEqual(
      ['deploy', 'tune', 'resize', 'tune'].map((plan) => `${plan} COMPLETE`),
    );
    expect([(await app.instance()).spec.parameters, (await dataOf(app, 'level')).level]).toEqual([
      { SIZE: 2 },
      'info',
    ]);
  });

  test('stays owed behind a failed plan, and previous stays what was rolled out', async (context) => {
    const app = await testApp(context, settings);
    await app.ok('install');
    await app.exits(1, 'update -p SIZE=2 -p LEVEL=broken');
    const { status } = await app.instance();
    expect(status).toMatchObject({ owed: ['tune', 'resize'], previous: { parameters: { SIZE: 1 } } });
    expect(status.conditions).toMatchObject([
      { type: 'Ready', status: 'False' },
      { type: 'Stalled', status: 'True' },
    ]);
    await app.exits(1, 'update');
    await app.ok('update -p LEVEL=warn');
    expect(await plansRun(app)).toEqual([
      'deploy COMPLETE',
      'tune FAILED',
      'tune COMPLETE',
      'resize COMPLETE',
    ]);
    expect(await dataOf(app, 'size')).toEqual({ now: '2', was: '1' });
  });

  test('is refused with nothing written if it breaks a rule or touches an immutable parameter', async (context) => {
    const app = await testApp(context, settings);
    await app.ok('install');
    const before = await app.instance();
    expect((await app.exits(2, 'update -p SIZE=11')).stderr).toContain('SIZE must be below 10');
    expect((await app.exits(2, 'update -p CLASS=slow')).stderr).toContain(
      'CLASS is immutable: it is "fast", not "slow"',
    );
    expect((await app.ok('update --reset CLASS')).stdout).toContain(
      'CLASS is immutable, so it keeps its value',
    );
    expect((await app.exits(2, 'update -p NOTE=x')).stderr).toContain('NOTE is immutable: it is null');
    expect(await app.instance()).toEqual(before);
    await app.ns.patch('Instance', 'app-instance', { spec: { parameters: { CLASS: 'slow' } } });
    expect((await app.exits(1, 'plan resume')).output).toContain('CLASS is immutable');
    await app.ok('rollback');
    expect((await app.instance()).status.conditions).toMatchObject([{ type: 'Ready', status: 'True' }]);
  });

  test.for([
    ['COUNT=2001', 'it would apply more than 2000 objects'],
    ['ITEMS=501', 'forEach gives 501 items; the limit is 500'],
    ['PARTS=0', 'templates/share.yaml:'],
  ])(
    'is refused with nothing written if %s is more than a plan can do',
    async ([value, message], context) => {
      const app = await testApp(context, {
        parameters: ['COUNT', 'ITEMS', 'PARTS'].map((name) => ({ name, type: 'integer', default: 1 })),
        apply: {
          many: `{{#each (range 0 params.COUNT)}}\n---\n${yaml(configMap('c-{{this}}'))}{{/each}}\n`,
          share: configMap('share', { each: '{{div 100 params.PARTS}}' }),
        },
        plans: { deploy: ['many', { name: 'share', tasks: ['share'], forEach: 'range(0, params.ITEMS)' }] },
      });
      expect((await app.exits(2, `install -p ${value}`)).stderr).toContain(message);
      expect([await app.instance(), await app.names('OperatorVersion', '')]).toEqual([undefined, []]);
    },
  );

  test('and a trigger alike are refused if the plan would be too large', async (context) => {
    const parameters = [{ name: 'COUNT', type: 'integer' }];
    const app = await testApp(context, {
      apply: { one: configMap('one'), each: configMap('c-{{item}}') },
      plans: {
        deploy: ['one'],
        fill: { parameters, phases: [phaseOf(['each'], { forEach: 'range(0, args.COUNT)' })] },
      },
    });
    await app.ok('install');
    expect((await app.exits(2, 'plan trigger --name fill -p COUNT=501')).stderr).toContain(
      'forEach gives 501 items; the limit is 500 (in plan fill)',
    );
    await app.ok('plan trigger --name fill -p COUNT=2');
    expect(await plansRun(app)).toEqual(['deploy COMPLETE', 'fill COMPLETE']);
  });

  test("and a run alike are held to the limit on a plan's arguments", async (context) => {
    const app = await testApp(context, {
      apply: { one: configMap('one') },
      plans: { deploy: ['one'], say: { parameters: [{ name: 'TEXT' }], phases: [phaseOf(['one'])] } },
    });
    await app.ok('install');
    await app.ok(`plan trigger --name say -p TEXT=${'a'.repeat(16_000)}`);
    const TEXT = 'a'.repeat(17_000);
    const refusal = 'the values take 17 KiB, and the limit is 16 KiB; the largest is TEXT';
    expect((await app.exits(2, `plan trigger --name say -p TEXT=${TEXT}`)).stderr).toContain(refusal);
    const spec = { instance: 'app-instance', plan: 'say', args: { TEXT } };
    await app.ns.apply({ apiVersion: 'kplan.dev/v1', kind: 'PlanRun', metadata: { name: 'by-hand' }, spec });
    expect((await app.exits(1, 'plan resume --run by-hand')).output).toContain(refusal);
    expect(await app.runs('say')).toHaveLength(2);
  });

  test('of a value as long as the limit allows is recorded, and a longer one refused', async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'TEXT' }],
      apply: { config: configMap('config', { length: '{{length params.TEXT}}' }) },
      // In milliseconds, this is no whole number as a float.
      plans: { deploy: [{ name: 'config', tasks: ['config'], timeout: '4.1m' }] },
    });
    for (const [command, letter] of [
      ['install', 'a'],
      ['update', 'b'],
      ['update', 'c'],
    ] as const)
      await app.ok(`${command} -p TEXT=${letter.repeat(102_000)}`);
    expect((await app.exits(2, `update -p TEXT=${'d'.repeat(103_000)}`)).stderr).toContain(
      'the values take 101 KiB, and the limit is 100 KiB; the largest is TEXT',
    );
    expect((await app.instance()).metadata.generation).toBe(3);
  });

  test("keeps an immutable parameter's value when an upgrade changes its default", async (context) => {
    const app = await testApp(context, settings);
    await app.ok('install');
    const parameters = settings.parameters!.map((each) =>
      'immutable' in each ? { ...each, default: 'other' } : each,
    );
    await app.ok('upgrade', await app.version({ parameters }));
    expect((await app.instance()).status.previous.parameters).toMatchObject({ CLASS: 'fast', NOTE: null });
  });

  test('is undone by rollback, whether it failed or succeeded', async (context) => {
    const app = await testApp(context, settings);
    await app.ok('install -p SIZE=3');
    expect((await app.exits(2, 'rollback')).stderr).toContain('no earlier rollout');
    const { spec } = await app.instance();
    await app.exits(1, 'update -p LEVEL=broken');
    expect((await app.ok('rollback')).output).toContain('data is not rolled back');
    await app.ok('upgrade -p SIZE=4', await app.version({}));
    await app.ok('rollback');
    expect((await app.instance()).spec).toEqual(spec);
    expect([(await dataOf(app, 'level')).level, (await dataOf(app, 'size')).now]).toEqual(['info', '3']);
  });

  test('supersedes an unfinished lifecycle run, but does not cut an atomic step in half', async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'V', default: 'one' }],
      apply: { half: configMap('half-{{params.V}}'), rest: configMap('rest-{{params.V}}') },
      gates: ['gate'],
      plans: { deploy: [{ name: 'both', atomic: true, tasks: ['gate', 'half'] }, 'rest'] },
    });
    const install = app.start('install');
    await app.whenActive(/open-gate/);
    const update = app.start('update -p V=two');
    await app.whenActive(/Superseded/);
    await app.open('gate');
    expect([(await install.done).code, (await update.done).code]).toEqual([1, 0]);
    const [first, second] = await app.runs();
    expect([first.status.state, stepStates(first)]).toEqual([
      'CANCELLED',
      { both: 'COMPLETE', rest: 'PENDING' },
    ]);
    expect(second.status.state).toBe('COMPLETE');
    expect(await app.names('ConfigMap')).toEqual(['half-two', 'rest-two']);
  });

  test('goes through though an interrupted run has lost its OperatorVersion', async (context) => {
    const app = await testApp(context, {
      apply: { config: configMap('config') },
      gates: ['gate'],
      plans: { deploy: ['gate'] },
    });
    const install = app.start('install');
    await app.whenActive(/open-gate/);
    install.kill('SIGINT');
    await install.done;
    await app.ns.remove('OperatorVersion', (await app.instance()).spec.operatorVersion);
    await app.ok('upgrade', await app.version({ plans: { deploy: ['config'] } }));
    expect(await plansRun(app)).toEqual(['deploy CANCELLED', 'deploy COMPLETE']);
  });

  test('to an immutable field fails at once, and names it', async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'SERVICE', default: 'one' }],
      apply: { set: workload('StatefulSet', 'db', { replicas: 0, serviceName: '{{params.SERVICE}}' }) },
      plans: { deploy: [{ name: 'set', tasks: ['set'], retries: 3 }] },
    });
    await app.ok('install');
    const { status } = (await app.exits(1, 'update -p SERVICE=two -o json')).json();
    expect(status.message).toContain('StatefulSet db: spec.serviceName is immutable');
    expect(status.phases[0].steps[0].attempt).toBe(1);
  });
});

describe.concurrent('pods', () => {
  const servers: AppSpec = {
    parameters: [
      { name: 'IMAGE', default: 'busybox:1.35' },
      { name: 'REPLICAS', type: 'integer', default: 1 },
      { name: 'LEVEL', default: 'info' },
    ],
    apply: {
      app: [
        workload(
          'StatefulSet',
          'db',
          { replicas: '=params.REPLICAS' },
          {
            image: '{{params.IMAGE}}',
            envFrom: [
              { configMapRef: { name: 'config' } },
              { secretRef: { name: 'outside', optional: true } },
            ],
          },
        ),
        workload('StatefulSet', 'bystander'),
        configMap('config', { LEVEL: '{{params.LEVEL}}' }),
      ],
    },
    plans: { deploy: ['app'] },
  };

  test('restart when their configuration changes, and not for scaling or a new version', async (context) => {
    await requireRealPods(context);
    const app = await testApp(context, servers);
    await app.ok('install');
    const first = await podUids(app);
    await app.ok('upgrade -p REPLICAS=2', await app.version({}));
    await app.ok('update -p REPLICAS=1');
    expect(await podUids(app)).toEqual(first);
    await app.ok('update -p LEVEL=debug');
    const second = await podUids(app);
    await app.ns.apply(secret('outside', { TOKEN: 'new' }));
    await app.ok('update');
    const third = await podUids(app);
    expect(new Set([first, second, third].map((uids) => uids['db-0'])).size).toBe(3);
    expect(third['bystander-0']).toBe(first['bystander-0']);
  });

  test.for(['update -p IMAGE=busybox:1.35', 'rollback'])(
    'that are stuck on a bad image are replaced by %s',
    async (mend, context) => {
      await requireRealPods(context);
      const app = await testApp(context, servers);
      await app.ok('install');
      const stuck = app.start('update -p IMAGE=missing.invalid/none:1');
      await stuck.waitFor(/db-0.*missing\.invalid/);
      await app.ok(mend);
      expect((await stuck.done).code).toBe(1);
      expect((await app.ns.get('Pod', 'db-0')).spec.containers[0].image).toBe('busybox:1.35');
      expect(await plansRun(app)).toEqual(['deploy COMPLETE', 'deploy CANCELLED', 'deploy COMPLETE']);
    },
  );

  test('that come back on the old revision are replaced once, and then left to start', async (context) => {
    await requireRealPods(context);
    const pod = podSpec(
      'until test -e /state/broken; do sleep 0.2; done; exit 1',
      {
        env: [{ name: 'LEVEL', value: '{{params.LEVEL}}' }],
        volumeMounts: [{ name: 'state', mountPath: '/state' }],
        readinessProbe: {
          exec: { command: sh('test ! -e /state/broken') },
          periodSeconds: 1,
          timeoutSeconds: 30,
        },
      },
      { volumes: [{ name: 'state', emptyDir: {} }] },
    );
    const template = { metadata: { labels: { app: 'db' } }, spec: pod };
    // With no partition, Kubernetes makes a low ordinal again on the revision that the others still run.
    const set = workload('StatefulSet', 'db', {
      replicas: 2,
      updateStrategy: { type: 'RollingUpdate' },
      template,
    });
    const app = await testApp(context, { ...servers, apply: { app: set } });
    await app.ok('install');
    await app.ns.kubectl(['exec', 'db-0', '--', 'touch', '/state/broken']);
    await eventually(async () =>
      expect((await app.ns.get('Pod', 'db-0')).status.containerStatuses[0].restartCount).toBeGreaterThan(0),
    );

    // Starts cannot be counted: Kubernetes picks the revision of a new pod from a cached status, and when
    // that lags behind its own delete, it makes the pod on the old revision and rolls it once more.
    const proxy = await faultProxy(context);
    const { code, output } = await app.ns.kplan(app.argsOf('update -p LEVEL=debug', []), {
      env: { KUBECONFIG: proxy.kubeconfig },
    });
    expect(code, output).toBe(0);
    expect(output).toContain('Pod db-0 was stuck on an older revision');
    const deleted = proxy.requests.filter(
      ({ method, path, status }) => method === 'DELETE' && path.includes('/pods/') && status === 200,
    );
    // For the same reason db-1 may come back on the old revision, and be replaced too.
    expect([['db-0'], ['db-0', 'db-1']]).toContainEqual(deleted.map(({ path }) => path.split('/').at(-1)));
  });
});
