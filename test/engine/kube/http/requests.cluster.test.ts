import { expect, test } from 'vitest';
import { refOf } from '../../../../engine/api/kube-object.ts';
import {
  ApiError,
  isConflict,
  isPermanent,
  UnreachableError,
  UnservedKindError,
} from '../../../../engine/kube/errors.ts';
import { KNOWN_RESOURCES } from '../../../../engine/kube/known-resources.ts';
import { ensureInitialized } from '../../../support/cli.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap } from '../../../support/manifests.ts';
import { testApi } from '../../../support/test-api.ts';
import { configMapRef, failureOf, proxiedClient } from '../client.ts';

const mine = { fieldManager: 'test' };

test.concurrent('manifests and awkward characters reach the server as they are', async (context) => {
  const { ns, cluster } = await proxiedClient(context);
  const text = 'a\u0085b\u007F\u009F\u2028 \u2029\uFEFF\uFFFE\uFFFF\u0000😀"\\';
  await cluster.apply(configMap('text', { text }), mine);
  expect((await ns.get('ConfigMap', 'text')).data.text).toBe(text);

  const ingress = [{ from: [{ podSelector: { matchLabels: { a: 'b' } } }] }];
  const policy = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name: 'p' } };
  await cluster.apply({ ...policy, spec: { podSelector: {}, ingress } }, mine);
  expect((await ns.get('NetworkPolicy', 'p')).spec.ingress).toEqual(ingress);
});

