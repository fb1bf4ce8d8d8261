// Tests that a new spec interrupts the run of an interruptible plan, and that the plan then runs again.
import { expect, test, type TestContext } from 'vitest';
import { stepsOf, testApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { faultProxy } from '../../../support/fault-proxy.ts';
import { configMap, secret } from '../../../support/manifests.ts';
import { account, adminBinding, startController } from '../../controller/tenant.ts';

const trigger = {
  name: 'uneven',
  watch: { apiVersion: 'v1', kind: 'ConfigMap', name: 'uneven' },
  when: 'object != null',
  plan: 'move',
};

async function installed(context: TestContext) {
  const app = await testApp(context, {
    parameters: [{ name: 'RATE', type: 'integer', default: 1 }],
    gates: ['moves', 'tidy'],
    apply: {
      config: configMap('config', { rate: '{{params.RATE}}' }),
      moved: secret('moved', { rate: '{{params.RATE}}', token: '{{args.TOKEN}}' }),
    },
    plans: {
      deploy: ['config'],
      move: {
        interruptible: true,
        parameters: [{ name: 'TOKEN', secret: true, required: false }],
        steps: stepsOf(['moves', 'moved']),
        finally: stepsOf(['tidy']),
      },
      backup: ['moves'],
    },
    operator: { triggers: [trigger] },
  });
  await app.open('tidy');
  await app.ok('install');
  return {
    ...app,
    /** Resolves with the command once its run waits for the moves. */
    begin: async (plan = 'move', ...more: string[]) => {
      const command = app.start(`plan trigger --name ${plan}`, ...more);
      await app.whenActive(/open-moves/);
      return command;
    },
    history: async () =>
      (await app.runs()).slice(1).map(({ spec, status }) => `${spec.plan} ${status?.state ?? 'PENDING'}`),
    moved: async () => Object.values<string>((await app.ns.get('Secret', 'moved')).data).map(atob),
  };
}

test.concurrent.for(['a command', 'the controller'])(
  'with %s as the executor, an update does not wait, and the plan ends with the new values before the queue',
  async (executor, context) => {
    const app = await installed(context);
    if (executor === 'the controller') {
      await app.ns.apply([account, adminBinding]);
      await startController(app.ns);
    }
    const move = await app.begin('move', '-p', 'TOKEN=sesame');
    const backup = app.start('plan trigger --name backup');
    await backup.waitFor(/queued behind/);

    for (const rate of [2, 3]) {
      await app.ok(`update -p RATE=${rate}`);
      await app.whenActive(/open-moves/);
    }
    await app.open('moves');
    const { code, output } = await move.done;
    expect([code, (await backup.done).code], output).toEqual([0, 0]);
    const twice = ['move CANCELLED', 'deploy COMPLETE', 'move CANCELLED', 'deploy COMPLETE'];
    expect(await app.history()).toEqual([...twice, 'move COMPLETE', 'backup COMPLETE']);
    expect(await app.moved()).toEqual(['3', 'sesame']);
    const [first, second] = await app.runs('move');
    expect(first.status.message).toBe('interrupted by generation 2 of the spec');
    expect(second.metadata.annotations['kplan.dev/successor-of']).toBe(first.metadata.name);
    expect(first.status.finally).toMatchObject([{ state: 'COMPLETE' }]);
  },
);

test.concurrent(
  'an update stops a run that nothing executes, and a kill at any write leaves one successor',
  async (context) => {
    const app = await installed(context);
    const proxy = await faultProxy(context);
    const move = await app.begin();
    move.kill('SIGINT');
    await move.done;

    let kills = 0;
    for (let rate = 2, wasKilled = true; wasKilled; rate++) {
      const { metadata } = await app.whenActive(/open-moves/);
      const words = `update -p RATE=${rate}`;
      const update = app.ns.start(app.argsOf(words, []), { env: { KUBECONFIG: proxy.kubeconfig } });
      let writes = 0;
      wasKilled = false;
      const stopIntercepting = proxy.intercept(({ method, path, query }) => {
        const isOwn = method !== 'GET' && /\/(planruns|instances)/.test(path) && !query.has('dryRun');
        // From its first ConfigMap on, the writes are those of any rollout.
        if (path.includes('/configmaps/') && method !== 'GET') writes = Infinity;
        if (!isOwn || writes++ !== kills) return undefined;
        update.kill('SIGKILL');
        wasKilled = true;
        return 'drop';
      });
      const { code, output } = await update.done;
      stopIntercepting();
      expect(wasKilled || code === 0, output).toBe(true);
      if (wasKilled) {
        kills++;
        await app.dropLeases();
        await app.ok(words);
      }

      const unfinished = (await app.runs('move')).filter(({ status }) => status?.state !== 'CANCELLED');
      expect(unfinished.map((run) => run.metadata.annotations['kplan.dev/successor-of'])).toEqual([
        metadata.name,
      ]);
      const resume = app.start('plan resume');
      await app.whenActive(/open-moves/);
      resume.kill('SIGINT');
      await resume.done;
    }
    expect(kills).toBeGreaterThan(4);
    await app.open('moves');
    await app.ok('plan resume');
    expect((await app.moved())[0]).toBe(String(kills + 2));
  },
);

async function expectOneResumeToFinish(app) {
  const resume = app.start('plan resume');
  await eventually(async () => expect(await app.history()).toContain('deploy COMPLETE'));
  await app.open('moves');
  const { code, output } = await resume.done;
  expect(code, output).toBe(0);
  expect(await app.history()).toEqual(['move CANCELLED', 'deploy COMPLETE', 'move COMPLETE']);
  expect((await app.moved())[0]).toBe('2');
}

test.concurrent(
  'a resume stops the run, executes the rollout, and then runs the plan once',
  async (context) => {
    const app = await installed(context);
    const move = await app.begin();
    move.kill('SIGINT');
    await move.done;
    expect((await app.ok('update -p RATE=2 --no-wait')).output).toContain('To continue: kplan update');
    await expectOneResumeToFinish(app);
  },
);

test.concurrent('a resume just before the successor exists runs the plan only once', async (context) => {
  const [app, proxy] = await Promise.all([installed(context), faultProxy(context)]);
  const move = await app.begin();
  move.kill('SIGINT');
  await move.done;
  const update = app.ns.start(app.argsOf('update -p RATE=2', []), { env: { KUBECONFIG: proxy.kubeconfig } });
  proxy.intercept(({ method, path }) => {
    if (method !== 'POST' || !path.endsWith('/planruns')) return undefined;
    update.kill('SIGKILL');
    return 'drop';
  });
  await update.done;
  await app.dropLeases();
  expect(await app.history()).toEqual(['move CANCELLED']);
  await expectOneResumeToFinish(app);
});

test.concurrent(
  'a command for many Instances follows the successor, also when it is run again',
  async (context) => {
    const app = await installed(context);
    await app.ns.apply([account, adminBinding]);
    await startController(app.ns);
    const words = 'plan trigger --name move -l kplan.dev/operator=app'.split(' ');
    const first = app.ns.start(words);
    await app.whenActive(/open-moves/);
    await app.ok('update -p RATE=2');
    await app.whenActive(/open-moves/);
    const second = app.ns.start(words);
    await second.waitFor(/open-moves/);
    await app.open('moves');
    for (const { code, output } of await Promise.all([first.done, second.done])) expect(code, output).toBe(0);
    expect(await app.history()).toEqual(['move CANCELLED', 'deploy COMPLETE', 'move COMPLETE']);
  },
);

test.concurrent('a run that is cancelled while it stops has no successor', async (context) => {
  const app = await installed(context);
  await app.shut('tidy');
  const move = await app.begin();
  const update = app.start('update -p RATE=2');
  const { metadata } = await app.whenActive(/open-tidy/);
  await app.ns.patch('PlanRun', metadata.name, { spec: { cancel: 'graceful' } });
  await app.open('tidy');
  expect([(await move.done).code, (await update.done).code]).toEqual([1, 0]);
  expect(move.output()).toContain('does not start again by itself');
  expect(await app.history()).toEqual(['move CANCELLED', 'deploy COMPLETE']);
});

test.concurrent.for([
  ['a plan that is not interruptible', { plan: 'backup' }, 2],
  ["a trigger's run", { plan: 'move', trigger: { name: 'uneven' } }, 2],
  ['a run whose new spec is refused', { plan: 'move' }, 'fast'],
] as const)('%s is not interrupted', async ([, spec, RATE], context) => {
  const app = await installed(context);
  const run = { apiVersion: 'kplan.dev/v1', kind: 'PlanRun', metadata: { name: 'long' } };
  await app.ns.apply([configMap('uneven'), { ...run, spec: { instance: 'app-instance', ...spec } }]);
  const first = app.start('plan resume --run long');
  await app.whenActive(/open-moves/);
  first.kill('SIGINT');
  await first.done;

  // An executor that resumes a run looks at the spec before it starts any task.
  await app.ns.patch('Instance', 'app-instance', { spec: { parameters: { RATE } } });
  await app.open('moves');
  await app.ok('plan resume --run long');
  expect((await app.ns.get('PlanRun', 'long')).status.state).toBe('COMPLETE');
});
