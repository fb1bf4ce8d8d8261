import { appendFile, cp } from 'node:fs/promises';
import { beforeAll, expect, test, type TestContext } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { restricted, testNamespace } from '../support/namespace.ts';
import { writePackage } from '../support/package-folder.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { makeCertificate } from './certificates.ts';
import { assign } from './instance-commands.ts';
import { brokerPassword, brokerPorts, startBroker } from './schema-registry-broker.ts';
import {
  ensureRegistryImages,
  registryInstance,
  smallRegistry,
  startClient,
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

async function setUp(context: TestContext) {
  await requireRealPods(context);
  const ns = await testNamespace(context, { labels: restricted });
  const strimzi = strimziIn(ns);
  await strimzi.define();
  await strimzi.kafka('unused:9093', listeners);
  return { ns, strimzi };
}

/** With a real broker behind the Strimzi objects. */
async function setUpWithBroker(context: TestContext, port: number) {
  const { ns, strimzi } = await setUp(context);
  const broker = await startBroker(ns);
  await strimzi.kafka(`${broker.host}:${port}`, listeners);
  await strimzi.secret('events-cluster-ca-cert', { 'ca.crt': broker.brokerCa.cert });
  return { ns, strimzi, broker, registry: registryInstance(ns, 'registry') };
}

/** A copy of the package in which the validation prints one more line. */
async function withChangedJobScript(context: TestContext) {
  const folder = await writePackage(context, {});
  for (const name of ['common', 'schema-registry']) {
    await cp(`${import.meta.dirname}/../../operators/${name}`, `${folder}/${name}`, { recursive: true });
  }
  await appendFile(`${folder}/schema-registry/files/jobs/validation.sh`, 'echo the new script ran\n');
  return `${folder}/schema-registry`;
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
  const { ns, strimzi, broker, registry } = await setUpWithBroker(context, brokerPorts.mutual);
  const { clientsCa } = broker;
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
  await broker.ready();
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

  // Nor does a change in a Job's script restart the servers.
  await registry.run('upgrade', await withChangedJobScript(context));
  expect(await registry.run('plan', 'logs')).toContain('the new script ran');
  expect(await registry.revisions()).toBe(2);
});

test('a SCRAM listener gives SASL_SSL, and the API is served with a certificate of your own', async (context) => {
  const { ns, strimzi, broker, registry } = await setUpWithBroker(context, brokerPorts.scram);
  const client = await startClient(ns);
  const host = `registry.${ns.name}.svc`;
  const ca = await makeCertificate('company-ca');
  const { cert, key } = await makeCertificate('registry', ca, [host]);
  await strimzi.secret('own', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert });
  await broker.ready();

  const values = assign({ ...onStrimzi, STRIMZI_LISTENER: 'scram', TLS: true });
  const own = ['--value-from', 'SERVER_CERTIFICATE=own:tls.crt'];
  const installed = registry.run('install', 'schema-registry', ...values, ...own);
  const status = { conditions: [ready], username: 'registry', secret: 'registry' };
  await eventually(() => strimzi.setStatus('kafkauser', 'registry', status));
  await strimzi.secret('registry', { password: brokerPassword });
  await installed;
  const api = { url: `https://${host}:8081`, 'ca.crt': ca.cert };
  expect(await client.call(api, 'GET', '/config')).toMatchObject({ compatibilityLevel: 'BACKWARD' });
});
