// A separate controller and two brokers, with TLS throughout. Each test begins where the last one ended.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { kafka as image } from '../cluster/images/kafka.ts';
import { eventually } from '../support/eventually.ts';
import { createNamespace, restricted, type TestNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { command, type Kafka, kafkaIn } from './kafka-cluster.ts';
import { makeCertificate } from './certificates.ts';

const awkwardPassword = String.raw`a b"c\d,e=[f]$g'`;

let ns: TestNamespace;
let kafka: Kafka;

const secret = (name: string, stringData: object) =>
  ns.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });

/** Lists the topics through the client listener. */
function connect(...settings: string[]) {
  const common = ['ssl.truststore.type=PEM', 'ssl.truststore.location=/etc/kplan/tls/ca.crt'];
  return kafka.attempt(
    `cat >/tmp/client; kafka-topics.sh --bootstrap-server events-bootstrap.${ns.name}.svc:9092 --command-config /tmp/client --list`,
    [...common, ...settings].join('\n'),
  );
}

const logIn = (user: string, password: string) =>
  connect(
    'security.protocol=SASL_SSL',
    'sasl.mechanism=SCRAM-SHA-512',
    `sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="${user}" password="${password}";`,
  );

beforeAll(async () => {
  await ensureImage(image);
  ns = await createNamespace({ labels: restricted });
  kafka = kafkaIn(ns);
  const hosts = ['events-bootstrap', '*.events-brokers', '*.events-controllers'].map(
    (host) => `${host}.${ns.name}.svc`,
  );
  const authority = await makeCertificate('servers');
  const server = await makeCertificate('events', authority, hosts);
  await secret('tls', { 'tls.crt': server.cert, 'tls.key': server.key, 'ca.crt': authority.cert });
  await secret('users', { alice: awkwardPassword, bob: 'first\n' });
});
beforeEach(requireRealPods);
afterAll(() => ns.close());

test('an install with a wrong image is mended by an update, and serves SCRAM over TLS', async () => {
  const values = {
    SEPARATE_CONTROLLERS: true,
    CONTROLLERS: 1,
    BROKERS: 2,
    REPLICATION_FACTOR: 2,
    TOPICS: [{ name: 'pair', partitions: 2 }],
    TLS_SECRET: 'tls',
    INTERNAL_TLS: true,
    AUTHENTICATION: 'scram-sha-512',
    USERS_SECRET: 'users',
    METRICS: true,
    NETWORK_POLICY: true,
    RUN_AS_USER: 1_000_650_000,
    IMAGE_PULL_POLICY: 'Never',
  };
  const stuck = ns.start(command.install({ ...values, IMAGE: 'kplan.test/absent:1' }));
  await stuck.waitFor(/kplan\.test\/absent:1/);
  await kafka.succeed(command.update({ IMAGE: image.name }));
  await stuck.done;

  expect(Object.keys(await kafka.uids())).toEqual([
    'events-broker-0',
    'events-broker-1',
    'events-controller-0',
  ]);
  expect(await kafka.succeed(command.trigger('validation'))).toContain(
    'security.protocol=SASL_SSL sasl.mechanism=SCRAM-SHA-512',
  );
  expect((await logIn('bob', 'first')).stdout).toContain('pair');
});

test('passwords change and users go with no restart', async () => {
  const before = await kafka.uids();
  await secret('users', { alice: awkwardPassword, bob: 'second' });
  await kafka.succeed(command.trigger('users'));
  expect((await logIn('bob', 'first')).output).toContain('Authentication failed');
  expect((await logIn('bob', 'second')).stdout).toContain('pair');

  await kafka.succeed(command.trigger('remove-user', { USER: 'bob' }));
  expect((await logIn('bob', 'second')).output).toContain('Authentication failed');
  expect(await kafka.uids()).toEqual(before);
});

test('the metrics user reads JMX', async () => {
  const { data } = await ns.get('Secret', 'events-metrics');
  const bean = 'kafka.controller:type=KafkaController,name=ActiveBrokerCount';
  const read = await kafka.shell(
    `kafka-jmx.sh --jmx-url service:jmx:rmi:///jndi/rmi://events-controller-0.events-controllers:9999/jmxrmi \
      --jmx-auth-prop "$(cat)" --object-name ${bean} --one-time true --report-format properties`,
    `${atob(data.username)}=${atob(data.password)}`,
  );
  expect(read).toContain(`${bean}:Value=2`);
});

test('a broker is not restarted while it is the only replica in sync, and a stopped one keeps its only copies', async () => {
  await kafka.admin('topics', '--create --topic only-there --replica-assignment 1');
  await ns.patch('sts', 'events-broker', { spec: { replicas: 1 } });
  await eventually(async () => expect(await ns.get('Pod', 'events-broker-1')).toBeUndefined());
  const { 'events-broker-0': remaining } = await kafka.uids();

  const restart = ns.start(command.trigger('restart'));
  await restart.waitFor(/needs 1 in sync without broker 0/, { timeout: 300_000 });
  await kafka.succeed(command.plan('cancel'));
  expect((await restart.done).code).toBe(1);

  await kafka.admin('topics', "--delete --topic 'pair|__consumer_offsets'");
  // The controller has just been restarted, and the broker may take seconds to hear from it again.
  await eventually(async () =>
    expect(await kafka.admin('topics', '--list')).not.toMatch(/pair|__consumer_offsets/),
  );
  const refusal = await kafka.fail(command.update({ BROKERS: 1, REPLICATION_FACTOR: 1 }));
  expect(refusal).toContain('A removed broker has the only current copy of part of only-there');
  expect(await kafka.disks()).toHaveProperty('data-events-broker-1');
  expect(await kafka.uids()).toHaveProperty('events-broker-0', remaining);
});

test('with mutual TLS, only a certificate from the authority for clients gets in', async () => {
  const authority = await makeCertificate('clients');
  const client = await makeCertificate('orders', authority);
  await secret('client-ca', { 'ca.crt': authority.cert });
  await secret('client', { 'tls.crt': client.cert, 'tls.key': client.key });
  const back = { BROKERS: 2, REPLICATION_FACTOR: 2 };
  const update = command.update({ ...back, AUTHENTICATION: 'tls', CLIENT_CA_SECRET: 'client-ca' });
  await kafka.succeed([...update, '--reset', 'USERS_SECRET']);
  expect(await kafka.partitions()).toContainEqual({
    topic: 'only-there',
    leader: 1,
    replicas: [1],
    inSync: [1],
  });

  expect(await kafka.succeed(command.trigger('validation', { CLIENT_SECRET: 'client' }))).toMatch(
    /through the client listener.*security.protocol=SSL/s,
  );
  expect((await connect('security.protocol=SSL')).output).toMatch(/SslAuthenticationException/);
});
