// Tests preemption with a command as the executor. The test creates each firing, as the controller would.
import { expect, test, type TestContext } from 'vitest';
import { type AppSpec, phaseOf, stepStates, testApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap, podSpec, sh } from '../../../support/manifests.ts';
import { requireRealPods } from '../../../support/real-pods.ts';

const trigger = {
  name: 'down',
  watch: { apiVersion: 'v1', kind: 'ConfigMap', name: 'broken' },
  when: 'object != null',
  plan: 'failover',
  preempt: true,
};
const data = { primary: '{{state.primary}}', v: '{{params.V}}' };
const first = { name: 'first', when: '!has(state.primary)', kind: 'Remember', spec: { primary: 'a' } };

async function installed(context: TestContext, { plans, apply, tasks }: Partial<AppSpec> = {}) {
  const app = await testApp(context, {
    parameters: [{ name: 'V', default: 'old' }],
    gates: ['rollout', 'repair', 'other'],
    apply: { early: configMap('early', data), late: configMap('late', data), ...apply },
    tasks: { promote: ['Remember', { primary: 'b' }], ...tasks },
    plans: {
      deploy: [first, 'early', 'rollout', 'late'],
      failover: ['repair', 'promote', 'early', 'late'],
      ...plans,
    },
    operator: { triggers: [trigger] },
  });
  await app.open('rollout');
  const { output } = await app.ok('install');
  await app.shut('rollout');
  const whenRun = (name: string, pattern: RegExp) =>
    eventually(async () => {
      const run = await app.ns.get('PlanRun', name);
      expect(JSON.stringify(run.status)).toMatch(pattern);
      return run;
    });
  const fire = (name: string) =>
    app.ns.apply({
      apiVersion: 'kplan.dev/v1',
      kind: 'PlanRun',
      metadata: { name },
      spec: { instance: 'app-instance', plan: 'failover', trigger: { name: 'down', preempt: true } },
    });
  const breakIt = async (name = 'repair') => {
    await app.ns.apply(configMap('broken'));
    await fire(name);
  };
  const contents = async () =>
    Promise.all(['early', 'late'].map(async (name) => (await app.ns.get('ConfigMap', name)).data));
  return { ...app, output, whenRun, fire, breakIt, contents };
}

const ENDED = /"type":"Complete"/;

test.concurrent.for(['stays', 'is killed'])(
  'a repair leaves a rollout as far as it had got, and the rollout then completes, if the executor %s',
  async (fate, context) => {
    const app = await installed(context);
    expect(app.output).toContain('these are not active: trigger down');
    let command = app.start('update -p V=new');
    const { name } = (await app.whenActive(/open-rollout/)).metadata;
    await app.breakIt();
    await app.whenRun('repair', /open-repair/);
    const why = 'paused while trigger down runs plan failover (run repair)';
    expect((await app.ns.get('PlanRun', name)).status).toMatchObject({
      state: 'IN_PROGRESS',
      message: why,
      pause: { by: 'repair' },
    });
    const { status } = await app.instance();
    expect(status.conditions.find(({ type }) => type === 'Ready').message).toContain(why);
    await command.waitFor(/is paused while trigger down/);
    if (fate === 'is killed') {
      command.kill('SIGKILL');
      await command.done;
      await app.dropLeases();
      command = app.start('plan resume');
    }

    await app.open('repair');
    await app.whenRun('repair', ENDED);
    expect(await app.contents()).toEqual([
      { primary: 'b', v: 'new' },
      { primary: 'b', v: 'old' },
    ]);
    await app.open('rollout');
    const { code, output } = await command.done;
    expect(code, output).toBe(0);
    expect(await app.contents()).toEqual([
      { primary: 'b', v: 'new' },
      { primary: 'b', v: 'new' },
    ]);
    const resumed = await app.ns.get('PlanRun', name);
    expect([resumed.status.state, resumed.status.pause]).toEqual(['COMPLETE', undefined]);
    expect(await app.runs('deploy')).toHaveLength(2);
  },
);

test.concurrent(
  'a firing that has healed pauses nothing, and a cancel of a paused run waits for the repair',
  async (context) => {
    const tidy = { name: 'tidy', kind: 'Assert', spec: { that: 'state.primary == "b"' } };
    const ask = { name: 'ask', kind: 'Approve', spec: { message: 'go on?' } };
    const app = await installed(context, { plans: { chore: { phases: [phaseOf([ask])], finally: [tidy] } } });
    const command = app.start('plan trigger --name chore');
    const { name } = (await app.whenActive(/"approval"/)).metadata;
    await app.fire('healed');
    const { status } = await app.whenRun('healed', ENDED);
    expect(status).toMatchObject({
      state: 'SKIPPED',
      message: 'the condition of trigger down no longer holds',
    });
    await command.waitFor(/run healed of trigger down ended as SKIPPED/);
    expect(command.output()).not.toContain('paused');

    await app.breakIt();
    await app.whenRun('repair', /open-repair/);
    await app.fire('second');
    await app.whenRun('second', /queued behind run repair/);
    await app.ns.patch('PlanRun', name, { spec: { cancel: 'graceful' } });
    await app.open('repair');
    await command.done;
    const runs = await app.runs();
    const [chore, repair, second] = [name, 'repair', 'second'].map((each) =>
      runs.find(({ metadata }) => metadata.name === each),
    );
    expect([chore, repair, second].map((run) => run.status.state)).toEqual([
      'CANCELLED',
      'COMPLETE',
      'COMPLETE',
    ]);
    expect(stepStates(chore).tidy).toBe('COMPLETE');
    expect(second.status.finishedAt <= chore.status.finally[0].startedAt).toBe(true);
  },
);

