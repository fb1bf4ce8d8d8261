import { describe, expect, test } from 'vitest';
import { testApp } from '../../support/app.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { configMap, grant, secret, unavailableApi, workload } from '../../support/manifests.ts';

describe.concurrent('ownership', () => {
  const shared = {
    apply: { config: configMap('shared', { by: '{{instance.name}}' }) },
    plans: { deploy: ['config'] },
  };

  test('an unowned object is taken over only with --adopt', async (context) => {
    const app = await testApp(context, shared);
    const before = await app.ns.apply(configMap('shared', { by: 'hand' }));
    expect((await app.exits(1, 'install')).output).toContain(
      'ConfigMap shared already exists and has no owner; pass --adopt',
    );
    expect(await app.ns.get('ConfigMap', 'shared')).toEqual(before);
    await app.ok('update --adopt');
    const labels = {
      'kplan.dev/instance': 'app-instance',
      'kplan.dev/operator': 'app',
      'app.kubernetes.io/managed-by': 'kplan',
    };
    expect(await app.ns.get('ConfigMap', 'shared')).toMatchObject({
      metadata: { uid: before.metadata.uid, labels },
      data: { by: 'app-instance' },
    });
  });

  test('--adopt does not reach a plan that is triggered by hand', async (context) => {
    const app = await testApp(context, {
      apply: { ...shared.apply, report: configMap('report') },
      plans: { ...shared.plans, report: ['report'] },
    });
    const before = await app.ns.apply(configMap('report', { by: 'hand' }));
    await app.ok('install --adopt');
    expect((await app.instance()).spec.adopt).toBe(true);
    expect((await app.exits(1, 'plan trigger --name report')).output).toContain('has no owner');
    expect(await app.ns.get('ConfigMap', 'report')).toEqual(before);
  });

  test("another Instance's object is neither overwritten nor deleted, even with --adopt", async (context) => {
    const app = await testApp(context, shared);
    await app.ok('install');
    const before = await app.ns.get('ConfigMap', 'shared');
    expect((await app.exits(1, 'install --instance rival --adopt')).output).toContain(
      'belongs to Instance app-instance',
    );
    await app.ok('uninstall --instance rival --purge --yes');
    expect(await app.ns.get('ConfigMap', 'shared')).toEqual(before);
    await app.ok('plan trigger --name deploy');
  });

  test('two Instances of one package in a namespace do not disturb each other', async (context) => {
    const app = await testApp(context, {
      parameters: [
        { name: 'V', default: 'one' },
        { name: 'PASSWORD', secret: true, generate: { length: 20 } },
      ],
      apply: {
        app: [
          configMap('{{instance.name}}-{{params.V}}'),
          secret('{{instance.name}}', { password: '{{params.PASSWORD}}' }),
          workload('Deployment', '{{instance.name}}', { replicas: 0 }),
        ],
      },
      plans: { deploy: ['app'] },
    });
    await Promise.all([app.ok('install --instance a'), app.ok('install --instance b')]);
    const ofB = () =>
      Promise.all(
        ['ConfigMap', 'Secret', 'Deployment', 'PlanRun'].map((kind) =>
          app.ns.list(kind, 'kplan.dev/instance=b'),
        ),
      );
    const before = await ofB();
    expect((await app.ns.get('Secret', 'a')).data).not.toEqual((await app.ns.get('Secret', 'b')).data);
    await app.ok('update --instance a -p V=two');
    await app.ok('uninstall --instance a --purge --yes');
    expect(await ofB()).toEqual(before);
  });

  test('a key that a template drops is removed, also from stringData, and a preserved field is not', async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'KEY', default: 'a' }],
      apply: {
        app: [
          secret('s', { '{{params.KEY}}': 'x' }),
          workload('Deployment', 'web', { replicas: 0, revisionHistoryLimit: 1 }),
        ],
      },
      tasks: { app: ['Apply', { resources: ['app.yaml'], preserve: ['spec.revisionHistoryLimit'] }] },
      plans: { deploy: ['app'] },
    });
    await app.ok('install');
    await app.ns.patch('Deployment', 'web', { spec: { revisionHistoryLimit: 7 } });
    await app.ok('update -p KEY=b');
    expect(Object.keys((await app.ns.get('Secret', 's')).data)).toEqual(['b']);
    expect((await app.ns.get('Deployment', 'web')).spec.revisionHistoryLimit).toBe(7);
  });
});

