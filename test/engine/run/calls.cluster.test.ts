import { describe, expect, test } from 'vitest';
import { stepsIn } from '../../../engine/api/run-steps.ts';
import { phaseOf, stepsOf, testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, job, secret } from '../../support/manifests.ts';

const states = (run) => Object.fromEntries(stepsIn(run.status).map(([path, { state }]) => [path, state]));
const read = (name: string, outputs: object) => ({ apiVersion: 'v1', kind: 'ConfigMap', name, outputs });
const NAME = { name: 'NAME' };

describe.concurrent('called plans', () => {
  test('each call has its own arguments, Jobs, approval and outputs, and resumes with its secret', async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'PASSWORD', secret: true }],
      apply: {
        work: job('work', 'echo "WHO={{args.NAME}} {{args.N}} {{run.plan}}" > /dev/termination-log'),
        key: secret('key-{{args.NAME}}', { key: '{{args.KEY}}' }),
        sum: configMap('sum', { both: '{{outputs.a.work.WHO}}, {{outputs.b.work.WHO}}' }),
      },
      tasks: { ask: ['Approve', { message: 'go on with {{args.NAME}}?' }] },
      plans: {
        deploy: {
          phases: [
            phaseOf(
              [
                { name: 'a', plan: 'one', args: { NAME: 'ann', KEY: '{{params.PASSWORD}}-ann' } },
                { name: 'b', plan: 'one', args: { NAME: 'bob', N: 2, KEY: '{{params.PASSWORD}}-bob' } },
              ],
              { strategy: 'parallel' },
            ),
            phaseOf(['sum'], { name: 'last' }),
          ],
        },
        one: {
          parameters: [NAME, { name: 'N', type: 'integer', default: 1 }, { name: 'KEY', secret: true }],
          phases: [phaseOf(['work', 'ask', 'key'])],
        },
      },
    });
    const install = app.start('install -p PASSWORD=hunter2-hunter2');
    await app.whenActive(/^(?=.*go on with ann)(?=.*go on with bob)(?=(.*"approval"){2})/);
    install.kill('SIGKILL');
    await install.done;
    await app.dropLeases();
    await app.ok('plan approve');
    const { stdout } = await app.ok('plan resume');
    expect(stdout).toMatch(/^main\/b\/main\/key {2}COMPLETE[^]*^main\/b {2}COMPLETE.*plan one/m);
    const [run] = await app.runs();
    expect(run.status.jobs.map(({ step }) => step).sort()).toEqual(['main/a/main/work', 'main/b/main/work']);
    expect(JSON.stringify([run, await app.instance()])).not.toContain('hunter2');
    expect((await app.ns.get('ConfigMap', 'sum')).data.both).toBe('ann 1 one, bob 2 one');
    expect(atob((await app.ns.get('Secret', 'key-bob')).data.key)).toBe('hunter2-hunter2-bob');
  });

  test('an internal plan runs as a step, and nobody can ask for it', async (context) => {
    const app = await testApp(context, {
      apply: { config: configMap('config'), wiped: configMap('wiped') },
      plans: {
        deploy: ['config'],
        restore: [{ name: 'replace', plan: 'replace' }],
        replace: { internal: true, steps: [{ name: 'part', plan: 'wipe' }] },
        wipe: { internal: true, steps: stepsOf(['wiped']) },
      },
    });
    await app.ok('install');
    const refusal = 'plan wipe is internal, so only the package itself runs it. It is a part of restore';
    for (const words of [
      'plan trigger --name wipe',
      'plan trigger --name wipe -l kplan.dev/operator=app',
      'schedule set --plan wipe --cron @daily',
    ]) {
      const { code, output } = await app.run(words);
      expect([code, output], words).toEqual([2, expect.stringContaining(refusal)]);
    }
    const spec = { instance: 'app-instance', plan: 'wipe' };
    await app.ns.apply({ apiVersion: 'kplan.dev/v1', kind: 'PlanRun', metadata: { name: 'by-hand' }, spec });
    await app.exits(1, 'plan resume');
    expect((await app.ns.get('PlanRun', 'by-hand')).status).toMatchObject({
      state: 'FAILED',
      message: expect.stringContaining(refusal),
    });
    expect(await app.names('ConfigMap')).toEqual(['config']);
    await app.ok('plan trigger --name restore');
    expect(await app.names('ConfigMap')).toEqual(['config', 'wiped']);
  });

  test('a called check plan counts for Ready as a run of it does', async (context) => {
    const app = await testApp(context, {
      apply: { config: configMap('config') },
      tasks: { probe: ['Assert', { that: 'args.NAME == "good"', message: 'no answer' }] },
      plans: {
        deploy: ['config'],
        validation: { check: true, parameters: [NAME], phases: [phaseOf(['probe'])] },
        tend: {
          parameters: [NAME],
          steps: [{ name: 'check', plan: 'validation', args: { NAME: '{{args.NAME}}' } }],
        },
      },
    });
    const ready = async () => (await app.instance()).status.conditions.find(({ type }) => type === 'Ready');
    await app.ok('install');
    await app.exits(1, 'plan trigger --name tend -p NAME=bad');
    expect(await ready()).toMatchObject({
      status: 'False',
      message: expect.stringMatching(/plan validation failed.*no answer/),
    });
    await app.ok('plan trigger --name tend -p NAME=good');
    expect(await ready()).toMatchObject({ status: 'True' });
  });
});

