import { expect, test } from 'vitest';
import { allSteps, testApp } from '../../../support/app.ts';
import { configMap } from '../../../support/manifests.ts';

const get = (kind: string, target: object, outputs: object): [string, object] => [
  'Get',
  { apiVersion: 'v1', kind, ...target, outputs },
];

const reading = (context, tasks) => testApp(context, { tasks, plans: { deploy: Object.keys(tasks) } });

async function outputsOf(app) {
  const [run] = await app.runs();
  return Object.fromEntries(allSteps(run).map(({ name, tasks }) => [name, tasks[0].outputs]));
}

const labelled = (name: string) => ({ ...configMap(name), metadata: { name, labels: { role: 'db' } } });

test.concurrent('Get reads what is there now, and of a Secret only the keys', async (context) => {
  const names = { names: 'objects.map(each, each.metadata.name)' };
  const app = await reading(context, {
    named: get('ConfigMap', { name: 'a' }, { role: 'object.metadata.labels.role' }),
    missing: get('ConfigMap', { name: 'c' }, { exists: 'object != null' }),
    matching: get('ConfigMap', { selector: { role: 'db' } }, names),
    none: get('ConfigMap', { selector: 'role=web' }, names),
    unhealthy: get('PersistentVolumeClaim', { name: 'data' }, { exists: 'object != null' }),
    global: get('Namespace', { name: '{{instance.namespace}}' }, { phase: 'object.status.phase' }),
    secret: get('Secret', { name: 'login' }, { data: 'object.data' }),
  });
  const claim = {
    storageClassName: 'none',
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  };
  await app.ns.apply([
    labelled('b'),
    labelled('a'),
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login' },
      stringData: { password: 'open-sesame' },
    },
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec: claim },
  ]);
  await app.ok('install');
  expect(await outputsOf(app)).toEqual({
    named: { role: 'db' },
    missing: { exists: false },
    matching: { names: ['a', 'b'] },
    none: { names: [] },
    unhealthy: { exists: true },
    global: { phase: 'Active' },
    secret: { data: { password: '' } },
  });
});

test.concurrent('an output that needs a missing object fails, and names the object', async (context) => {
  const app = await reading(context, { look: get('ConfigMap', { name: 'a' }, { data: 'object.data' }) });
  expect((await app.exits(1, 'install')).output).toContain('there is no ConfigMap a, so object is null');
});

test.concurrent('a kind that is not served is no empty answer', async (context) => {
  const app = await testApp(context, {
    tasks: { look: get('Configmop', { name: 'a' }, { exists: 'object != null' }) },
    plans: { deploy: [{ name: 'look', tasks: ['look'], timeout: '2s' }] },
  });
  expect((await app.exits(1, 'install')).output).toContain('does not serve Configmop');
  expect(await outputsOf(app)).toEqual({ look: undefined });
});

test.concurrent('a forbidden read is no empty answer, and the right to get is enough', async (context) => {
  const app = await reading(context, { look: get('ConfigMap', { name: 'a' }, { exists: 'object != null' }) });
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'reader' } };
  const role = (...resources: string[]) => ({
    ...rbac,
    kind: 'Role',
    rules: [
      { apiGroups: ['kplan.dev', 'coordination.k8s.io'], resources: ['*'], verbs: ['*'] },
      { apiGroups: [''], resources: ['secrets'], verbs: ['*'] },
      ...resources.map((each) => ({ apiGroups: [''], resources: [each], verbs: ['get'] })),
    ],
  });
  await app.ns.apply([
    configMap('a'),
    role(),
    {
      ...rbac,
      kind: 'RoleBinding',
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'reader' },
      subjects: [{ kind: 'ServiceAccount', name: 'reader', namespace: app.ns.name }],
    },
  ]);
  const env = { KUBECONFIG: await app.ns.kubeconfigFor('reader') };
  const cli = app.ns.start(app.argsOf('install --local', []), { env });
  await cli.waitFor(/(forbidden|may not|cannot).*configmap/i);
  await app.ns.apply(role('configmaps'));
  expect((await cli.done).code).toBe(0);
  expect(await outputsOf(app)).toEqual({ look: { exists: true } });
});