describe.concurrent('a write that is refused', () => {
  test('shows the verb, the object and the server’s words, and goes through once it is allowed', async (context) => {
    const app = await testApp(context, {
      apply: { login: secret('login', { user: 'me' }) },
      plans: { deploy: ['login'] },
    });
    const own = { apiGroups: ['kplan.dev', 'coordination.k8s.io'], resources: ['*'], verbs: ['*'] };
    await app.ns.apply(grant('limited', [own]));
    const install = app.ns.start(app.argsOf('install', []), {
      env: { KUBECONFIG: await app.ns.kubeconfigFor('limited') },
    });
    await install.waitFor(
      /cannot apply Secret login in namespace [\w-]+: secrets "login" is forbidden: User .* cannot patch/,
    );
    await app.ns.apply(grant('limited', [own, { apiGroups: [''], resources: ['secrets'], verbs: ['*'] }]));
    expect((await install.done).code).toBe(0);
  });

  test('for an unknown field fails at once', async (context) => {
    const app = await testApp(context, {
      apply: { config: { ...configMap('config'), dta: {} } },
      plans: { deploy: ['config'] },
    });
    expect((await app.exits(1, 'install')).output).toContain('.dta: field not declared in schema');
  });

  test('for a conflict is retried in silence', async (context) => {
    const [app, proxy] = await Promise.all([
      testApp(context, { apply: { config: configMap('config') }, plans: { deploy: ['config'] } }),
      faultProxy(context),
    ]);
    const conflict = { status: 409, reason: 'Conflict', message: 'the object has been modified' };
    const counts = ['/configmaps/', '/instances/', '/planruns/'].map((part) =>
      proxy.inject(conflict, ({ method, path }) => method !== 'GET' && path.includes(part), 3),
    );
    const { code, output } = await app.ns.kplan(app.argsOf('install', []), {
      env: { KUBECONFIG: proxy.kubeconfig },
    });
    expect([code, ...counts.map((count) => count())]).toEqual([0, 3, 3, 3]);
    expect(output).not.toMatch(/conflict|modified|error|cannot/i);
  });
});

test('a CRD and its objects can share a task, and everything works beside an unavailable APIService', async (context) => {
  const spec = (group: string) => ({
    apply: {
      app: [
        { apiVersion: `${group}/v1`, kind: 'Thing', metadata: { name: 'one' } },
        {
          apiVersion: 'apiextensions.k8s.io/v1',
          kind: 'CustomResourceDefinition',
          metadata: { name: `things.${group}` },
          spec: {
            group,
            scope: 'Namespaced',
            names: { kind: 'Thing', plural: 'things' },
            versions: [
              { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } },
            ],
          },
        },
      ],
      gone: { apiVersion: 'unserved.test/v1', kind: 'Thing', metadata: { name: 'x' } },
      unknown: { apiVersion: `down.${group}/v1`, kind: 'Thing', metadata: { name: 'x' } },
    },
    tasks: {
      gone: ['Delete', { resources: ['gone.yaml'] }],
      unknown: ['Delete', { resources: ['unknown.yaml'] }],
    } as Record<string, [string, object]>,
    plans: { deploy: ['app', 'gone'], risky: [{ name: 'unknown', tasks: ['unknown'], timeout: '4s' }] },
  });
  const app = await testApp(context, spec('{{instance.namespace}}.test'));
  const group = `down.${app.ns.name}.test`;
  context.onTestFinished(() => app.ns.remove('APIService', `v1.${group}`));
  await app.ns.apply(unavailableApi(group));
  await app.ok('install');
  expect((await app.exits(1, 'plan trigger --name risky')).output).toContain('timed out');
  await app.ok('uninstall --purge --yes');
  expect(await app.ns.get('CustomResourceDefinition', `things.${app.ns.name}.test`)).toBeUndefined();
});