test.concurrent('a paused run does not put back what it had read before the repair', async (context) => {
  const look = {
    name: 'look',
    kind: 'Get',
    spec: { apiVersion: 'v1', kind: 'ConfigMap', name: 'early', outputs: { PRIMARY: 'object.data.primary' } },
  };
  const note = { name: 'note', kind: 'Remember', spec: { primary: '{{outputs.look.PRIMARY}}' } };
  const app = await installed(context, { plans: { chore: [look, 'other', note] } });
  const command = app.start('plan trigger --name chore');
  await app.whenActive(/open-other/);
  await app.open('repair');
  await app.breakIt();
  await app.whenRun('repair', ENDED);
  await app.open('other');
  const { code, output } = await command.done;
  expect(code, output).toBe(1);
  expect(output).toContain('run repair changed state.primary while this run was paused');
  expect((await app.instance()).status.state).toEqual({ primary: 'b' });
});

test.concurrent.for([
  ['has moved it', ['promote', 'early', 'look', 'route'], 1, 'b'],
  ['has found the same', ['look', 'route'], 0, 'a'],
] as const)(
  'a paused run applies an object from earlier outputs only if they still hold: the repair %s',
  async ([, failover, exit, to], context) => {
    const outputs = { PRIMARY: 'object.data.primary' };
    const app = await installed(context, {
      apply: { route: configMap('route', { to: '{{outputs.look.PRIMARY}}' }) },
      tasks: { look: ['Get', { apiVersion: 'v1', kind: 'ConfigMap', name: 'early', outputs }] },
      plans: { chore: ['look', 'other', 'route'], failover: [...failover] },
    });
    const command = app.start('plan trigger --name chore');
    await app.whenActive(/open-other/);
    await app.breakIt();
    await app.whenRun('repair', ENDED);
    await app.open('other');
    const { code, output } = await command.done;
    expect(code, output).toBe(exit);
    expect(output.includes('run repair applied ConfigMap route while this run was paused')).toBe(exit === 1);
    expect((await app.ns.get('ConfigMap', 'route')).data).toEqual({ to });
  },
);

test.concurrent(
  'a repair runs after a failed rollout, and neither retries it nor rolls it out',
  async (context) => {
    const guard = { name: 'guard', kind: 'Assert', spec: { that: 'params.V == "old"' } };
    const app = await installed(context, { plans: { deploy: [first, 'early', guard, 'late'] } });
    await app.exits(1, 'update -p V=new');
    const { failedRun } = (await app.instance()).status;
    await app.open('repair');
    await app.breakIt();
    await app.ok('plan resume --run repair');
    expect(await app.contents()).toEqual([
      { primary: 'b', v: 'new' },
      { primary: 'b', v: 'old' },
    ]);
    expect((await app.instance()).status).toMatchObject({ failedRun, owed: ['deploy'] });
  },
);

test.concurrent(
  'a command that is running does not hold up the repair, and its result is kept',
  async (context) => {
    await requireRealPods(context);
    const script =
      'echo x >> /tmp/runs; until [ -e /tmp/go ]; do sleep 0.1; done; echo RUNS=$(wc -l < /tmp/runs)';
    const app = await installed(context, {
      apply: {
        pod: { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'db' }, spec: podSpec('sleep 3600') },
      },
      tasks: {
        dump: ['Exec', { pod: 'db', command: sh(script), outputs: true }],
        go: ['Exec', { pod: 'db', command: ['touch', '/tmp/go'] }],
      },
      plans: { chore: ['pod', 'dump'], failover: ['go', 'repair'] },
    });
    const command = app.start('plan trigger --name chore');
    const { name } = (await app.whenActive(/"command":\{/)).metadata;
    await app.breakIt();
    // The command ends while its run is paused.
    await app.whenRun('repair', /open-repair/);
    await app.open('repair');
    const { code, output } = await command.done;
    expect(code, output).toBe(0);
    expect((await app.ns.get('PlanRun', name)).status.outputs.dump).toEqual({ RUNS: '1' });
  },
);
