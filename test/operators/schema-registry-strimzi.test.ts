import { beforeAll, expect, test, type TestContext } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { restricted, type TestNamespace, testNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { makeCertificate } from './certificates.ts';
import { assign, instanceCommands } from './instance-commands.ts';
import {
  ensureRegistryImages,
  registryInstance,
  smallKafka,
  smallRegistry,
} from './schema-registry-instance.ts';
import { ready, strimziIn } from './schema-registry-strimzi.ts';

const onStrimzi = {
  ...smallRegistry,
  KAFKA_SOURCE: 'strimzi',
  STRIMZI_CLUSTER: 'events',
  REPLICATION_FACTOR: 1,
};
const listeners = [
  { name: 'mutual', tls: true, authentication: { type: 'tls' } },
  { name: 'scram', tls: true, authentication: { type: 'scram-sha-512' } },
  { name: 'oauth', tls: true, authentication: { type: 'custom' } },
];
const noAuthorizer =
  'Simple authorization ACL rules are configured but not supported in the Kafka cluster configuration.';

beforeAll(ensureRegistryImages);

async function setUp(context: TestContext, kafkaSpec = {}) {
  await requireRealPods(context);
  const ns = await testNamespace(context, { labels: restricted });
  const strimzi = strimziIn(ns);
  await strimzi.define();
  await strimzi.kafka(`real-bootstrap.${ns.name}.svc:9092`, listeners, kafkaSpec);
  return { ns, strimzi, registry: registryInstance(ns, 'registry') };
}

/** The brokers behind the Strimzi objects. As with Strimzi, their CA is not the one that signs clients. */
async function installKafka(ns: TestNamespace, values: object) {
  const ca = await makeCertificate('cluster-ca');
  const hosts = [`real-bootstrap.${ns.name}.svc`, `*.real-brokers.${ns.name}.svc`];
  const { cert, key } = await makeCertificate('broker', ca, hosts);
  await strimziIn(ns).secret('broker', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert });
  await strimziIn(ns).secret('events-cluster-ca-cert', { 'ca.crt': ca.cert });
  await instanceCommands(ns, 'kafka', 'real').install({ ...smallKafka, TLS_SECRET: 'broker', ...values });
}

test('a listener or user that cannot work is refused by name, before anything is made', async (context) => {
  const { ns, strimzi } = await setUp(context);
  await strimzi.user('app', { authentication: { type: 'tls' } });
  await strimzi.setStatus('kafkauser', 'app', { conditions: [ready] });
  const cases = {
    unknown: [{ STRIMZI_LISTENER: 'tsl' }, /no listener named tsl\. .* one of: mutual, scram, oauth/],
    oauth: [{ STRIMZI_LISTENER: 'oauth', STRIMZI_API_VERSION: 'v1beta2' }, /oauth has custom authentication/],
    misfit: [{ STRIMZI_LISTENER: 'scram', STRIMZI_USER: 'app' }, /app has tls auth.* wants scram-sha-512/],
  } as const;
  for (const [name, [values, reason]] of Object.entries(cases)) {
    const args = assign({ ...onStrimzi, ...values });
    const result = await registryInstance(ns, name).attempt('install', 'schema-registry', ...args);
    expect(result).toMatchObject({ code: 1, output: expect.stringMatching(reason) });
  }
  expect([await ns.list('Job'), await ns.list('Deployment')]).toEqual([[], []]);
});

test('the user that it makes has rules only where Kafka has an authorizer', async (context) => {
  const { ns, strimzi } = await setUp(context);
  const userOf = async (name: string) => {
    const values = assign({ ...onStrimzi, STRIMZI_LISTENER: 'mutual' });
    ns.start(['install', 'schema-registry', '--instance', name, ...values]);
    return eventually(async () => (await ns.get('kafkauser.kafka.strimzi.io', name)).spec);
  };
  expect(await userOf('open')).toEqual({ authentication: { type: 'tls' } });
  await strimzi.kafka('unused:9093', listeners, { authorization: { type: 'simple' } });
  expect((await userOf('guarded')).authorization.acls).toContainEqual({
    resource: { type: 'topic', name: '_schemas' },
    operations: ['Create', 'Describe', 'DescribeConfigs', 'Read', 'Write'],
  });
});

