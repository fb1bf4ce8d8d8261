import { describe, expect, test } from 'vitest';
import { phaseOf, stepsOf, stepStates, testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/manifests.ts';

const config = configMap('config');

describe.concurrent('control flow', () => {
  test('when, forEach, outputs and finally work together', async (context) => {
    const app = await testApp(context, {
      apply: {
        config: configMap('config', { size: '4' }),
        each: configMap('each-{{item}}'),
        last: configMap('last', { failed: '{{run.failed}}' }),
      },
      tasks: {
        look: [
          'Wait',
          { apiVersion: 'v1', kind: 'ConfigMap', name: 'config', outputs: { size: 'int(object.data.size)' } },
        ],
        small: ['Assert', { that: 'outputs.look.size < 3', message: '{{outputs.look.size}} is too many' }],
      },
      plans: {
        deploy: {
          phases: [
            phaseOf([
              'config',
              'look',
              { name: 'odd', tasks: ['each'], forEach: 'range(0, outputs.look.size)', when: 'item % 2 == 1' },
              { name: 'never', tasks: ['small'], when: 'previous != null' },
              'small',
            ]),
          ],
          finally: stepsOf(['last']),
        },
      },
    });
    const run = (await app.exits(1, 'install -o json')).json();
    expect(run.status.message).toBe('step main/small: 4 is too many');
    expect(stepStates(run)).toMatchObject({
      odd: 'COMPLETE',
      never: 'SKIPPED',
      small: 'FAILED',
      last: 'COMPLETE',
    });
    expect(await app.names('ConfigMap')).toEqual(['config', 'each-1', 'each-3', 'last']);
    expect((await app.ns.get('ConfigMap', 'last')).data).toEqual({ failed: 'true' });
  });

  test('an object that is deleted after its own step prevents COMPLETE', async (context) => {
    const app = await testApp(context, {
      apply: { config },
      gates: ['gate'],
      plans: { deploy: ['config', 'gate'] },
    });
    const install = app.start('install');
    await app.whenActive(/open-gate/);
    await app.ns.remove('ConfigMap', 'config');
    await app.open('gate');
    expect(await install.done).toMatchObject({
      code: 1,
      output: expect.stringContaining('ConfigMap config: was deleted or replaced'),
    });
  });

  test('an approval outlasts the step deadline, and counts for one item only', async (context) => {
    const app = await testApp(context, {
      tasks: { ask: ['Approve', { message: 'go on with {{item}}?' }] },
      plans: { deploy: [{ name: 'ask', tasks: ['ask'], forEach: '[1, 2]', timeout: '1s' }] },
    });
    const install = app.start('install');
    await app.whenActive(/AWAITING_APPROVAL.*with 1\?/);
    await app.ok('plan approve');
    const { status } = await app.whenActive(/with 2\?/);
    await eventually(() =>
      expect(Date.now()).toBeGreaterThan(Date.parse(status.phases[0].steps[0].deadline) + 1500),
    );
    expect((await app.ok('plan status -o json')).json().status.state).toBe('AWAITING_APPROVAL');
    await app.ok('plan approve');
    expect((await install.done).code).toBe(0);
    expect((await app.exits(2, 'plan approve')).stderr).toContain('awaits no approval');
  });
});

describe.concurrent('stopping and going on', () => {
  const atomic = {
    apply: { config, second: configMap('second-half'), after: configMap('after'), last: configMap('last') },
    gates: ['gate'],
    plans: {
      deploy: ['config'],
      change: {
        phases: [phaseOf([{ name: 'both', atomic: true, tasks: ['gate', 'second'] }, 'after'])],
        finally: stepsOf(['last']),
      },
    },
  };

  test.for([
    ['plan cancel --no-wait', ['config', 'last', 'second-half']],
    ['plan cancel --force', ['config', 'last']],
  ] as const)('%s in an atomic step leaves %j', async ([command, left], context) => {
    const app = await testApp(context, atomic);
    await app.ok('install');
    const trigger = app.start('plan trigger --name change');
    await app.whenActive(/open-gate/);
    await app.ok(command);
    if (!command.includes('force')) await app.whenActive(/"stop"/);
    await app.open('gate');
    expect(await trigger.done).toMatchObject({ code: 1, output: expect.stringContaining('CANCELLED') });
    expect(await app.names('ConfigMap')).toEqual(left);
  });

  test('a second cancel --force stops a finally that hangs', async (context) => {
    const app = await testApp(context, {
      gates: ['gate', 'last'],
      plans: { deploy: { phases: [phaseOf(['gate'])], finally: stepsOf(['last']) } },
    });
    const install = app.start('install');
    await app.whenActive(/open-gate/);
    await app.ok('plan cancel --force --no-wait');
    await app.whenActive(/open-last/);
    await app.ok('plan cancel --force');
    expect((await install.done).code).toBe(1);
  });

  test('Ctrl-C leaves a run that resume continues, and says so', async (context) => {
    const app = await testApp(context, {
      apply: { config },
      gates: ['gate'],
      plans: { deploy: ['config', 'gate'] },
    });
    const install = app.start('install');
    const before = await app.whenActive(/open-gate/);
    install.kill('SIGINT');
    expect(await install.done).toMatchObject({
      code: 4,
      output: expect.stringContaining('kplan plan resume'),
    });
    expect(await app.names('Lease', '')).toEqual([]);
    await app.open('gate');
    const after = (await app.ok('plan resume -o json')).json();
    expect(after.metadata.uid).toBe(before.metadata.uid);
    expect(after.status.phases[0].steps[0]).toEqual(before.status.phases[0].steps[0]);
  });

  test('a run that nobody executes can be cancelled, and resume then starts its plan afresh', async (context) => {
    const app = await testApp(context, {
      apply: { last: configMap('last') },
      gates: ['gate'],
      plans: { deploy: { phases: [phaseOf(['gate'])], finally: stepsOf(['last']) } },
    });
    const install = app.start('install');
    await app.whenActive(/open-gate/);
    install.kill('SIGTERM');
    await install.done;
    await app.ok('plan cancel');
    expect((await app.instance()).status).toMatchObject({ owed: ['deploy'], failedRun: expect.any(String) });
    await app.open('gate');
    await app.ok('plan resume');
    expect((await app.runs()).map(({ status }) => status.state)).toEqual(['CANCELLED', 'COMPLETE']);
    expect((await app.instance()).status).toMatchObject({
      owed: [],
      conditions: [{ type: 'Ready', status: 'True' }],
    });
  });

  test('--no-wait without a controller leaves a pending run, and says how to run it', async (context) => {
    const app = await testApp(context, { apply: { config }, plans: { deploy: ['config'] } });
    const { json, stderr } = await app.ok('install --no-wait -o json');
    expect([json().kind, await app.names('ConfigMap')]).toEqual(['PlanRun', []]);
    expect(stderr).toContain('kplan plan resume');
    expect((await app.ok('plan resume -o json')).json().metadata.name).toBe(json().metadata.name);
  });
});

describe.concurrent('the queue', () => {
  const queued = {
    apply: { config, note: configMap('note', { said: '{{args.WORD}} {{params.LEVEL}}' }) },
    gates: ['gate'],
    parameters: [{ name: 'LEVEL', default: 'old' }],
    plans: {
      deploy: ['config'],
      hold: ['gate'],
      say: { parameters: [{ name: 'WORD' }], phases: [phaseOf(['note'])] },
    },
  };

  test('runs wait in order, say behind what, and take their parameters when they start', async (context) => {
    const app = await testApp(context, queued);
    await app.ok('install');
    const commands = [app.start('plan trigger --name hold')];
    const holder = await app.whenActive(/open-gate/);
    for (const words of [
      'plan trigger --name say -p WORD=first',
      'plan trigger --name say -p WORD=second',
      'update -p LEVEL=new',
    ]) {
      commands.push(app.start(words));
      await commands.at(-1)!.waitFor(/queued behind/);
    }
    expect(commands[1]!.output()).toContain(`queued behind run ${holder.metadata.name}`);
    await app.open('gate');
    for (const { done } of commands) expect(await done).toMatchObject({ code: 0 });
    const runs = await app.runs();
    expect(runs.map(({ spec }) => spec.args?.WORD ?? spec.plan)).toEqual([
      'deploy',
      'hold',
      'deploy',
      'first',
      'second',
    ]);
    expect((await app.ns.get('ConfigMap', 'note')).data.said).toBe('second new');
  });

  test("a command does not execute another's run, and gives up if nobody does", async (context) => {
    const app = await testApp(context, queued);
    await app.ok('install');
    await app.ok('plan trigger --name hold --no-wait');
    expect((await app.exits(4, 'plan trigger --name say -p WORD=x')).output).toContain(
      'which nothing executes',
    );
    expect((await app.runs()).map(({ status }) => status?.state ?? 'PENDING')).toEqual([
      'COMPLETE',
      'PENDING',
      'PENDING',
    ]);
  });

  test('bad arguments are refused before a run exists', async (context) => {
    const app = await testApp(context, queued);
    await app.ok('install');
    expect((await app.exits(2, 'plan trigger --name say')).stderr).toContain('WORD is required');
    expect((await app.exits(2, 'plan trigger --name sya')).stderr).toContain('did you mean say?');
    expect(await app.runs()).toHaveLength(1);
  });

  test('the last ten runs of a plan are kept, and all that others created', async (context) => {
    const app = await testApp(context, queued);
    await app.ok('install');
    const spec = { instance: 'app-instance', plan: 'say', args: { WORD: 'mine' } };
    await app.ns.apply({ apiVersion: 'kplan.dev/v1', kind: 'PlanRun', metadata: { name: 'mine' }, spec });
    await app.ok('plan resume --run mine');
    for (let turn = 1; turn <= 12; turn += 1) await app.ok(`plan trigger --name say -p WORD=${turn}`);
    expect((await app.runs('say')).map((run) => run.spec.args.WORD).join(' ')).toBe(
      'mine 3 4 5 6 7 8 9 10 11 12',
    );
    expect(await app.runs('deploy')).toHaveLength(1);
  });
});
