import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { fingerprintOf, hasDrifted } from '../../../../engine/objects/fields/fingerprint.ts';
import { eventually } from '../../../support/eventually.ts';
import { claim, clusterRole, configMap, podSpec, secret, workload } from '../../../support/manifests.ts';
import { comparable, testWriter } from './writer.ts';

const web = (container = {}, pod = {}) =>
  workload('Deployment', 'web', {
    replicas: 0,
    template: { metadata: { labels: { app: 'web' } }, spec: podSpec('true', container, pod) },
  });
const service = (spec: object) => ({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec });
const budget = (spec: object) => ({
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata: { name: 'web' },
  spec,
});
const ports = [{ name: 'http', port: 80 }];

describe.concurrent('a field that someone has set in place of the package’s gives way', () => {
  test.for([
    [
      'a probe’s handler',
      web({ livenessProbe: { httpGet: { port: 80 } } }),
      web({ livenessProbe: { tcpSocket: { port: 80 } } }),
    ],
    [
      'an env value',
      web({ env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } }] }),
      web({ env: [{ name: 'A', value: 'by hand' }] }),
    ],
    [
      'a volume’s source',
      web({}, { volumes: [{ name: 'v', secret: { secretName: 's' } }] }),
      web({}, { volumes: [{ name: 'v', emptyDir: {} }] }),
    ],
    ['a port’s number', service({ ports }), service({ ports: [{ name: 'http', port: 81 }] })],
    [
      'a Service’s type',
      service({ type: 'ClusterIP', ports }),
      service({ type: 'LoadBalancer', loadBalancerSourceRanges: ['10.0.0.0/8'], ports }),
    ],
    ['a budget’s measure', budget({ minAvailable: 1 }), budget({ minAvailable: null, maxUnavailable: 1 })],
  ] as const)('%s', async ([_name, ours, theirs], context) => {
    const { write, change, patchAs, stamped } = await testWriter(context);
    const first = await write(ours);
    await patchAs('someone', ours, { spec: stamped(theirs).spec });
    expect(comparable(await change(ours))).toEqual(comparable(first));
  });
});

test.concurrent('a default that depends on another field follows it', async (context) => {
  const { write, change } = await testWriter(context);
  const policy = (spec: object) => ({
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'web' },
    spec: { podSelector: {}, ...spec },
  });
  await write(policy({}));
  expect((await change(policy({ egress: [{}] }))).spec.policyTypes).toEqual(['Ingress', 'Egress']);
  expect((await change(policy({}))).spec.policyTypes).toEqual(['Ingress']);
  const updateStrategy = { type: 'RollingUpdate' };
  await write(workload('StatefulSet', 'db', { replicas: 0 }));
  const set = await change(workload('StatefulSet', 'db', { replicas: 0, updateStrategy }));
  expect(set.spec.updateStrategy).toEqual(updateStrategy);
});

describe.concurrent('what was written before an adoption', () => {
  test('goes, and is named, while the fields of controllers and later edits stay', async (context) => {
    const { write, change, createAs, patchAs } = await testWriter(context);
    const object = configMap('conf', { a: '1' });
    await createAs(
      'kubectl-create',
      configMap('conf', { a: '1', old: '2' }, { annotations: { 'kplan.dev/keep': 'true' } }),
    );
    await patchAs('a-controller', object, { data: { filled: '3' } });
    const warnings: string[] = [];
    const adopted = await write(object, { warn: (message) => warnings.push(message) });
    expect(adopted.data).toEqual({ a: '1', filled: '3' });
    expect(adopted.metadata.annotations).toEqual({ 'kplan.dev/keep': 'true' });
    expect(warnings).toEqual([expect.stringMatching(/^ConfigMap conf: removed .*: data\.old$/)]);
    // Managed fields record whole seconds, and a write in the object's first second counts as its creation.
    await sleep(1000);
    await patchAs('kubectl-client-side-apply', object, { data: { later: '4' } });
    expect((await change(configMap('conf', { b: '1' }))).data).toEqual({ b: '1', filled: '3', later: '4' });
  });

  test('goes too if 0.1.0 adopted the object, or it had no managed fields', async (context) => {
    const { cluster, owner, stamped, write, change, createAs, patchAs } = await testWriter(context);
    const env = [{ name: 'DEBUG', value: '1' }];
    await createAs('kubectl-client-side-apply', web({ env }));
    await cluster.apply(stamped(web({ env })), { fieldManager: owner.fieldManager, force: true });
    expect((await change(web())).spec.template.spec.containers[0].env).toBeUndefined();

    const old = configMap('old', { a: '1', old: '2' });
    await createAs('kubectl-create', old);
    await patchAs('anyone', old, { metadata: { managedFields: [{}] } });
    expect((await write(configMap('old', { a: '1' }))).data).toEqual({ a: '1' });
  });

  test('restarts no pod and keeps the size, a claim’s class, and data that the package leaves to others', async (context) => {
    const { ns, stamped, change, createAs } = await testWriter(context);
    const { replicas: _replicas, ...spec } = web().spec;
    await createAs('helm', { ...web(), spec: stamped(web()).spec });
    await ns.kubectl(['rollout', 'restart', 'deployment/web']);
    const before = await ns.get('Deployment', 'web');
    expect((await change({ ...web(), spec })).spec).toEqual(before.spec);
    await createAs('helm', { ...claim('data'), spec: { ...claim('data').spec, storageClassName: 'late' } });
    expect((await change(claim('data'))).spec.storageClassName).toBe('late');
    await createAs('kubectl-create', secret('login', { password: 'x' }));
    expect((await change(secret('login', {}))).data).toEqual({ password: 'eA==' });
  });

  test('is not confused with what a restore from a backup wrote', async (context) => {
    const { stamped, change, createAs } = await testWriter(context);
    await createAs('kubectl-create', stamped(configMap('conf', { a: '1', b: '2', theirs: '3' })));
    await change(configMap('conf', { a: '1', b: '2' }));
    expect((await change(configMap('conf', { a: '1' }))).data).toEqual({ a: '1', theirs: '3' });
  });
});