test('a NotReady user is explained, the run goes on by itself, and a new certificate rolls once', async (context) => {
  const { ns, strimzi, registry } = await setUp(context);
  const clientsCa = await makeCertificate('clients-ca');
  await strimzi.secret('clients-ca', { 'ca.crt': clientsCa.cert });
  const kafkaInstalled = installKafka(ns, { AUTHENTICATION: 'tls', CLIENT_CA_SECRET: 'clients-ca' });
  const issue = async (issuer = clientsCa) => {
    const { cert, key } = await makeCertificate('app', issuer);
    await strimzi.secret('prefixed-app', { 'ca.crt': clientsCa.cert, 'user.crt': cert, 'user.key': key });
  };
  await strimzi.user('app', { authentication: { type: 'tls' }, authorization: { type: 'simple', acls: [] } });
  await strimzi.setStatus('kafkauser', 'app', {
    conditions: [
      { type: 'NotReady', status: 'True', reason: 'InvalidResourceException', message: noAuthorizer },
    ],
  });

  const values = assign({ ...onStrimzi, STRIMZI_LISTENER: 'mutual', STRIMZI_USER: 'app' });
  const install = ns.start(['install', 'schema-registry', '--instance', 'registry', ...values]);
  const status = async () => (await registry.attempt('plan', 'status')).output.replaceAll(/[\s│]+/g, ' ');
  await install.waitFor(/KafkaUser app/);
  await eventually(async () => expect(await status()).toContain(noAuthorizer));
  await kafkaInstalled;
  expect(await ns.get('Deployment', 'registry')).toBeUndefined();

  await strimzi.setStatus('kafkauser', 'app', {
    conditions: [ready],
    username: 'CN=app',
    secret: 'prefixed-app',
  });
  await install.waitFor(/Secret prefixed-app does not exist/);
  expect(await ns.get('Deployment', 'registry')).toBeUndefined();
  await issue();
  expect((await install.done).code, install.output()).toBe(0);
  expect(await ns.list('PlanRun', 'kplan.dev/instance=registry')).toHaveLength(1);

  await issue(await makeCertificate('unknown-ca'));
  const refused = await registry.attempt('plan', 'trigger', '--name', 'deploy');
  expect(refused).toMatchObject({ code: 1, output: expect.stringContaining('cannot describe the topic') });
  expect(await registry.revisions()).toBe(1);

  await issue();
  await registry.trigger('deploy');
  expect(await registry.revisions()).toBe(2);
  await registry.trigger('deploy');
  expect(await registry.revisions()).toBe(2);
  await ns.remove('sts', 'real-broker');
  await ns.remove('Pod', 'real-broker-0', { gracePeriodSeconds: 0 });
});

test('a SCRAM listener gives SASL_SSL, with a password that needs quoting', async (context) => {
  const { ns, strimzi, registry } = await setUp(context);
  const password = String.raw`a"b\c d$e&f;`;
  await strimzi.secret('users', { registry: password });
  await installKafka(ns, { AUTHENTICATION: 'scram-sha-512', USERS_SECRET: 'users' });

  const installed = registry.install({ ...onStrimzi, STRIMZI_LISTENER: 'scram' });
  const status = { conditions: [ready], username: 'registry', secret: 'registry' };
  await eventually(() => strimzi.setStatus('kafkauser', 'registry', status));
  await strimzi.secret('registry', { password });
  await installed;
  expect(await registry.call('GET', '/config')).toMatchObject({ compatibilityLevel: 'BACKWARD' });

  // The same Kafka as a kplan Instance, which says itself what it wants.
  const direct = registryInstance(ns, 'direct');
  const values = assign({ ...smallRegistry, KAFKA_INSTANCE: 'real' });
  const refused = await direct.attempt('install', 'schema-registry', ...values);
  expect(refused).toMatchObject({ code: 1, output: expect.stringContaining('set KAFKA_USER') });
  await direct.update({ KAFKA_USER: 'registry' });
});
