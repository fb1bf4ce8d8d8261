// Tests preemption with the controller, from the watched change to the paused run's end.
import { expect, test, type TestContext } from 'vitest';
import { type AppSpec, phaseOf, stepsOf } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap } from '../../../support/manifests.ts';
import { COMPLETE, instance, planRun, served } from '../tenant.ts';
import { firingsIn, flagged, withTriggers } from './app.ts';

const TRIGGERS = ['one', 'two', 'three'].map((name) => flagged(name, { preempt: true }));
const data = { v: '{{params.V}}' };

async function rolledOut(context: TestContext, plans: AppSpec['plans'], spec = {}) {
  const app = await served(
    context,
    withTriggers(TRIGGERS, {
      parameters: [{ name: 'V', default: 'old' }],
      gates: ['heal', 'rollout', 'atomic', 'undo', 'finally'],
      apply: { early: configMap('early', data), late: configMap('late', data) },
      tasks: { guard: ['Assert', { that: 'params.V != "bad"' }], fail: ['Assert', { that: 'false' }] },
      plans: { deploy: ['early', 'guard', 'rollout', 'late'], heal: ['heal', 'early', 'late'], ...plans },
    }),
  );
  const { ns } = app;
  const open = (gate: string) => ns.apply(configMap(`open-${gate}`));
  await open('rollout');
  await ns.apply(instance(spec));
  await app.whenReady();
  const whenFiring = (name: string, pattern: RegExp) =>
    eventually(async () => {
      const [run] = await firingsIn(ns).firings(name);
      expect(JSON.stringify(run?.status)).toMatch(pattern);
      return run;
    });
  return {
    ...app,
    open,
    whenFiring,
    contents: () =>
      Promise.all(['early', 'late'].map(async (name) => (await ns.get('ConfigMap', name)).data.v)),
    /** Fires the trigger, and calls `meanwhile` while its run waits. */
    async repair(name: string, meanwhile: (run: string) => Promise<unknown> = async () => {}) {
      await ns.apply(configMap(name));
      await meanwhile((await whenFiring(name, /open-heal/)).metadata.name);
      await open('heal');
      await whenFiring(name, COMPLETE);
      await ns.remove('ConfigMap', 'open-heal');
    },
  };
}

test.concurrent(
  'a repair passes a waiting rollout, an edit made during the pause, and a failed rollout',
  async (context) => {
    const app = await rolledOut(context, {});
    const { ns } = app;
    const edit = (V: string) => ns.patch('Instance', 'app', { spec: { parameters: { V } } });
    await ns.remove('ConfigMap', 'open-rollout');
    await edit('new');
    const waiting = await eventually(async () => {
      const run = await ns.get('PlanRun', (await ns.get('Instance', 'app')).status.activeRun ?? 'none');
      expect(JSON.stringify(run.status)).toMatch(/open-rollout/);
      expect(run.status.inputs.values.parameters).toEqual({ V: 'new' });
      return run.metadata.name;
    });
    await app.repair('one', (by) => app.whenRun(waiting, new RegExp(`"pause":\\{"by":"${by}"`)));
    expect(await app.contents()).toEqual(['new', 'old']);

    await app.repair('two', () => edit('bad'));
    await app.whenRun(waiting, /"reason":"Superseded","status":"True"/);
    await app.whenCondition('Ready', { reason: 'PlanFailed' });
    await app.repair('three');
    expect(await app.contents()).toEqual(['bad', 'old']);
    await app.whenCondition('Ready', { reason: 'PlanFailed' });
    expect(await app.runs('deploy')).toHaveLength(3);

    await app.open('rollout');
    await edit('good');
    await app.whenReady();
    expect(await app.contents()).toEqual(['good', 'good']);
  },
);

test.concurrent('a repair follows an atomic step, and pauses undo and finally', async (context) => {
  const atomic = { name: 'pair', atomic: true, tasks: ['atomic'], undo: stepsOf(['undo']) };
  const app = await rolledOut(context, {
    chore: { phases: [phaseOf([atomic, 'fail'])], finally: stepsOf(['finally']) },
    heal: ['heal'],
  });
  const { ns } = app;
  await ns.apply(planRun('chore', 'chore'));
  await app.whenRun('chore', /open-atomic/);
  await ns.apply(configMap('one'));
  await app.whenFiring('one', /waiting for an atomic step of run chore/);
  await app.open('atomic');
  await app.repair('one', async (by) => {
    const { status } = await app.whenRun('chore', new RegExp(`"by":"${by}"`));
    expect(status.phases[0].steps[0].state).toBe('COMPLETE');
  });
  for (const [trigger, gate] of [
    ['two', 'undo'],
    ['three', 'finally'],
  ]) {
    await app.whenRun('chore', new RegExp(`open-${gate}`));
    await app.repair(trigger, async (by) => {
      await app.whenRun('chore', new RegExp(`"by":"${by}"`));
      await app.open(gate);
    });
  }
  const { status } = await app.whenRun('chore', /"type":"Failed"/);
  expect([status.state, status.undo[0].state, status.finally[0].state]).toEqual([
    'FAILED',
    'COMPLETE',
    'COMPLETE',
  ]);
  const ends = [status.undo[0].finishedAt, status.finally[0].finishedAt];
  for (const [index, trigger] of ['two', 'three'].entries())
    expect((await app.whenFiring(trigger, COMPLETE)).status.finishedAt <= ends[index]).toBe(true);
});

test.concurrent(
  'a firing that had healed holds back no repair of drift, and hides no run',
  async (context) => {
    const app = await rolledOut(context, {}, { drift: 'repair' });
    const { ns } = app;
    const healed = planRun('healed', 'heal');
    await ns.apply({ ...healed, spec: { ...healed.spec, trigger: { name: 'one', preempt: true } } });
    await app.whenRun('healed', /SKIPPED/);
    expect((await ns.kplan(['plan', 'status', '--instance', 'app'])).output).toMatch(/deploy +COMPLETE/);
    await ns.remove('ConfigMap', 'late');
    await eventually(async () => expect(await app.contents()).toEqual(['old', 'old']));
  },
);