describe.concurrent('what a controller fills in is neither emptied nor drift', () => {
  test('the rules of an aggregated ClusterRole', async (context) => {
    const { ns, write } = await testWriter(context);
    context.onTestFinished(() => ns.remove('ClusterRole', ns.name));
    const matchLabels = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
    const role = { ...clusterRole(ns.name), aggregationRule: { clusterRoleSelectors: [{ matchLabels }] } };
    const fingerprint = fingerprintOf(await write(role), []);
    await eventually(async () => expect((await ns.get('ClusterRole', ns.name)).rules).toBeTruthy());
    expect(hasDrifted(await ns.get('ClusterRole', ns.name), fingerprint)).toBe(false);
    expect((await write(role)).rules).not.toHaveLength(0);
  });

  test('a CA bundle', async (context) => {
    const { ns, write, patchAs } = await testWriter(context);
    const kind = 'ValidatingWebhookConfiguration';
    context.onTestFinished(() => ns.remove(kind, ns.name));
    const hooks = (caBundle: string) => [
      {
        name: 'a.b.test',
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
        clientConfig: { caBundle, service: { namespace: ns.name, name: 'none' } },
      },
    ];
    const object = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind,
      metadata: { name: ns.name },
      webhooks: hooks('Cg=='),
    };
    const fingerprint = fingerprintOf(await write(object), []);
    expect(hasDrifted(await patchAs('kubectl-patch', object, { webhooks: hooks('Y2E=') }), fingerprint)).toBe(
      false,
    );
    expect((await write(object)).webhooks[0].clientConfig.caBundle).toBe('Y2E=');
  });

  test('an empty value, unless a person filled it in', async (context) => {
    const { write, patchAs } = await testWriter(context);
    const object = configMap('conf', { a: '', b: '' });
    await write(object);
    await patchAs('a-controller', object, { data: { a: '1' } });
    await patchAs('kubectl-edit', object, { data: { b: '2' } });
    expect((await write(object)).data).toEqual({ a: '1', b: '' });
  });
});

test.concurrent(
  "another controller's object gets only the fields given, and keeps its own values",
  async (context) => {
    const { ns, write, createAs } = await testWriter(context);
    const { metadata } = await ns.apply(configMap('parent'));
    const ownerReferences = [
      { apiVersion: 'v1', kind: 'ConfigMap', name: 'parent', uid: metadata.uid, controller: true },
    ];
    await createAs('a-controller', configMap('made', { a: '1' }, { ownerReferences }));
    const after = await write(configMap('made', { b: '2' }));
    expect([after.data, after.metadata.labels, after.metadata.ownerReferences]).toEqual([
      { a: '1', b: '2' },
      undefined,
      ownerReferences,
    ]);
    await expect(write(configMap('made', { a: '2' }))).rejects.toThrow(
      'belongs to ConfigMap parent, so it is left alone',
    );
  },
);

test.concurrent(
  'a custom resource moves to a version that has a new default, and from one that is gone',
  async (context) => {
    const { ns, write, change, patchAs } = await testWriter(context);
    const group = `${ns.name}.test`;
    const version = (name: string, storage: boolean, more = {}) => {
      const spec = { type: 'object', properties: { a: { type: 'string' }, b: { type: 'string' }, ...more } };
      return {
        name,
        served: true,
        storage,
        schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
      };
    };
    const define = (versions: object[]) =>
      ns.apply({
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `gates.${group}` },
        spec: { group, scope: 'Namespaced', names: { kind: 'Gate', plural: 'gates' }, versions },
      });
    const gate = (at: string, name: string, spec: object) => ({
      apiVersion: `${group}/${at}`,
      kind: 'Gate',
      metadata: { name },
      spec,
    });
    const v2 = version('v2', true, { mode: { type: 'string', default: 'closed' } });
    context.onTestFinished(() => ns.remove('CustomResourceDefinition', `gates.${group}`));
    await define([version('v1', false), v2]);
    for (const name of ['first', 'second']) {
      await eventually(() => write(gate('v1', name, { a: '1', b: '2' })));
      await patchAs('someone', gate('v1', name, {}), { metadata: { annotations: { note: 'stays' } } });
    }
    expect((await change(gate('v2', 'first', { a: '1' }))).spec).toEqual({ a: '1', mode: 'closed' });
    await define([v2]);
    await eventually(async () =>
      expect((await ns.kubectl(['get', '--raw', `/apis/${group}/v1`])).code).toBe(1),
    );
    const moved = await change(gate('v2', 'second', { a: '1' }));
    expect([moved.spec, moved.metadata.annotations]).toEqual([{ a: '1', mode: 'closed' }, { note: 'stays' }]);
  },
);
