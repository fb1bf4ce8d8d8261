import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { type AppSpec, testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { claim, clusterRole, configMap, job, secret, sh, workload } from '../../support/manifests.ts';
import { requireRealPods } from '../../support/real-pods.ts';

const keep = { annotations: { 'kplan.dev/keep': 'true' } };
const role = clusterRole('role-of-{{instance.namespace}}');

describe.concurrent('uninstall', () => {
  test("is not complete while another controller's finalizer holds the Instance", async (context) => {
    const app = await testApp(context, {
      apply: { config: configMap('config') },
      plans: { deploy: ['config'] },
    });
    await app.ok('install');
    await app.ns.patch('Instance', 'app-instance', { metadata: { finalizers: ['example.com/hold'] } });
    const { output } = await app.exits(4, 'uninstall');
    expect(output).toContain('waits for another controller to remove its finalizer (example.com/hold)');
    expect(output).not.toContain('is uninstalled');
    expect(await app.names('ConfigMap')).toEqual([]);
    await app.ns.patch('Instance', 'app-instance', { metadata: { finalizers: null } });
    expect(await app.instance()).toBeUndefined();
  });

  test('removes cluster-scoped objects and lists what it kept; a reinstall opens the data with the same password', async (context) => {
    await requireRealPods(context);
    const { apiVersion: _version, kind: _kind, ...data } = claim('data');
    const container = {
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
      envFrom: [{ secretRef: { name: 'login' } }],
    };
    const app = await testApp(context, {
      parameters: [{ name: 'PASSWORD', secret: true, generate: { length: 24 } }],
      apply: {
        app: [
          role,
          secret('login', { PASSWORD: '{{params.PASSWORD}}' }),
          workload('StatefulSet', 'db', { volumeClaimTemplates: [data] }, container),
        ],
      },
      tasks: {
        open: [
          'Exec',
          {
            pod: 'db-0',
            outputs: true,
            command: sh(
              'test -e /data/key || echo $PASSWORD > /data/key; test $(cat /data/key) = $PASSWORD && echo . >> /data/n && echo N=$(wc -l < /data/n)',
            ),
          },
        ],
      },
      plans: { deploy: ['app', 'open'] },
    });
    await app.ok('install');
    const { output } = await app.ok('uninstall');
    for (const kept of ['data-db-0', 'app-instance-kplan-generated']) expect(output).toContain(kept);
    expect(await app.ns.get('ClusterRole', `role-of-${app.ns.name}`)).toBeUndefined();
    const left = await Promise.all(
      ['Instance', 'PlanRun', 'Pod', 'Lease', 'Secret'].map((kind) => app.names(kind, '')),
    );
    expect(left).toEqual([[], [], [], [], ['app-instance-kplan-generated']]);
    expect((await app.ok('install -o json')).json().status.outputs.open).toEqual({ N: '2' });

    await app.ok('uninstall');
    await app.ns.remove('Secret', 'app-instance-kplan-generated');
    expect((await app.exits(2, 'install')).stderr).toContain('the generated value of PASSWORD is missing');
    await app.ok('uninstall --purge --yes');
    expect(await app.names('PersistentVolumeClaim')).toEqual([]);
  });

  test('--purge also removes claims, kept objects and generated values', async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'PASSWORD', secret: true, generate: { length: 24 } }],
      apply: {
        app: [
          claim('data'),
          configMap('kept', {}, keep),
          secret('login', { PASSWORD: '{{params.PASSWORD}}' }),
        ],
      },
      plans: { deploy: ['app'] },
    });
    await app.ok('install');
    expect((await app.instance()).metadata.finalizers).toBeUndefined();
    await app.ok('uninstall --purge --yes');
    const left = await Promise.all(
      ['PersistentVolumeClaim', 'ConfigMap', 'Secret'].map((kind) => app.names(kind)),
    );
    expect([...left, await app.names('OperatorVersion', '')]).toEqual([[], [], [], []]);
  });

  test.for([
    ['just now', 0, []],
    ['an hour ago', 3_600_000, ['kept']],
  ] as const)('a purge that was asked for %s, and then a deletion', async ([, age, left], context) => {
    const app = await testApp(context, {
      apply: { app: [configMap('kept', {}, keep), role] },
      plans: { deploy: ['app'] },
    });
    await app.ok('install');
    const annotations = { 'kplan.dev/purge': new Date(Date.now() - age).toISOString() };
    await app.ns.patch('Instance', 'app-instance', { metadata: { annotations } });
    await app.ns.remove('Instance', 'app-instance');
    await app.ok('plan resume');
    expect([await app.instance(), await app.names('ConfigMap')]).toEqual([undefined, left]);
  });

  const withCleanup: AppSpec = {
    apply: { app: [configMap('config'), role] },
    tasks: {
      look: [
        'Wait',
        {
          apiVersion: 'v1',
          kind: 'ConfigMap',
          name: 'config',
          optional: true,
          until: 'true',
          outputs: { safe: 'object != null && has(object.data)' },
        },
      ],
      safe: ['Assert', { that: 'outputs.look.safe', message: 'not backed up yet' }],
    },
    plans: { deploy: ['app'], cleanup: ['look', 'safe'] },
  };

  test('finishes a deletion that kubectl began, and tries a failed cleanup again', async (context) => {
    const app = await testApp(context, withCleanup);
    await app.ok('install');
    await app.ns.kubectl(['delete', 'instance', 'app-instance', '--cascade=foreground', '--wait=false']);
    expect((await app.exits(1, 'uninstall')).output).toContain('not backed up yet');
    await app.ns.patch('ConfigMap', 'config', { data: { backup: 'done' } });
    await app.ok('uninstall');
    expect([await app.instance(), await app.names('ConfigMap'), await app.runs()]).toEqual([
      undefined,
      [],
      [],
    ]);
  });

  test('runs cleanup from the copy that 0.1.0 kept, and --force cancels one that hangs', async (context) => {
    const app = await testApp(context, {
      apply: { config: configMap('config') },
      gates: ['gate'],
      plans: { deploy: ['config'], cleanup: ['gate'] },
    });
    await app.ok('install');
    const [{ metadata, spec }] = await app.ns.list('OperatorVersion');
    const copy = secret('app-instance-kplan-package', {
      [metadata.name]: gzipSync(JSON.stringify(spec.files)).toString('base64'),
    });
    await app.ns.kubectl(['delete', 'operatorversions,secrets', '--all']);
    await app.ns.apply({
      ...copy,
      metadata: { ...copy.metadata, labels: { 'kplan.dev/instance': 'app-instance' } },
    });
    const first = app.start('uninstall');
    await app.whenActive(/open-gate/);
    first.kill('SIGINT');
    await first.done;
    await app.ok('uninstall --force');
    expect([await app.instance(), await app.names('ConfigMap'), await app.names('Secret')]).toEqual([
      undefined,
      [],
      [],
    ]);
  });

  test('ends an interrupted run whose OperatorVersion is gone', async (context) => {
    const app = await testApp(context, { gates: ['gate'], plans: { deploy: ['gate'] } });
    const install = app.start('install');
    await app.whenActive(/open-gate/);
    install.kill('SIGINT');
    await install.done;
    await app.ns.remove('OperatorVersion', (await app.instance()).spec.operatorVersion);
    await app.ok('uninstall');
    expect(await app.instance()).toBeUndefined();
  });

  test('that was cut short by hand leaves no cleanup to run on the next Instance of that name', async (context) => {
    const app = await testApp(context, withCleanup);
    await app.ok('install');
    await app.ok('uninstall --no-wait');
    await app.ns.patch('Instance', 'app-instance', { metadata: { finalizers: null } });
    await app.ok('install');
    await app.ok('plan resume');
    await app.ok('plan trigger --name deploy');
    expect((await app.runs('cleanup')).map(({ status }) => status?.startedAt)).toEqual([undefined]);
    await app.ok('uninstall --force');
    expect(await app.runs()).toEqual([]);
  });

  test('--force passes a failed cleanup', async (context) => {
    const app = await testApp(context, withCleanup);
    await app.ok('install');
    await app.ok('uninstall --force');
    expect([await app.instance(), await app.ns.get('ClusterRole', `role-of-${app.ns.name}`)]).toEqual([
      undefined,
      undefined,
    ]);
  });

  test('lets a deleted namespace go, with no cleanup', async (context) => {
    const app = await testApp(context, withCleanup);
    await app.ok('install');
    await app.ns.remove('Namespace', app.ns.name);
    await eventually(async () => expect((await app.instance()).metadata.deletionTimestamp).toBeDefined());
    expect((await app.ok('uninstall')).output).toContain('no cleanup runs');
    expect(await app.ns.get('ClusterRole', `role-of-${app.ns.name}`)).toBeUndefined();
    await eventually(async () => expect(await app.ns.get('Namespace', app.ns.name)).toBeUndefined());
  });

  test("stops another executor's active run and its Job first", async (context) => {
    await requireRealPods(context);
    const app = await testApp(context, {
      apply: { slow: job('slow', 'sleep 3600') },
      plans: { deploy: ['slow'] },
    });
    const install = app.start('install');
    await app.whenActive(/"jobs"/);
    await app.ok('uninstall');
    expect(await install.done).toMatchObject({ code: 1 });
    expect([await app.names('Job'), await app.names('Pod'), await app.instance()]).toEqual([
      [],
      [],
      undefined,
    ]);
  });

  test('is not needed for what garbage collection can remove', async (context) => {
    const app = await testApp(context, {
      apply: { app: [configMap('config'), configMap('kept', {}, keep)] },
      plans: { deploy: ['app'] },
    });
    await app.ok('install');
    const { ownerReferences } = (await app.ns.get('ConfigMap', 'config')).metadata;
    expect(ownerReferences).toEqual([
      {
        apiVersion: 'kplan.dev/v1',
        kind: 'Instance',
        name: 'app-instance',
        uid: (await app.instance()).metadata.uid,
      },
    ]);
    await app.ns.remove('Instance', 'app-instance');
    await eventually(async () =>
      expect([await app.names('ConfigMap'), await app.runs()]).toEqual([['kept'], []]),
    );
  });
});
