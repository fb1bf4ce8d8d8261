// Tests `kplan schedule` and the client's schedule methods, and the results that schedules show.
import { expect, test, type TestContext } from 'vitest';
import { connect } from '../../../engine/index.ts';
import { type AppSpec, phaseOf, testApp } from '../../support/app.ts';
import { ensureInitialized } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/manifests.ts';
import { account, adminBinding, startController } from '../controller/tenant.ts';

const spec: AppSpec = {
  parameters: [{ name: 'WORKS', default: 'yes' }],
  apply: { settings: configMap('settings') },
  tasks: {
    migrate: ['Assert', { that: 'params.WORKS == "yes"' }],
    dump: ['Assert', { that: 'args.KEEP > 0' }],
  },
  plans: {
    deploy: ['settings', 'migrate'],
    backup: {
      parameters: [
        { name: 'KEEP', type: 'integer', default: 1 },
        { name: 'TOKEN', secret: true, required: false },
      ],
      phases: [phaseOf(['dump'])],
    },
  },
};
const instance = 'app-instance';
const backup = { instance, plan: 'backup' };
const yearly = '0 0 1 1 *';

async function installed(context: TestContext) {
  const app = await testApp(context, spec);
  await ensureInitialized(app.ns.kubeconfig);
  const client = await connect({ kubeconfig: app.ns.kubeconfig, namespace: app.ns.name });
  context.onTestFinished(() => client.close());
  await client.install({ package: app.folder });
  return { app, client };
}

test.concurrent(
  'the commands set, list and remove a schedule, and say that no controller runs it',
  async (context) => {
    const { app, client } = await installed(context);
    const set = await app.ok(
      'schedule set --plan backup --time-zone Asia/Tokyo -p KEEP=7 -p TOKEN=planted --cron',
      yearly,
    );
    expect(set.stderr).toContain('No controller watches Instance app-instance');
    await client.setSchedule({ ...backup, cron: '@daily' });
    const stored = await app.instance();
    const args = { KEEP: 7, TOKEN: { valueFrom: { secretKeyRef: expect.anything() } } };
    expect(stored.spec.schedules).toEqual([{ plan: 'backup', cron: '@daily', timeZone: 'Asia/Tokyo', args }]);
    expect(JSON.stringify(stored) + set.output).not.toContain('planted');
    expect(stored.status.observedGeneration).toBe(stored.metadata.generation);

    expect((await app.ok('schedule list -o json')).json().items).toMatchObject([
      { ...backup, cron: '@daily', problem: { reason: 'NoController' } },
    ]);
    await app.ok('schedule remove --plan backup');
    expect([(await app.instance()).spec.schedules, (await app.runs()).length]).toEqual([undefined, 1]);
  },
);

test.concurrent('a wrong schedule is refused, and edits at the same time lose nothing', async (context) => {
  const { app, client } = await installed(context);
  for (const [request, message] of [
    [{ plan: 'bakup' }, 'did you mean backup?'],
    [{ cron: undefined }, 'needs a time'],
    [{ cron: '0 0 30 2 *' }, 'is not a usable cron time'],
    [{ timeZone: 'Mars/Olympus' }, 'is not a time zone'],
    [{ args: { KEEP: 'many', TOKEN: 'planted' } }, 'KEEP must be an integer'],
    [{ args: { TOKEN: { valueFrom: { secretKeyRef: { name: 'absent', key: 'k' } } } } }, 'absent'],
    [{ reset: ['KEPE'] }, 'unknown parameter KEPE'],
  ] as [object, string][])
    await expect(client.setSchedule({ ...backup, cron: yearly, ...request })).rejects.toThrow(message);
  await expect(client.removeSchedule(backup)).rejects.toThrow('has no schedule for plan backup');
  await expect(client.listSchedules({ instance: 'ap' })).rejects.toThrow('there is no Instance ap');
  expect((await app.instance()).metadata.generation).toBe(1);
  expect(await app.ns.get('Secret', 'app-instance-kplan-given')).toBeUndefined();

  const crons = [1, 2, 3, 4, 5].map((day) => `0 0 ${day} 1 *`);
  await Promise.all(crons.map((cron) => client.setSchedule({ ...backup, cron, add: true })));
  await expect(client.setSchedule({ ...backup, cron: '@daily' })).rejects.toThrow('several schedules');
  await expect(client.removeSchedule(backup)).rejects.toThrow('with --cron');
  await Promise.all(crons.slice(3).map((cron) => client.removeSchedule({ ...backup, cron })));
  expect((await client.listSchedules()).map(({ cron }) => cron).sort()).toEqual(crons.slice(0, 3));
});

