import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { openReadEndpoint } from '../../../engine/helm/read-endpoint.ts';
import { secretTextsOf } from '../../../engine/helm/secret-texts.ts';
import { isTransient } from '../../../engine/kube/errors.ts';
import { renderingFor } from '../../../engine/renderings/current.ts';
import { deleteParts, readParts, readRenderings } from '../../../engine/renderings/store.ts';
import { eventually } from '../../support/eventually.ts';
import { testNamespace } from '../../support/namespace.ts';
import {
  chartWith,
  chartYaml,
  configMap,
  definition,
  helmEnv,
  MAJORS,
  objectIn,
  render,
  secret,
} from '../helm/charts.ts';
import { connect, failureOf, proxiedClient } from '../kube/client.ts';

const secretOf = (name: string, stringData: object) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});
const lookup = (name: string) =>
  `{{ (lookup "v1" "Secret" .Release.Namespace "${name}").data | toJson | quote }}`;

test.concurrent.for(MAJORS)(
  'with Helm %i, a chart sees the cluster with the rights of the client',
  async (major, context) => {
    const ns = await testNamespace(context);
    const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'reader' } };
    const rules = [
      { apiGroups: [''], resources: ['secrets'], verbs: ['get'], resourceNames: ['open', 'absent'] },
    ];
    const subjects = [{ kind: 'ServiceAccount', name: 'reader', namespace: ns.name }];
    await ns.apply([
      secretOf('open', { key: 'looked-up' }),
      secretOf('closed', { key: 'hidden' }),
      { ...rbac, kind: 'Role', rules },
      { ...rbac, kind: 'RoleBinding', roleRef: { kind: 'Role', name: 'reader' }, subjects },
    ]);
    const cluster = (await connect(context, ns)).as(`system:serviceaccount:${ns.name}:reader`);
    await eventually(() =>
      cluster.get({ apiVersion: 'v1', kind: 'Secret', namespace: ns.name, name: 'open' }),
    );
    const options = { cluster, env: await helmEnv(major) };
    const apis = ['apps/v1/Deployment', 'policy/v1beta1', 'chart.test/v1/Own', 'chart.test/v1/Idle'];
    const files = {
      'Chart.yaml': chartYaml('app', 'dependencies: [{name: idle, condition: idle.enabled}]'),
      'values.yaml': 'idle: {enabled: false}',
      'crds/own.yaml': definition('chart.test', 'Own'),
      'charts/idle/Chart.yaml': chartYaml('idle'),
      'charts/idle/crds/idle.yaml': definition('chart.test', 'Idle'),
      'templates/NOTES.txt': '{{ (lookup "v1" "Secret" .Release.Namespace "open").data.key | b64dec }}',
      'templates/own.yaml': '{apiVersion: chart.test/v1, kind: Own, metadata: {name: own}}',
      'templates/seen.yaml': configMap(
        'seen',
        `open: ${lookup('open')}`,
        `absent: ${lookup('absent')}`,
        'release: "{{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }}"',
        'version: {{ .Capabilities.KubeVersion.Version }}',
        `apis: "${apis.map((api) => `{{ .Capabilities.APIVersions.Has "${api}" }}`).join(' ')}"`,
      ),
    };
    const rendering = await render(files, { namespace: ns.name }, options);
    expect(rendering.notes).toBe('looked-up');
    expect(secretTextsOf({ values: {} }, rendering)).toEqual(['looked-up']);
    expect(objectIn(rendering, 'seen').data).toEqual({
      open: JSON.stringify({ key: btoa('looked-up') }),
      absent: 'null',
      release: '1 true false',
      version: await cluster.version(),
      apis: 'true false true false',
    });

    const renderOne = (template: string) =>
      render({ 'templates/a.yaml': template }, { namespace: ns.name }, options);
    // An earlier step of the plan may define this kind.
    const later = await renderOne(
      `{apiVersion: later.test/v1, kind: Later, metadata: {name: a}} # ${lookup('absent')}`,
    );
    expect(later.objects).toHaveLength(1);
    await expect(renderOne(lookup('closed'))).rejects.toThrow(
      /secrets "closed" is forbidden: User ".*:reader"/,
    );
    const printing = '{{ fail (lookup "v1" "Secret" .Release.Namespace "open").data.key }}';
    await expect(renderOne(printing)).rejects.toThrow(/: \[redacted\]$/);
  },
);

