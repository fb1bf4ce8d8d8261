// One registry goes from the package of kplan 0.1.0 to today's, and then gets TLS and a login.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { registryServer } from '../cluster/images/schema-registry.ts';
import { createNamespace, restricted, type TestNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { assign, released } from './instance-commands.ts';
import { brokerPorts, startBroker } from './schema-registry-broker.ts';
import {
  type Access,
  type Client,
  ensureRegistryImages,
  registryInstance,
  schemaOf,
  smallRegistry,
  startClient,
  underLiveClient,
  untilReady,
} from './schema-registry-instance.ts';

let ns: TestNamespace;
let registry: ReturnType<typeof registryInstance>;
let client: Client;
let orderPath: string;

const plain = { url: 'http://registry:8081' };
const statusFor = async (access: Access) => (await client.attempt(access, 'GET', orderPath)).status;

async function accessOf(user: string): Promise<Access> {
  const { data } = await ns.get('Secret', `registry-user-${user}`);
  const text = (key: string) => atob(data[key]);
  return { url: text('url'), user: text('user'), password: text('password'), 'ca.crt': text('ca.crt') };
}

beforeAll(async () => {
  await ensureRegistryImages();
  ns = await createNamespace({ labels: restricted });
  registry = registryInstance(ns, 'registry');
});
beforeEach(requireRealPods);
afterAll(() => ns.close());

test('the released package upgrades under a live client, with one roll', async () => {
  const broker = await startBroker(ns);
  client = await startClient(ns);
  await broker.ready();
  const values = {
    ...smallRegistry,
    // Only real servers forward writes to a leader.
    REPLICAS: registryServer.isReal ? 2 : 1,
    KAFKA_SOURCE: 'bootstrap',
    KAFKA_BOOTSTRAP: `${broker.host}:${brokerPorts.plain}`,
    REPLICATION_FACTOR: 1,
    COMPATIBILITY: 'FULL',
    METRICS: true,
    NETWORK_POLICY: true,
  };
  await registry.run('install', released('schema-registry'), ...assign(values));
  const { id } = await client.call(plain, 'POST', '/subjects/orders/versions', schemaOf('Order'));
  orderPath = `/schemas/ids/${id}`;
  const lasting = async () => ({
    jmxLogin: (await ns.get('Secret', 'registry-metrics'))?.data,
    uids: await Promise.all(
      ['Service', 'Deployment', 'pdb', 'NetworkPolicy'].map(
        async (kind) => (await ns.get(kind, 'registry')).metadata.uid,
      ),
    ),
  });
  const before = await lasting();

  const upgrade = () => registry.run('upgrade', 'schema-registry');
  expect(await underLiveClient(client, plain, orderPath, upgrade), 'failed reads').toEqual([]);
  expect(await registry.revisions()).toBe(2);
  expect(await lasting()).toEqual(before);
  expect(await client.call(plain, 'GET', '/config')).toMatchObject({ compatibilityLevel: 'FULL' });
  expect(await ns.get('ConfigMap', 'registry-scripts')).toBeUndefined();
});

test.for([
  ['one,two', 'must be printable ASCII'],
  ['two\nlines', 'must be printable ASCII'],
  ['', 'is empty'],
])('the password %j is refused', async ([password, reason]) => {
  const values = assign({ AUTHENTICATION: 'basic', 'PASSWORDS.app': password });
  const result = await registry.attempt('update', ...values);
  expect(result).toMatchObject({ code: 2, output: expect.stringContaining(reason!) });
});

test('with TLS and a login, only a user with the right password is served', async () => {
  const password = String.raw`a"b\c$d=e#f`;
  const output = await registry.update({
    TLS: true,
    AUTHENTICATION: 'basic',
    USERS: ['app', 'report'],
    'PASSWORDS.report': password,
  });
  expect(output).toContain('https://registry.');
  const [app, report] = [await accessOf('app'), await accessOf('report')];
  expect(report.password).toBe(password);
  expect((await client.call(report, 'GET', orderPath)).schema).toContain('Order');
  await client.call(app, 'POST', '/subjects/invoices/versions', schemaOf('Invoice'));

  expect(await statusFor({ ...app, password })).toBe(401);
  const anonymous = { ...app, user: undefined };
  expect(await statusFor(anonymous)).toBe(401);
  expect((await client.attempt(anonymous, 'DELETE', '/subjects/orders')).status).toBe(401);
  expect(await statusFor({ ...app, ...plain })).not.toBe(200);
});

test('the metrics that the alerts read need neither TLS nor a login', async () => {
  const pods = await registry.pods();
  const urls = pods.map(({ status }) => `http://${status.podIP}:9404/metrics`);
  const { stdout } = await client.shell('curl -sS "$@"', urls);
  const expected =
    registryServer.name === 'karapace'
      ? [/^http_requests_total\{.*status="401"/m]
      : [/^schema_registry_leader 1/m, /^schema_registry_request_errors_total\{status="5xx"/m];
  for (const series of expected) expect(stdout).toMatch(series);
});

test('a removed user and an old password no longer log in', async () => {
  const [app, report] = [await accessOf('app'), await accessOf('report')];
  const changes = ['--regenerate', 'PASSWORDS.app', '--regenerate', 'PASSWORDS.kplan'];
  await registry.run('update', ...changes, ...assign({ USERS: ['app'] }));
  expect([await statusFor(app), await statusFor(report)]).toEqual([401, 401]);
  expect(await statusFor(await accessOf('app'))).toBe(200);
  expect(await ns.get('Secret', 'registry-user-report')).toBeUndefined();
});

// The test cluster gives its pods no IPv6 address but this one.
test('a pod with an IPv6 address advertises it in brackets, and serves there', async () => {
  const { spec } = (await ns.get('Deployment', 'registry')).spec.template;
  const changed = { POD_IP: '::1', GROUP_ID: 'alone', METRICS: 'false' };
  const [container] = spec.containers;
  container.env = container.env.map((each) =>
    each.name in changed ? { name: each.name, value: changed[each.name] } : each,
  );
  // The kubelet would ask at the pod's real address. The startup probe writes and reads a schema.
  delete container.readinessProbe;
  await ns.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'ipv6' }, spec });
  await untilReady(ns, 'ipv6');
  expect(await ns.logs('ipv6')).toMatch(/https:\/\/\[::1\]:8081|host=\[::1\]/);
});