test.concurrent(
  'a success outlasts its run, and a new schedule does not retry a failed rollout',
  async (context) => {
    const { app, client } = await installed(context);
    const {
      runs: [success],
    } = await client.trigger(backup);
    for (let count = 0; count < 11; count++) await client.trigger({ ...backup, args: { KEEP: 0 } });
    expect((await app.runs('backup')).map(({ status }) => status.state)).toEqual(Array(10).fill('FAILED'));
    await client.update({ instance, parameters: { WORKS: 'no' } });
    // kplan 0.1.0 stored no digest.
    await app.ns.patch('Instance', instance, { status: { specDigest: null } }, { subresource: 'status' });

    await app.ns.apply([account, adminBinding]);
    const controller = await startController(app.ns);
    const lastSuccess = success!.status!.finishedAt!;
    const nextRun = `${new Date().getUTCFullYear() + 1}-01-01T00:00:00.000Z`;
    expect(await client.setSchedule({ ...backup, cron: yearly })).toMatchObject({
      nextRun,
      lastSuccess,
      problem: undefined,
    });
    await eventually(async () =>
      expect((await app.instance()).status.scheduledPlans).toMatchObject([{ nextRun, lastSuccess }]),
    );
    expect(await app.runs('deploy')).toHaveLength(2);
    const labels = `{kplan_namespace="${app.ns.name}",kplan_instance="${instance}",plan="backup"}`;
    const metrics = await (await controller.get('/metrics')).text();
    expect(metrics).toContain(
      `kplan_plan_last_success_timestamp_seconds${labels} ${Date.parse(lastSuccess) / 1000}\n`,
    );
    expect(metrics).toContain(`kplan_plan_failed${labels} 1\n`);
  },
);

test.concurrent(
  "the package's schedule follows its parameters, and the Instance's own entry wins",
  async (context) => {
    const schedules = [{ plan: 'backup', cron: '{{params.CRON}}', args: { KEEP: '{{params.KEEP}}' } }];
    const parameters = [
      ...(spec.parameters ?? []),
      { name: 'CRON', default: yearly },
      { name: 'KEEP', type: 'integer', default: 7 },
    ];
    const app = await testApp(context, { ...spec, parameters, operator: { schedules } });
    const client = await connect({ kubeconfig: app.ns.kubeconfig, namespace: app.ns.name });
    context.onTestFinished(() => client.close());
    const inEffect = async () =>
      (await client.listSchedules()).map(({ cron, args, fromPackage }) => ({ cron, args, fromPackage }));
    const packages = { cron: yearly, args: { KEEP: 7 }, fromPackage: true };

    expect((await app.exits(2, 'install -p CRON=never')).output).toContain(
      '"never" is not a usable cron time',
    );
    expect([...(await app.ns.list('Instance')), ...(await app.ns.list('OperatorVersion'))]).toEqual([]);
    const inactive = 'these are not active: schedule backup';
    expect((await app.ok('install')).output).toContain(inactive);
    for (const command of ['get instances', 'doctor'])
      expect((await app.run(command)).output).toContain(inactive);
    expect((await app.run('diff -p CRON=@daily')).output).toContain('with {"KEEP":7} becomes "@daily"');
    expect(await inEffect()).toEqual([packages]);

    await client.setSchedule({ ...backup, cron: '@daily' });
    expect(await inEffect()).toEqual([{ cron: '@daily', args: { KEEP: 7 } }]);
    expect((await app.ok('schedule remove --plan backup')).output).toContain('applies again');
    await client.removeSchedule(backup);
    expect([await inEffect(), (await app.instance()).spec.schedules]).toEqual([
      [],
      [{ plan: 'backup', cron: '' }],
    ]);
    await client.setSchedule(backup);
    expect(await inEffect()).toEqual([packages]);
    await app.ok('update -p CRON=');
    expect(await inEffect()).toEqual([]);
  },
);

test.concurrent(
  'resume and cancel do not hand onRun a secret that was written into a run',
  async (context) => {
    const { app, client } = await installed(context);
    const seen: string[] = [];
    for (const method of ['resume', 'cancel'] as const) {
      await app.ns.apply({
        apiVersion: 'kplan.dev/v1',
        kind: 'PlanRun',
        metadata: { name: method },
        spec: { ...backup, args: { TOKEN: 'planted' } },
      });
      await client[method]({ instance, run: method }, { onRun: (run) => seen.push(JSON.stringify(run)) });
      expect(seen.at(-1)).toContain(`"name":"${method}"`);
    }
    expect(seen.join()).not.toContain('planted');
  },
);