test.concurrent('the table of known kinds agrees with the server', async () => {
  await ensureInitialized();
  for (const [key, known] of KNOWN_RESOURCES) {
    const [, apiVersion, kind] = /(.*)\/(.*)/.exec(key)!;
    const { resources } = await testApi().get(apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`);
    const named = (name: string) => resources.find((resource) => resource.name === name);
    expect(named(known.plural), key).toMatchObject({ kind, namespaced: known.namespaced });
    expect(named(`${known.plural}/status`) !== undefined, key).toBe(known.hasStatus);
  }
});

test.concurrent('one socket serves many requests, and later sockets resume its session', async (context) => {
  const { proxy, cluster } = await proxiedClient(context);
  for (let count = 0; count < 10; count++) await cluster.get(configMapRef('absent'));
  expect(proxy.handshakes).toEqual({ full: 1, resumed: 0 });
  expect(proxy.requests).toHaveLength(10);
  await Promise.all([1, 2].map(() => cluster.get(configMapRef('absent'))));
  expect(proxy.handshakes).toEqual({ full: 1, resumed: 1 });
});

test.concurrent('what can never succeed is told from what may heal', async (context) => {
  const { ns, cluster } = await proxiedClient(context);
  await cluster.create({ ...configMap('fixed', { a: '1' }), immutable: true });
  const hopeless = [
    { ...configMap('typo'), dta: {} },
    { ...configMap('type'), data: { a: [] } },
    configMap('Bad_Name'),
    configMap('fixed', { a: '2' }),
    configMap('huge', { a: 'x'.repeat(4_000_000) }),
  ];
  for (const object of hopeless) {
    const error = await failureOf(cluster.apply(object, { ...mine, force: true }));
    expect(isPermanent(error), error.message).toBe(true);
  }
  const refused = await failureOf(cluster.as('nobody').create({ ...configMap('x'), kind: 'Secret' }));
  expect(refused.message).toContain(
    `cannot create Secret x in namespace ${ns.name}: secrets is forbidden: User "nobody"`,
  );
  expect(isPermanent(refused)).toBe(false);
});

test.concurrent('an apply with resourceVersion 1 creates, and never overwrites', async (context) => {
  const { cluster } = await proxiedClient(context);
  const fresh = { ...configMap('a'), metadata: { name: 'a', resourceVersion: '1' } };
  await cluster.apply(fresh, mine);
  expect(isConflict(await failureOf(cluster.apply(fresh, mine)))).toBe(true);
});

test.concurrent('a name can address nothing but its own object', async (context) => {
  const { proxy, cluster } = await proxiedClient(context);
  for (const name of ['', '.', '..', 'a/status', 'a%2Fb']) {
    expect((await failureOf(cluster.delete(configMapRef(name)))).message).toContain('is not a valid name');
  }
  expect(proxy.requests).toEqual([]);
  await cluster.get(configMapRef('a?watch=1'));
  expect(proxy.requests[0]!.path).toMatch(/configmaps\/a%3Fwatch%3D1$/);
});

test.concurrent('a deletion keeps to its UID, and tells if the object is still there', async (context) => {
  const { ns, cluster } = await proxiedClient(context);
  const held = await cluster.create({
    ...configMap('a'),
    metadata: { name: 'a', finalizers: ['test.dev/hold'] },
  });
  expect(isConflict(await failureOf(cluster.delete(refOf(held), { uid: 'another' })))).toBe(true);
  expect(
    (await cluster.delete(refOf(held), { uid: held.metadata.uid }))?.metadata.deletionTimestamp,
  ).toBeDefined();
  await ns.patch('ConfigMap', 'a', { metadata: { finalizers: null } });
  expect(await cluster.delete(refOf(held))).toBeUndefined();
});

test.concurrent(
  'a 429 is retried after Retry-After, and the hook runs before each attempt',
  async (context) => {
    const { proxy, cluster } = await proxiedClient(context);
    proxy.inject({ status: 429, headers: { 'retry-after': '1' } });
    let hooks = 0;
    await cluster
      .with({
        beforeWrite: () => {
          hooks++;
        },
      })
      .create(configMap('a'));
    const [first, second] = proxy.requests;
    expect(second!.at - first!.at).toBeGreaterThanOrEqual(1000);
    expect(hooks).toBe(2);
  },
);

// These three open dozens of sockets each. Side by side, their handshakes would pass the deadline for connecting.
test('a hook that throws keeps the write from being sent, and one may itself write', async (context) => {
  const { ns, proxy, cluster } = await proxiedClient(context);
  const fenced = cluster.with({ beforeWrite: () => Promise.reject(new Error('fenced')) });
  expect((await failureOf(fenced.as('admin').create(configMap('a')))).message).toBe('fenced');
  expect(proxy.requests).toEqual([]);

  const writing = cluster.with({
    beforeWrite: () => cluster.apply(configMap('log'), mine).then(() => {}),
  });
  await Promise.all(
    Array.from({ length: 40 }, (_, n) => writing.create(configMap(`n${n}`, {}, { labels: { n: 'y' } }))),
  );
  expect(await ns.list('ConfigMap', 'n')).toHaveLength(40);
});

const sendOne = {
  GET: (cluster, name: string) => cluster.get(configMapRef(name)),
  POST: (cluster, name: string) => cluster.create(configMap(name)),
};

test.for([
  ['GET', 'POST'],
  ['POST', 'GET'],
] as const)('each %s in flight counts to a bound, and holds up no %s', async ([held, other], context) => {
  const { proxy, cluster } = await proxiedClient(context);
  let open = () => {};
  const gate = new Promise<void>((resolve) => (open = resolve));
  proxy.intercept(({ method }) => (method === held ? gate : undefined));
  const all = Promise.all(Array.from({ length: 50 }, (_, n) => sendOne[held](cluster, `n${n}`)));
  await eventually(() => expect(proxy.requests.length).toBeGreaterThanOrEqual(32));
  await sendOne[other](cluster, 'other');
  expect(proxy.requests).toHaveLength(33);
  open();
  await all;
});

test.concurrent(
  'reads and applies outlive faults; a create whose reply is lost is not repeated',
  async (context) => {
    const { ns, proxy, cluster } = await proxiedClient(context);
    proxy.inject('lose-reply');
    proxy.inject({ status: 500 });
    await cluster.apply(configMap('a', { a: '1' }), mine);
    proxy.inject('drop');
    expect((await cluster.get(configMapRef('a')))?.data).toEqual({ a: '1' });
    proxy.inject('lose-reply');
    expect(await failureOf(cluster.create(configMap('b')))).toBeInstanceOf(UnreachableError);
    expect(proxy.requests.filter(({ method }) => method === 'POST')).toHaveLength(1);
    expect(await ns.get('ConfigMap', 'b')).toBeDefined();
  },
);

test.concurrent('a stalled request ends at its deadline, or on abort', async (context) => {
  const { proxy, cluster } = await proxiedClient(context);
  proxy.intercept(() => 'stall');
  const late = await failureOf(cluster.request({ path: '/version', timeout: 300, retry: 'never' }));
  expect(late.message).toBe(`cannot reach the cluster at ${proxy.url}: no answer in 0.3s`);
  const signal = AbortSignal.timeout(200);
  expect(await failureOf(cluster.with({ signal }).get(configMapRef('a')))).toBe(signal.reason);
});

test.concurrent('an answer that is not from Kubernetes is explained', async (context) => {
  const { proxy, cluster } = await proxiedClient(context);
  proxy.inject({ status: 200, body: '<html>Sign in</html>' });
  expect((await failureOf(cluster.version())).message).toContain('is it a Kubernetes API server?');
  expect(await cluster.version()).toMatch(/^v1\./);
});

test.concurrent('a list takes every page, and starts again when its snapshot expires', async (context) => {
  const { ns, proxy, cluster } = await proxiedClient(context);
  const names = Array.from({ length: 510 }, (_, n) => `n${n}`);
  await ns.apply(names.map((name) => configMap(name, {}, { labels: { n: 'y' } })));
  const expired = proxy.inject({ status: 410 }, ({ query }) => query.has('continue'));
  const all = await cluster.list({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    namespace: ns.name,
    labelSelector: 'n',
  });
  expect(expired()).toBe(1);
  expect(all).toHaveLength(510);
  expect(all[509]).toMatchObject({ apiVersion: 'v1', kind: 'ConfigMap' });
});

test.concurrent('a kind is found when its CRD comes, and unserved when that goes', async (context) => {
  const { ns, proxy, cluster } = await proxiedClient(context);
  const group = `${ns.name}.test.dev`;
  const ref = { apiVersion: `${group}/v1`, kind: 'Mouse', name: 'a' };
  expect(await failureOf(cluster.get(ref))).toBeInstanceOf(UnservedKindError);
  const version = {
    name: 'v1',
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: 'object' } },
  };
  context.onTestFinished(() => ns.remove('crd', `mice.${group}`));
  await ns.apply({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `mice.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind: 'Mouse', plural: 'mice' }, versions: [version] },
  });
  expect(await eventually(() => cluster.get(ref))).toBeUndefined();
  expect(await cluster.resource(ref.apiVersion, 'Mouse')).toEqual({
    plural: 'mice',
    namespaced: true,
    hasStatus: false,
  });
  await ns.remove('crd', `mice.${group}`);
  await eventually(async () => expect(await failureOf(cluster.get(ref))).toBeInstanceOf(UnservedKindError));
  expect(proxy.requests.filter(({ path }) => !path.startsWith(`/apis/${group}/v1`))).toEqual([]);
});

test.concurrent('an unavailable group is an error, not an absence', async (context) => {
  const { proxy, cluster } = await proxiedClient(context);
  proxy.intercept(() => ({ status: 503, body: 'service unavailable\n' }));
  const error = await failureOf(cluster.delete({ apiVersion: 'down.test.dev/v1', kind: 'Thing', name: 'a' }));
  expect(error).toBeInstanceOf(ApiError);
  expect(error.message).toBe('cannot discover the API down.test.dev/v1: service unavailable');
});

test.concurrent("now() follows the server's clock", async (context) => {
  const { proxy, cluster } = await proxiedClient(context);
  proxy.inject({
    status: 200,
    body: '{}',
    headers: { date: new Date(Date.now() + 3_600_000).toUTCString() },
  });
  await cluster.request({ path: '/version' });
  expect(cluster.now() - Date.now()).toBeGreaterThan(3_500_000);
  await cluster.request({ path: '/version' });
  expect(Math.abs(cluster.now() - Date.now())).toBeLessThan(60_000);
});
