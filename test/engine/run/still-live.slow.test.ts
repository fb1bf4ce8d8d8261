import { describe, expect, test } from 'vitest';
import { type AppSpec, type TestApp, testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, podSpec, secret, sh, workload } from '../../support/manifests.ts';
import { requireRealPods } from '../../support/real-pods.ts';

const V = [{ name: 'V', default: 'old' }];
const env = [{ name: 'V', value: '{{params.V}}' }];
const fromConfig = { envFrom: [{ configMapRef: { name: 'conf' } }] };
const conf = configMap('conf', { V: '{{params.V}}' });
const onDelete = { updateStrategy: { type: 'OnDelete' } };
const hashOf = (object) => object.spec.template.metadata.annotations['kplan.dev/config-hash'];

/** Runs the command, and lets `meddle` act while the run waits at the gate. */
async function meddleWith(app: TestApp, words: string, meddle: () => Promise<unknown>) {
  const command = app.start(words);
  await command.waitFor(/open-gate/);
  await meddle();
  await app.open('gate');
  const result = await command.done;
  await app.shut('gate');
  return result;
}

async function valueIn(app: TestApp, pod: string) {
  return (await app.ns.kubectl(['exec', pod, '--', ...sh('echo $V')])).stdout.trim();
}

describe.concurrent('what others do during a run', () => {
  const spec: AppSpec = {
    parameters: [{ name: 'PASSWORD', secret: true, generate: { length: 16 } }],
    gates: ['gate'],
    apply: {
      app: [
        configMap('conf', { a: '1' }),
        secret('login', { password: '{{params.PASSWORD}}' }),
        {
          apiVersion: 'v1',
          kind: 'Service',
          metadata: { name: 'web' },
          spec: { ports: [{ port: 80, targetPort: 81 }] },
        },
        workload('Deployment', 'web', { replicas: 0, minReadySeconds: 1 }, { workingDir: '/a' }),
      ],
    },
    tasks: {
      app: [
        'Apply',
        {
          resources: ['app.yaml'],
          preserve: ['spec.minReadySeconds', 'spec.template.spec.containers[0].image'],
        },
      ],
    },
    plans: { deploy: ['app', 'gate'] },
  };
  const container = (fields: object) =>
    JSON.stringify({ spec: { template: { spec: { containers: [{ name: 'main', ...fields }] } } } });

  test.for([
    [
      'configmap/conf',
      '{"data":{"a":"2"}}',
      'ConfigMap conf: was changed after this run applied it (kubectl-patch set data.a)',
    ],
    ['secret/login', '{"data":{"password":null}}', 'Secret login: was changed after this run applied it'],
    ['service/web', '{"spec":{"ports":[{"port":80,"targetPort":9}]}}', 'set spec.ports[0].targetPort'],
    ['deployment/web', container({ workingDir: '/b' }), 'set spec.template.spec.containers[0].workingDir'],
    [
      'deployment/web',
      '{"spec":{"replicas":1}}',
      'was scaled to 1 by someone else after this run set its size to 0',
    ],
  ])('a patch of %s fails it: %s', async ([object, patch, message], context) => {
    const app = await testApp(context, spec);
    const { code, output } = await meddleWith(app, 'install', () =>
      app.ns.kubectl(['patch', object, '-p', patch]),
    );
    expect(output).toContain(message);
    expect(code).toBe(1);
  });

  test('additions, preserved fields and a change that was undone do not', async (context) => {
    const app = await testApp(context, spec);
    const { code, output } = await meddleWith(app, 'install', async () => {
      const { data } = await app.ns.get('Secret', 'login');
      await app.ns.patch('Secret', 'login', { data: { password: 'eA==' } });
      await app.ns.patch('Secret', 'login', { data });
      await app.ns.patch('ConfigMap', 'conf', { data: { b: '2' } });
      await app.ns.patch('Deployment', 'web', { spec: { minReadySeconds: 2 } });
      await app.ns.kubectl(['set', 'image', 'deployment/web', 'main=other']);
      await app.ns.kubectl(['rollout', 'restart', 'deployment/web']);
    });
    expect(code, output).toBe(0);
  });

  test('undoing a rollout fails it, even one that only removed a field', async (context) => {
    const web = (fields: object) => ({ app: workload('Deployment', 'web', { replicas: 0 }, fields) });
    const app = await testApp(context, {
      gates: ['gate'],
      apply: web({ workingDir: '/old' }),
      plans: { deploy: ['app'], upgrade: ['app', 'gate'] },
    });
    await app.ok('install');
    const { code, output } = await meddleWith(app, `upgrade ${await app.version({ apply: web({}) })}`, () =>
      app.ns.kubectl(['rollout', 'undo', 'deployment/web']),
    );
    expect(output).toContain('Deployment web: was changed after this run applied it');
    expect(code).toBe(1);
  });

  test('the size that Scale set must hold, whether or not the run applied the StatefulSet', async (context) => {
    const app = await testApp(context, {
      gates: ['gate'],
      apply: { db: workload('StatefulSet', 'db', { replicas: 0 }) },
      tasks: {
        db: ['Apply', { resources: ['db.yaml'], preserve: ['spec.replicas'] }],
        stop: ['Scale', { statefulSet: 'db', replicas: 0 }],
      },
      plans: { deploy: ['db'], stop: ['stop', 'gate'], both: ['stop', 'db', 'gate'] },
    });
    await app.ok('install');
    for (const plan of ['stop', 'both']) {
      const { code, output } = await meddleWith(app, `plan trigger --name ${plan}`, () =>
        app.ns.patch('StatefulSet', 'db', { spec: { replicas: 1 } }),
      );
      expect(output).toContain('StatefulSet db: was scaled to 1 by someone else');
      expect(code).toBe(1);
    }
  });

  test('an autoscaler may change the size, but nobody may scale all pods away', async (context) => {
    const app = await testApp(context, {
      gates: ['gate'],
      apply: { web: workload('Deployment', 'web') },
      plans: { deploy: ['web', 'gate'] },
    });
    const grown = await meddleWith(app, 'install', async () => {
      await app.ns.kubectl(['autoscale', 'deployment/web', '--min=2', '--max=2']);
      await eventually(async () => expect((await app.ns.get('Deployment', 'web')).spec.replicas).toBe(2), {
        timeout: 60_000,
      });
    });
    expect(grown.code, grown.output).toBe(0);
    const gone = await meddleWith(app, 'plan trigger --name deploy', async () => {
      expect((await app.ns.get('Deployment', 'web')).spec.replicas).toBe(2);
      await app.ns.kubectl(['scale', 'deployment/web', '--replicas=0']);
    });
    expect(gone.output).toContain('Deployment web: was scaled to 0 by someone else');
  });
});