describe.concurrent('undo', () => {
  const spec = {
    gates: ['gate', 'slow'],
    apply: {
      make: configMap('made-{{args.NAME}}-{{item}}', { size: '{{item}}0' }),
      back: configMap('back-{{args.NAME}}-{{item}}', {
        size: '{{outputs.look.size}}',
        failed: '{{run.failed}}',
      }),
      unlock: configMap('unlocked-{{args.NAME}}', { gate: '{{steps.gate.state}}' }),
      last: configMap('last', { grow: '{{steps.grow.state}}', hold: '{{steps.hold.state}}' }),
    },
    tasks: {
      look: ['Get', read('made-{{args.NAME}}-{{item}}', { size: 'object.data.size' })] as [string, object],
      broken: ['Assert', { that: 'run.id == ""', message: 'it broke' }] as [string, object],
    },
  };
  const grow = {
    parameters: [NAME],
    steps: [{ name: 'each', forEach: '[1, 2]', tasks: ['make', 'look'], undo: stepsOf(['back']) }],
  };
  const hold = { parameters: [NAME], phases: [phaseOf(['gate'])], finally: stepsOf(['unlock']) };
  const callGrow = { name: 'grow', plan: 'grow', args: { NAME: 'ann' } };
  const data = async (app, name: string) => (await app.ns.get('ConfigMap', name)).data;

  test('a failure undoes the items of a plan that had completed, past an undo that fails and a kill', async (context) => {
    const app = await testApp(context, {
      ...spec,
      plans: {
        deploy: {
          steps: [
            { ...callGrow, undo: stepsOf(['slow', 'broken']) },
            { name: 'hold', tasks: ['broken'], undo: stepsOf(['gate']) },
          ],
          finally: stepsOf(['last']),
        },
        grow,
      },
    });
    const install = app.start('install');
    await app.whenActive(/open-slow/);
    install.kill('SIGKILL');
    await install.done;
    await Promise.all([app.dropLeases(), app.open('slow')]);
    const { stdout } = await app.exits(1, 'plan resume');
    expect(stdout).toMatch(
      /each\/undo\/back {2}COMPLETE.*item 2[^]*back {2}COMPLETE.*item 1[^]*finally\/last/,
    );
    const [run] = await app.runs();
    expect(run.status.message).toBe('step main/hold: it broke; the undo of step main/grow failed: it broke');
    expect(await data(app, 'back-ann-1')).toEqual({ size: '10', failed: 'true' });
    expect(await data(app, 'back-ann-2')).toEqual({ size: '20', failed: 'true' });
    expect(await data(app, 'last')).toEqual({ grow: 'COMPLETE', hold: 'FAILED' });
    expect((await app.run('plan status')).stdout).toMatch(
      /undo\n.*✓ main\/grow: slow.*\n.*✗ main\/grow: broken/,
    );
  });

  test('a run that is deleted while nothing executes it is still undone, and its called plan cleans up', async (context) => {
    const app = await testApp(context, {
      ...spec,
      plans: {
        deploy: [{ name: 'nothing', tasks: ['broken'], when: 'false' }],
        change: {
          steps: [callGrow, { name: 'hold', plan: 'hold', atomic: true, args: { NAME: 'bob' } }],
          finally: stepsOf(['last']),
        },
        grow,
        hold,
      },
    });
    await app.ok('install');
    const trigger = app.start('plan trigger --name change');
    const { metadata } = await app.whenActive(/open-gate/);
    await eventually(async () =>
      expect(JSON.stringify((await app.instance()).status.pendingFinally)).toContain('bob'),
    );
    trigger.kill('SIGKILL');
    await trigger.done;
    await Promise.all([app.dropLeases(), app.ns.remove('PlanRun', metadata.name)]);
    await app.run('plan resume');
    const [run] = await app.runs('change');
    expect(run.status.state).toBe('CANCELLED');
    expect(states(run)).toMatchObject({
      'main/hold/main/gate': 'CANCELLED',
      'main/grow/main/each/undo/back': 'COMPLETE',
    });
    expect(await data(app, 'back-ann-1')).toEqual({ size: '10', failed: 'true' });
    expect(await data(app, 'unlocked-bob')).toEqual({ gate: 'CANCELLED' });
    expect(await data(app, 'last')).toEqual({ grow: 'COMPLETE', hold: 'CANCELLED' });
  });
});