test.concurrent("Helm's endpoint passes on only reads that have its token", async (context) => {
  const { ns, proxy, cluster } = await proxiedClient(context);
  const endpoint = await openReadEndpoint(cluster);
  context.onTestFinished(() => endpoint.close());
  const path = `/api/v1/namespaces/${ns.name}`;
  const statusOf = async (url: string, method = 'GET') => (await fetch(url, { method })).status;
  expect(await statusOf(`${new URL(endpoint.url).origin}${path}`)).toBe(401);
  expect(await statusOf(`${endpoint.url}${path}/configmaps/a`, 'DELETE')).toBe(403);
  expect(await statusOf(`${endpoint.url}${path}/services/a/proxy`)).toBe(403);
  expect(await statusOf(`${endpoint.url}${path}/services/a%2Fproxy`)).toBe(403);
  expect(proxy.requests).toEqual([]);
  expect(await statusOf(`${endpoint.url}${path}/configmaps?watch=true`)).toBe(200);
});

test.concurrent(
  'a spec is rendered once, also if storing it is cut off, and old revisions go',
  async (context) => {
    const { ns, proxy, cluster } = await proxiedClient(context);
    const owner = {
      name: 'db',
      namespace: ns.name,
      uid: '',
      firstUid: '',
      operator: 'app',
      fieldManager: 'test',
      setsReferences: false,
      adopts: false,
    };
    const chart = chartWith({
      'templates/a.yaml':
        secret('db', 'password: x{{ randAlphaNum 20 }}') + configMap('b', 'text: x{{ .Values.text }}'),
    });
    const env = await helmEnv();
    const rendered = (text: string, more = {}) =>
      renderingFor(
        { chart, values: { text }, releaseName: 'db', namespace: ns.name },
        { cluster, owner, env, store: true, isUpgrade: true, ...more },
      );
    const passwordOf = (rendering) => objectIn(rendering, 'db').stringData.password;
    const secretNames = async () => (await ns.list('secret')).map(({ metadata }) => metadata.name);

    const large = randomBytes(1_100_000).toString('hex');
    proxy.inject({ status: 403 }, ({ method, path }) => method === 'PATCH' && path.endsWith('-1'));
    await failureOf(rendered(large, { isUpgrade: false }));
    expect(await secretNames()).toHaveLength(1);
    expect(await readRenderings(cluster, owner)).toEqual([]);

    const first = await rendered(large, { isUpgrade: false });
    expect(first).toMatchObject({ revision: 1, isUpgrade: false });
    expect(await secretNames()).toHaveLength(2);
    expect(await rendered(large)).toEqual(first);
    await deleteParts(cluster, await readParts(cluster, owner));
    expect(await secretNames()).toEqual([]);

    // A Secret that an uninstall kept, or whose password a user has set, is what is in use.
    await ns.apply(secretOf('db', { password: 'xinuse' }));
    const again = await rendered('a', { isUpgrade: false });
    expect(passwordOf(again)).toBe('xinuse');
    expect(await rendered('b', { store: false })).toMatchObject({ revision: 2, isUpgrade: true });
    expect(await readRenderings(cluster, owner)).toHaveLength(1);
    expect(passwordOf(await rendered('b'))).toBe('xinuse');
    for (const text of ['a', 'b', 'a', 'b']) await rendered(text, { isRollback: true, deployed: 1 });
    expect(await rendered('a', { isRollback: true, deployed: 1 })).toEqual({ ...again, revision: 7 });
    expect((await readRenderings(cluster, owner)).map(({ rendering }) => rendering.revision)).toEqual([
      7, 6, 5, 4, 3, 1,
    ]);
  },
);

test.concurrent("an outage during a lookup is not taken for the chart's fault", async (context) => {
  const { ns, proxy, cluster } = await proxiedClient(context);
  proxy.inject({ status: 500 }, ({ path }) => path.endsWith('/secrets/a'), Infinity);
  const error = await failureOf(
    render({ 'templates/a.yaml': lookup('a') }, { namespace: ns.name }, { cluster }),
  );
  expect(isTransient(error), error.message).toBe(true);
});
