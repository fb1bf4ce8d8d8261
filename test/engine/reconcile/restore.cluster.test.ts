import { describe, expect, test, type TestContext } from 'vitest';
import { type AppSpec, type TestApp, testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, secret, workload } from '../../support/manifests.ts';
import { type TestNamespace, testNamespace } from '../../support/namespace.ts';
import { account, adminBinding, planRun, startController, tenantIn } from '../controller/tenant.ts';

const NAME = 'app-instance';
const KINDS = ['Secret', 'ConfigMap', 'Deployment', 'OperatorVersion', 'Instance', 'PlanRun'];
const parameters = (shards: number) => [
  { name: 'SHARDS', type: 'integer', default: shards, immutable: true },
  { name: 'LEVEL', default: 'info' },
  { name: 'PASSWORD', secret: true, generate: { length: 20 } },
];
const database: AppSpec = {
  parameters: parameters(4),
  gates: ['gate'],
  apply: {
    app: [
      configMap('conf', { shards: '{{params.SHARDS}}' }),
      secret('login', { password: '{{params.PASSWORD}}' }),
      workload('Deployment', 'web', { replicas: 0 }, { envFrom: [{ configMapRef: { name: 'conf' } }] }),
    ],
    // Each execution leaves an object of its own, so a repeat shows.
    format: configMap('format-{{run.id}}'),
    wipe: configMap('wipe-{{run.id}}', { at: '{{instance.namespace}}' }),
  },
  plans: {
    deploy: [
      'app',
      { name: 'format', when: 'previous == null', tasks: ['format'] },
      { name: 'gate', when: 'params.LEVEL == "held"', tasks: ['gate'] },
    ],
    wipe: ['wipe'],
  },
};

/** The objects as a backup tool restores them: with no UID, status or owner. */
async function backUp({ ns }: TestApp) {
  const objects = (await Promise.all(KINDS.map((kind) => ns.list(kind)))).flat();
  return objects
    .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt')
    .map(({ status: _status, metadata: { name, labels, annotations, finalizers }, ...object }) => ({
      ...object,
      metadata: { name, labels, annotations, finalizers },
    }));
}

async function restored(context: TestContext, backup: object[]) {
  const ns = await testNamespace(context);
  await ns.apply(backup);
  const exits = async (code: number, words: string) => {
    const result = await ns.kplan([...words.split(' '), '--instance', NAME]);
    expect(result.code, result.output).toBe(code);
    return result.output;
  };
  return { ns, exits };
}

const dataOf = async (ns: TestNamespace, kind: string) =>
  Object.fromEntries(
    (await ns.list(kind, 'kplan.dev/instance')).map((each) => [each.metadata.name, each.data]),
  );

describe.concurrent('an Instance that is restored from a backup', () => {
  test('runs nothing again, keeps its values and its pods, and can be changed and removed', async (context) => {
    const app = await testApp(context, database);
    await app.ok('install');
    await app.ok('upgrade', await app.version({ parameters: parameters(8) }));
    await app.ok('plan trigger --name wipe');
    await app.ns.apply(planRun('by-hand', 'wipe', NAME));
    await app.ok('plan resume --run by-hand');
    const { ns, exits } = await restored(context, [...(await backUp(app)), account, adminBinding]);
    await startController(ns);
    const tenant = tenantIn(ns);
    await tenant.whenReady(NAME);
    await tenant.whenRun('by-hand', /had ended as COMPLETE, and was not run again/);
    await eventually(async () => expect(await ns.list('PlanRun')).toHaveLength(1));
    expect(await dataOf(ns, 'ConfigMap')).toEqual(await dataOf(app.ns, 'ConfigMap'));

    expect(await exits(2, 'update -p SHARDS=8')).toContain('SHARDS is immutable: it is 4');
    await exits(0, 'update -p LEVEL=debug');
    expect(await dataOf(ns, 'ConfigMap')).toEqual(await dataOf(app.ns, 'ConfigMap'));
    expect((await ns.get('Secret', 'login')).data).toEqual((await app.ns.get('Secret', 'login')).data);
    expect((await ns.get('Deployment', 'web')).metadata.generation).toBe(1);
    await exits(0, 'uninstall');
    expect([await dataOf(ns, 'ConfigMap'), await ns.list('Deployment')]).toEqual([{}, []]);
  });

  test('in the middle of a rollout goes on only when asked', async (context) => {
    const app = await testApp(context, database);
    await app.ok('install');
    app.start('update -p LEVEL=held');
    await app.whenActive(/open-gate/);
    const { ns, exits } = await restored(context, [...(await backUp(app)), configMap('open-gate')]);
    expect(await exits(1, 'update')).toContain('it was running when the backup was taken');
    expect((await ns.list('PlanRun')).filter(({ status }) => status)).toEqual([]);
    await exits(0, 'plan resume');
    expect((await ns.get('Instance', NAME)).status.previous.parameters.LEVEL).toBe('held');
    expect(await dataOf(ns, 'ConfigMap')).toEqual(await dataOf(app.ns, 'ConfigMap'));
  });

  test('after its runs does not leave them pending', async (context) => {
    const app = await testApp(context, database);
    await app.ok('install');
    const backup = await backUp(app);
    const runs = backup.filter(({ kind }) => kind === 'PlanRun');
    const { ns } = await restored(context, [...runs, account, adminBinding]);
    await startController(ns);
    const tenant = tenantIn(ns);
    await tenant.whenRun(runs[0].metadata.name, /does not exist/);
    await ns.apply(backup.filter(({ kind }) => kind !== 'PlanRun'));
    await tenant.whenReady(NAME);
    await eventually(async () => expect(await ns.list('PlanRun')).toEqual([]));
  });

  test('before its Secrets and objects waits for them, and makes no new password', async (context) => {
    const app = await testApp(context, database);
    await app.ok('install');
    const backup = await backUp(app);
    const of = (...kinds: string[]) => backup.filter(({ kind }) => kinds.includes(kind));
    const { ns } = await restored(context, [...of('Instance', 'OperatorVersion'), account, adminBinding]);
    await startController(ns);
    const tenant = tenantIn(ns);
    const waitsFor = (text: string) =>
      tenant.whenCondition('Ready', { status: 'False', message: expect.stringContaining(text) }, NAME);
    await waitsFor(`Secret ${NAME}-kplan-values was not`);
    await ns.apply(of('Secret').filter(({ metadata }) => metadata.name !== 'login'));
    await waitsFor('none of its objects was');
    await ns.apply(of('Secret', 'ConfigMap', 'Deployment'));
    await tenant.whenReady(NAME);
    expect(await dataOf(ns, 'Secret')).toEqual(await dataOf(app.ns, 'Secret'));
    expect(await ns.list('PlanRun')).toEqual([]);
  });
});
