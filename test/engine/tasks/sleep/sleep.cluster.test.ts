import { expect, test } from 'vitest';
import { allSteps, phaseOf, stepStates, testApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap } from '../../../support/manifests.ts';

const napping = (context, plan = {}) =>
  testApp(context, {
    parameters: [{ name: 'NAP' }],
    apply: { after: configMap('after') },
    tasks: { nap: ['Sleep', { duration: '{{params.NAP}}' }] },
    plans: {
      deploy: { phases: [phaseOf(['nap', 'after'])], ...plan },
    },
  });

const napOf = (run) => allSteps(run)[0].tasks[0];

test.concurrent(
  'a Sleep says when it ends, keeps that end after a kill, and can be cancelled',
  async (context) => {
    const app = await napping(context);
    const first = app.start('install -p NAP=10m');
    const nap = napOf(await app.whenActive(/"until"/));
    expect(nap.message).toBe(`sleeping for 10m, until ${nap.progress.until.slice(0, 19)}Z`);
    expect(Date.parse(nap.progress.until) - Date.parse(nap.startedAt)).toBeGreaterThan(599_000);
    const { executor } = (await app.runs())[0].status;
    first.kill('SIGKILL');
    await first.done;
    await app.dropLeases();

    const second = app.start('plan resume');
    await eventually(async () => expect((await app.runs())[0].status.executor).not.toEqual(executor));
    expect(napOf((await app.runs())[0]).progress).toEqual(nap.progress);
    await app.run('plan cancel');
    expect((await second.done).code).toBe(1);
    expect((await app.runs()).map(stepStates)).toMatchObject([{ nap: 'CANCELLED' }]);
    expect(await app.names('ConfigMap')).toEqual([]);
  },
);

test.concurrent('the next step starts only after the Sleep', async (context) => {
  const app = await napping(context);
  await app.ok('install -p NAP=1s');
  const [nap, after] = allSteps((await app.runs())[0]);
  expect(nap.tasks[0].message).toBe('slept for 1s');
  expect(Date.parse(after.startedAt) - Date.parse(nap.startedAt)).toBeGreaterThanOrEqual(1000);
});

test.concurrent.for([
  ['soon', {}, /duration must be a duration such as 30s, but is "soon"/],
  ['1h', {}, /a sleep of 1h cannot end within the 15m timeout of its step/],
  ['10m', { timeout: '1s' }, /timed out after 1s/],
] as const)('a Sleep of %s fails the run', async ([duration, plan, message], context) => {
  const app = await napping(context, plan);
  expect((await app.exits(1, `install -p NAP=${duration}`)).output).toMatch(message);
  expect(await app.names('ConfigMap')).toEqual([]);
});