describe.concurrent('pods that nothing will replace fail the run', () => {
  const set = workload('StatefulSet', 'db', {}, { env });
  const { replicas: _replicas, ...everywhere } = set.spec;
  const partitioned = { updateStrategy: { rollingUpdate: { partition: 1 } } };

  test.for([
    ['an OnDelete StatefulSet', { ...set, spec: { ...set.spec, ...onDelete } }, 'Add a Roll task'],
    ['a partition', { ...set, spec: { ...set.spec, ...partitioned } }, 'partition 1 holds it back'],
    [
      'an OnDelete DaemonSet',
      { ...set, kind: 'DaemonSet', spec: { ...everywhere, ...onDelete } },
      'Set updateStrategy.type',
    ],
    ['a ReplicaSet', { ...set, kind: 'ReplicaSet' }, 'a ReplicaSet replaces no pod'],
  ] as const)('%s', async ([_name, object, cure], context) => {
    const app = await testApp(context, { parameters: V, apply: { object }, plans: { deploy: ['object'] } });
    await app.ok('install');
    const { output } = await app.exits(1, 'update -p V=new');
    expect(output).toMatch(/Pod db-\w+ still runs an old template/);
    expect(output).toContain(cure);
    await app.ns.kubectl(['delete', 'pods', '--all']);
    // Kubernetes makes a pod below the partition again on the old template.
    await app.exits(cure.includes('partition') ? 1 : 0, 'plan resume');
  });

  test('a bare Pod whose configuration has changed', async (context) => {
    await requireRealPods(context);
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'one' },
      spec: podSpec('sleep 3600', fromConfig),
    };
    const app = await testApp(context, {
      parameters: V,
      apply: { app: [conf, pod] },
      plans: { deploy: ['app'] },
    });
    await app.ok('install');
    // Times are stored in whole seconds.
    const { status } = await app.ns.get('Pod', 'one');
    const started = Date.parse(status.containerStatuses[0].state.running.startedAt);
    await eventually(async () => expect(Date.now()).toBeGreaterThan(started + 1000));
    expect((await app.exits(1, 'update -p V=new')).output).toContain(
      'Pod one: it began before ConfigMap conf changed',
    );
  });
});

