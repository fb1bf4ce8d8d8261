import { describe, expect, test } from 'vitest';
import { phaseOf, stepsOf, type TestApp, testApp } from '../../support/app.ts';
import { configMap } from '../../support/manifests.ts';
import { tenantIn } from '../controller/tenant.ts';

const states = async (app: TestApp) =>
  (await app.runs()).map(({ spec, status }) => `${spec.plan} ${status.state}`);

/** Starts a command, ends it at the gate, and deletes the run that it leaves. */
async function deleteAtGate(app: TestApp, words: string, gate = 'gate') {
  const command = app.start(words);
  const { metadata } = await app.whenActive(new RegExp(`open-${gate}`));
  command.kill('SIGINT');
  await command.done;
  await app.ns.remove('PlanRun', metadata.name);
  return metadata.name;
}

describe.concurrent('an earlier run is never shown as a new one', () => {
  test('by resume, or by an update that is repeated after it failed', async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'LEVEL', default: 'info' }],
      tasks: { sane: ['Assert', { that: 'params.LEVEL != "broken"', message: 'no such level' }] },
      plans: { deploy: ['sane'] },
    });
    const { metadata, status } = (await app.ok('install -o json')).json();
    const nothing = `There is nothing to resume. Run ${metadata.name} had ended as COMPLETE at ${status.finishedAt}.\n`;
    expect((await app.ok('plan resume')).output).toBe(nothing);
    expect((await app.ok('plan resume -o json')).json().metadata.uid).toBe(metadata.uid);

    const failed = (await app.exits(1, 'update -p LEVEL=broken -o json')).json().metadata.name;
    const { stdout, stderr } = await app.exits(1, 'update -p LEVEL=broken');
    expect(stdout).toBe('');
    expect(stderr).toMatch(
      new RegExp(`^error: nothing was run.*${failed}.*no such level\nTo run it again: kplan plan resume`),
    );
    expect(await states(app)).toEqual(['deploy COMPLETE', 'deploy FAILED']);
  });
});

describe.concurrent('a run that is deleted while nobody executes it', () => {
  test('has its finally steps run once, with its name, arguments and outputs', async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'PASSWORD', secret: true }],
      gates: ['gate', 'second'],
      apply: {
        conf: configMap('conf', { host: 'db-0' }),
        first: configMap('first', { by: '{{run.id}}' }),
        report: configMap('report', { all: '{{run.id}} {{run.failed}} {{args.TAG}} {{outputs.find.HOST}}' }),
      },
      tasks: {
        find: [
          'Wait',
          { apiVersion: 'v1', kind: 'ConfigMap', name: 'conf', outputs: { HOST: 'object.data.host' } },
        ],
      },
      plans: {
        deploy: ['conf'],
        backup: {
          parameters: [{ name: 'TAG' }],
          phases: [phaseOf(['find', 'gate'])],
          finally: stepsOf(['report']),
        },
        late: { phases: [phaseOf(['find'])], finally: stepsOf(['first', 'second']) },
      },
    });
    // The output holds the password by coincidence, so it is recorded masked.
    await app.ok('install -p PASSWORD=db');
    const name = await deleteAtGate(app, 'plan trigger --name backup -p TAG=nightly');
    expect((await app.exits(1, 'plan resume')).output).toContain(
      `run ${name} was deleted before it finished`,
    );
    expect((await app.ns.get('ConfigMap', 'report')).data.all).toBe(`${name} true nightly db-0`);

    await deleteAtGate(app, 'plan trigger --name late', 'second');
    await Promise.all([app.ns.remove('ConfigMap', 'first'), app.open('second')]);
    await app.exits(1, 'plan resume');
    expect(await app.ns.get('ConfigMap', 'first')).toBeUndefined();
    expect(await states(app)).toEqual(['deploy COMPLETE', 'backup CANCELLED', 'late CANCELLED']);
  });

  test('counts as cancelled, so its plan runs again only when asked', async (context) => {
    const app = await testApp(context, { gates: ['gate'], plans: { deploy: ['gate'] } });
    const name = await deleteAtGate(app, 'install');
    await app.open('gate');
    expect((await app.exits(1, 'plan resume')).stderr).toContain(
      `run ${name} was deleted before it finished`,
    );
    expect([await states(app), (await app.instance()).status.failedRun]).toEqual([[], name]);
    await app.ok('plan resume');
    expect(await states(app)).toEqual(['deploy COMPLETE']);
  });
});

test.concurrent(
  'a failed check keeps the Instance from being Ready until it or a rollout passes',
  async (context) => {
    const probe = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      name: 'up',
      optional: true,
      outputs: { UP: 'object != null' },
    };
    const app = await testApp(context, {
      parameters: [{ name: 'LEVEL', default: 'info' }],
      apply: { conf: configMap('conf') },
      tasks: { probe: ['Wait', probe], up: ['Assert', { that: 'outputs.probe.UP', message: 'no answer' }] },
      plans: {
        deploy: ['conf'],
        validation: { check: true, phases: [phaseOf(['probe', 'up'])] },
        other: ['probe', 'up'],
      },
    });
    const ready = () => tenantIn(app.ns).condition('Ready', 'app-instance');
    const failed = {
      status: 'False',
      reason: 'CheckFailed',
      message: expect.stringMatching(/validation.*no answer/),
    };
    await app.ok('install');
    await app.exits(1, 'plan trigger --name other');
    expect(await ready()).toMatchObject({ status: 'True' });
    await app.exits(1, 'plan trigger --name validation');
    await app.ns.patch('Instance', 'app-instance', { spec: { drift: 'ignore' } });
    await app.ok('update');
    expect(await ready()).toMatchObject(failed);
    await app.ok('update -p LEVEL=debug');
    expect(await ready()).toMatchObject({ status: 'True' });
    await app.exits(1, 'plan trigger --name validation');
    await app.ok('plan trigger --name deploy');
    expect(await ready()).toMatchObject({ status: 'True' });
    await app.exits(1, 'plan trigger --name validation');
    await app.ns.apply(configMap('up'));
    await app.ok('plan trigger --name other');
    expect(await ready()).toMatchObject(failed);
    await app.ok('plan trigger --name validation');
    expect(await ready()).toMatchObject({ status: 'True' });
  },
);
