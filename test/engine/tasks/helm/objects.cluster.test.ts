// A chart's objects are ordinary objects of the Instance. No pod runs here.
import { expect, test } from 'vitest';
import { configMap, yaml } from '../../../support/manifests.ts';
import { chartApp, chartOf, shopPackage, values } from './chart-app.ts';

const quiet = { replicas: 0, hooks: [] };

test.concurrent('they are diffed, repaired, pruned and kept like any other', async (context) => {
  const spec = { chart: 'charts/shop', releaseName: 'shop', values: '{{params.V}}' };
  const app = await chartApp(
    context,
    shopPackage({
      apply: { note: configMap('note', { text: '{{params.NOTE}}' }) },
      plans: { deploy: [{ name: 'app', kind: 'Helm', when: 'params.ON', spec }], note: ['note'] },
      parameters: [
        { name: 'V', type: 'map', default: {} },
        { name: 'ON', type: 'boolean', default: true },
        { name: 'NOTE', default: 'a', trigger: 'note' },
      ],
    }),
  );
  const { ns } = app;
  expect(await app.ok('install', ...values({ ...quiet, extra: true }))).toContain(
    'Shop shop is at revision 1.',
  );
  const all = ['shop-config', 'shop-extra', 'shop-kept', 'shop-release'];
  expect(await app.names('ConfigMap')).toEqual(all);
  const secret = await ns.get('Secret', 'shop-auth');
  expect(secret.metadata.labels['app.kubernetes.io/managed-by']).toBe('Helm');

  // A rollout that does not run the Helm step prunes nothing of the chart's.
  await app.ok('update', '-p', 'NOTE=b');
  expect(await app.names('ConfigMap')).toEqual(['note', ...all]);

  await ns.remove('Secret', 'shop-auth');
  await ns.patch('ConfigMap', 'shop-config', { data: { message: 'edited' } });
  expect((await app.start('diff').done).output).toMatch(/- +message: edited\n\+ +message: hello/);
  await app.ok('update');
  expect((await ns.get('Secret', 'shop-auth')).data).toEqual(secret.data);
  expect((await ns.get('ConfigMap', 'shop-config')).data.message).toBe('hello');
  expect((await ns.get('ConfigMap', 'shop-release')).data).toEqual({ revision: '1', isUpgrade: 'false' });

  const next = values({ ...quiet, size: '2Gi', password: 'a-new-password', cache: { enabled: false } });
  const preview = await app.ok('update --dry-run', ...next);
  expect(preview).toMatch(/prune.*shop-extra|shop-extra.*prune/);
  expect(preview).toContain('[redacted, changed]');
  expect(preview).toContain('grow the claims data of StatefulSet shop from 1Gi to 2Gi');
  expect(preview).not.toContain(btoa('a-new-password'));
  expect(await app.ok('update', ...next)).toMatch(/pruned ConfigMap shop-extra/);
  expect(await app.names('Service')).toEqual([]);
  expect((await ns.get('ConfigMap', 'shop-release')).data).toEqual({ revision: '2', isUpgrade: 'true' });

  await app.ok('update', '-p', 'ON=false');
  expect(await app.names('ConfigMap')).toEqual(['note', 'shop-kept']);
  expect(await app.names('StatefulSet')).toEqual([]);
});

const hook = (name: string, event: string, policy?: string) =>
  configMap(
    name,
    { revision: 'r{{ .Release.Revision }}' },
    { annotations: { 'helm.sh/hook': event, 'helm.sh/hook-delete-policy': policy } },
  );

test.concurrent('CRDs, other namespaces, sloppy fields and hooks that are no Jobs', async (context) => {
  const group = `${crypto.randomUUID().slice(0, 8)}.test.dev`;
  const version = {
    name: 'v1',
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: 'object' } },
  };
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `toys.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind: 'Toy', plural: 'toys' }, versions: [version] },
  };
  const sloppy = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: sloppy, annotations: null}
spec:
  replicas: 0
  selector: {matchLabels: {app: sloppy}}
  template:
    metadata: {labels: {app: sloppy}}
    spec:
      enabled: true
      containers:
        - {name: main, image: busybox, colour: red, env: [{name: A, value: one}, {name: A, value: two}]}
---
# nothing
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: twice, labels: {place: first}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: twice, namespace: {{ .Release.Namespace }}, labels: {place: last}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {generateName: nameless-}}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: ${group}/v1, kind: Toy, metadata: {name: toy}}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: {{ .Release.Namespace }}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Namespace }}, namespace: default}}
`;
  const hooks = yaml(
    hook('stays', 'pre-install'),
    hook('goes', 'pre-install,post-upgrade', 'hook-succeeded'),
    hook('renewed', 'post-install,pre-upgrade'),
    hook('farewell', 'post-delete'),
  );
  const files = chartOf({
    'crds/toy.yaml': yaml(crd),
    'templates/a.yaml': sloppy,
    'templates/hooks.yaml': hooks,
  });
  const app = await chartApp(context, shopPackage({ files }));
  const { ns } = app;
  context.onTestFinished(() => ns.remove('CustomResourceDefinition', crd.metadata.name));
  const elsewhere = async () => (await ns.kubectl(['get', '-n', 'default', 'configmap', ns.name])).code;
  const revisions = async () =>
    Object.fromEntries(
      (await ns.list('ConfigMap')).flatMap(({ metadata, data }) =>
        data.revision ? [[metadata.name, data.revision]] : [],
      ),
    );

  expect(await app.ok('install')).toContain('the unknown field spec.template.spec.enabled');
  expect((await ns.get('Deployment', 'sloppy')).spec.template.spec.containers[0].env).toEqual([
    { name: 'A', value: 'two' },
  ]);
  expect(await ns.get(`toys.${group}`, 'toy')).toBeDefined();
  expect(await elsewhere()).toBe(0);
  expect(await app.names('ServiceAccount', 'place=last')).toEqual(['twice']);
  expect(await revisions()).toEqual({ stays: 'r1', renewed: 'r1' });

  const renewed = await app.uid('ConfigMap', 'renewed');
  await app.ok('update', ...values({ other: 1 }));
  expect(await revisions()).toEqual({ stays: 'r1', renewed: 'r2' });
  expect(await app.uid('ConfigMap', 'renewed')).not.toBe(renewed);
  expect(await app.names('ServiceAccount')).toEqual([expect.stringMatching(/^nameless-\w+$/), 'twice']);

  await app.ok('uninstall --purge --yes');
  expect(await revisions()).toEqual({ farewell: 'r2' });
  expect(await ns.get('ClusterRole', ns.name)).toBeUndefined();
  expect(await elsewhere()).toBe(1);
  expect(await ns.get('CustomResourceDefinition', crd.metadata.name)).toBeDefined();
  expect(await app.names('Secret')).toEqual([]);
});

test.concurrent('a broken value, or no helm, writes nothing', async (context) => {
  const files = chartOf({
    'templates/a.yaml': yaml(configMap('a', { a: '{{ required `a is needed` .Values.a }}' })),
  });
  const app = await chartApp(context, shopPackage({ files }));
  expect(await app.exits(2, 'install')).toContain('a is needed');
  const withoutHelm = await app.ns.kplan(app.argsOf('install', values({ a: 'x' })), {
    env: { KPLAN_HELM: '/none/helm' },
  });
  expect(withoutHelm.output).toContain('Install Helm 3.13 or newer');
  for (const kind of ['Instance', 'OperatorVersion', 'Secret']) expect(await app.ns.list(kind)).toEqual([]);
});