describe.concurrent('configuration that is applied after its workload, or without it', () => {
  test('changes the hash once, to what an apply of the workload gives', async (context) => {
    const app = await testApp(context, {
      parameters: [...V, { name: 'W', default: 'old', trigger: 'only-config' }],
      apply: {
        conf,
        login: secret('login', { W: '{{params.W}}', V: '{{params.V}}' }),
        web: workload(
          'Deployment',
          'web',
          { replicas: 0 },
          { envFrom: [...fromConfig.envFrom, { secretRef: { name: 'login' } }] },
        ),
      },
      plans: { deploy: ['conf', 'login', 'web'], update: ['web', 'conf', 'login'], 'only-config': ['login'] },
    });
    await app.ok('install');
    await app.ns.kubectl(['set', 'env', 'deployment/web', '--from=configmap/conf']);
    for (const change of ['V=new', 'W=new']) {
      const before = await app.ns.get('Deployment', 'web');
      await app.ok(`update -p ${change}`);
      const after = await app.ns.get('Deployment', 'web');
      expect(hashOf(after)).not.toBe(hashOf(before));
      expect(after.metadata.generation).toBe(before.metadata.generation + 1);
      expect(after.spec.template.spec).toEqual(before.spec.template.spec);
      await app.ok('plan trigger --name deploy');
      expect((await app.ns.get('Deployment', 'web')).spec).toEqual(after.spec);
    }
  });

  test('reaches the pods through a Roll, and fails the run each time without one', async (context) => {
    await requireRealPods(context);
    const app = await testApp(context, {
      parameters: V,
      apply: { conf, db: workload('StatefulSet', 'db', onDelete, fromConfig) },
      tasks: { roll: ['Roll', { statefulSet: 'db' }] },
      plans: { deploy: ['conf', 'db'], update: ['conf'], rolled: ['conf', 'roll'] },
    });
    await app.ok('install');
    const cause = 'StatefulSet db: Pod db-0 still runs an old configuration';
    expect((await app.exits(1, 'update -p V=new')).output).toContain(cause);
    expect((await app.exits(1, 'plan resume')).output).toContain(cause);
    await app.ok('plan trigger --name rolled');
    expect(await valueIn(app, 'db-0')).toBe('new');
    await app.ok('plan resume');
  });
});

test.concurrent(
  "a template that labels a StatefulSet's pod changes nothing else in it, and never makes it",
  async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'PRIMARY', default: 'db-0' }],
      apply: {
        db: workload('StatefulSet', 'db'),
        label: {
          apiVersion: 'v1',
          kind: 'Pod',
          metadata: { name: '{{params.PRIMARY}}', labels: { role: 'primary' } },
        },
      },
      plans: { deploy: ['db'], update: ['label'], label: ['label'] },
    });
    await app.ok('install');
    const { metadata } = await app.ns.get('Pod', 'db-0');
    await app.ok('plan trigger --name label');
    const after = (await app.ns.get('Pod', 'db-0')).metadata;
    expect(after.labels).toEqual({ ...metadata.labels, role: 'primary' });
    expect([after.ownerReferences, after.annotations]).toEqual([
      metadata.ownerReferences,
      metadata.annotations,
    ]);
    await app.start('update -p PRIMARY=db-7').waitFor(/Pod db-7 does not exist yet/);
  },
);
