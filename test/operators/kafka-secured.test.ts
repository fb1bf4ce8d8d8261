// A separate controller and two brokers, with TLS throughout. Each test begins where the last one ended.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { kafka as image, metricsAgent } from '../cluster/images/kafka.ts';
import { account, adminBinding, startController } from '../engine/controller/tenant.ts';
import { eventually } from '../support/eventually.ts';
import { createNamespace, restricted, type TestNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { alertRulesOf, metricsReadBy } from './alert-rules.ts';
import { clientSettings, command, type Kafka, kafkaIn } from './kafka-cluster.ts';
import { expired, makeCertificate } from './certificates.ts';
import { whatServersGet } from './instance-commands.ts';

const awkwardPassword = String.raw`a b"c\d,e=[f]$g'`;

let ns: TestNamespace;
let kafka: Kafka;
let hosts: string[];
let authority;
let server;

const giveServers = ({ cert, key }, trusted = authority.cert) =>
  kafka.secret('tls', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': trusted });

const scram = (user: string, password: string) => clientSettings.scram(authority.cert, user, password);
const logIn = (user: string, password: string) => kafka.topicsAs(scram(user, password));
const read = (user: string, password: string) => kafka.readAs(scram(user, password), 'pair');

beforeAll(async () => {
  await ensureImage(image);
  await ensureImage(metricsAgent);
  ns = await createNamespace({ labels: restricted });
  kafka = kafkaIn(ns);
  hosts = ['events-bootstrap', '*.events-brokers', '*.events-controllers'].map(
    (host) => `${host}.${ns.name}.svc`,
  );
  hosts.push('*.events.example');
  authority = await makeCertificate('servers');
  server = await makeCertificate('events', authority, hosts);
  await giveServers(server);
  await kafka.secret('users', { alice: awkwardPassword, bob: 'first\n', carol: 'leaving' });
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
    EXTERNAL_HOST: 'kafka-{id}.events.example',
    EXTERNAL_NODE_PORT: 30_070,
    POD_LABELS: { team: 'shop' },
    POD_ANNOTATIONS: { 'mesh.example/inject': 'false' },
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
    `bootstrap.servers=events-bootstrap.${ns.name}.svc:9092 security.protocol=SASL_SSL sasl.mechanism=SCRAM-SHA-512`,
  );
  const pods = await ns.list('Pod');
  expect(pods.filter(({ metadata }) => metadata.labels['job-name'])).not.toEqual([]);
  for (const { metadata } of pods)
    expect(metadata).toMatchObject({ labels: values.POD_LABELS, annotations: values.POD_ANNOTATIONS });
});

test('a client that can resolve only the external names writes through them', async () => {
  const { hostIP } = (await ns.get('Pod', 'events-broker-0')).status;
  const names = ['bootstrap', 0, 1].map((id) => `kafka-${id}.events.example`).join(' ');
  const address = (await ns.get('ConfigMap', 'events-connection')).data['external.bootstrap.servers'];
  // The keys reach both partitions, and so both brokers.
  await kafka.shell(
    `cat >/tmp/client; echo ${hostIP} ${names} $HOSTNAME >/tmp/hosts; seq 20 | sed 's/$/\tfrom-outside/' |
      KAFKA_OPTS=-Djdk.net.hosts.file=/tmp/hosts kafka-console-producer.sh --bootstrap-server ${address} \
      --producer.config /tmp/client --topic pair --property parse.key=true`,
    scram('bob', 'first').join('\n'),
  );
  const offsets = await kafka.admin('get-offsets', '--topic pair');
  const counts = [...offsets.matchAll(/^pair:\d:(\d+)$/gm)].map(([, count]) => Number(count));
  expect(Math.min(...counts)).toBeGreaterThan(0);
  expect(counts[0] + counts[1]).toBe(20);
});

test('with ACLS, a read that is not granted is denied, and no server restarts', async () => {
  const before = await kafka.uids();
  expect((await read('carol', 'leaving')).stdout).toContain('from-outside');
  const ACLS = {
    bob: { topics: { 'pa*': ['Read'] }, groups: { '*': ['Read'] } },
    carol: { groups: { '*': ['Read'] } },
  };
  await kafka.succeed(command.update({ ACLS }));

  expect((await read('bob', 'first')).stdout).toContain('from-outside');
  expect((await read('carol', 'leaving')).output).toContain('Not authorized to access topics: [pair]');
  const creation = await kafka.topicsAs(scram('bob', 'first'), '--create --topic new');
  expect(creation.output).toContain('Authorization failed');
  expect(await kafka.uids()).toEqual(before);
});

test('a certificate that would lock anyone out reaches no server, not even one that restarts', async () => {
  const given = await whatServersGet(ns, 'events-broker', 'events-config');
  const pods = await kafka.uids();
  const other = await makeCertificate('others');
  const foreign = await makeCertificate('events', other, hosts);
  const nameless = await makeCertificate('events', authority, hosts.slice(0, 1));
  const cases = [
    [await expired(server), authority.cert, 'expired at'],
    [{ ...server, key: foreign.key }, authority.cert, 'is not the key of its certificate'],
    [foreign, authority.cert, 'does not sign the certificate in tls.crt'],
    [foreign, other.cert, 'does not sign the certificate of the running servers'],
    [foreign, authority.cert + other.cert, 'running servers do not trust the authority'],
    [nameless, authority.cert, `does not name events-broker-0.events-brokers.${ns.name}.svc`],
  ];
  for (const [certificate, trusted, reason] of cases) {
    await giveServers(certificate, trusted);
    expect(await kafka.fail(command.trigger('deploy'))).toContain(reason);
  }
  expect(await whatServersGet(ns, 'events-broker', 'events-config')).toEqual(given);
  expect(await kafka.uids()).toEqual(pods);

  await ns.kubectl(['delete', 'pod', 'events-broker-1']);
  await eventually(
    async () => expect((await ns.get('Pod', 'events-broker-1')).status.containerStatuses[0].ready).toBe(true),
    { timeout: 300_000 },
  );
  await giveServers(server);
  // Otherwise the kubelet takes up to a minute to mount that.
  await ns.kubectl(['annotate', 'pods', '--all', 'test.kplan.dev/sync=now']);
  await kafka.succeed(command.plan('resume'));
  expect(await ns.logs('events-broker-1')).toContain('This server keeps its earlier ones');
});

test('under the controller, users follow their Secret with no restart', async () => {
  const before = await kafka.uids();
  await ns.apply([account, adminBinding]);
  const controller = await startController(ns);
  const { metadata } = await kafka.secret('users', { alice: awkwardPassword, bob: 'second' });
  await eventually(async () =>
    expect((await ns.get('Instance', 'events')).status.state.users).toBe(metadata.resourceVersion),
  );
  expect((await logIn('bob', 'first')).output).toContain('Authentication failed');
  expect((await logIn('bob', 'second')).stdout).toContain('pair');
  expect((await logIn('carol', 'leaving')).output).toContain('Authentication failed');

  await kafka.succeed(command.trigger('remove-user', { USER: 'bob' }));
  expect((await logIn('bob', 'second')).output).toContain('Authentication failed');
  expect(await kafka.uids()).toEqual(before);
  controller.process.kill();
  await controller.process.done;
});

test('Prometheus finds all that the alerts read, and the metrics user reads JMX', async () => {
  const scraped = await kafka.shell(
    'wget -qO- http://events-controller-0.events-controllers:9404/metrics http://events-broker-1.events-brokers:9404/metrics',
  );
  for (const name of metricsReadBy(await alertRulesOf('kafka')))
    expect(scraped).toMatch(new RegExp(`^${name}[ {]`, 'm'));
  expect(scraped).toContain('\nkafka_controller_kafkacontroller_activebrokercount 2.0\n');

  const { data } = await ns.get('Secret', 'events-metrics');
  const bean = 'kafka.controller:type=KafkaController,name=ActiveBrokerCount';
  const answer = await kafka.shell(
    `kafka-jmx.sh --jmx-url service:jmx:rmi:///jndi/rmi://events-controller-0.events-controllers:9999/jmxrmi \
      --jmx-auth-prop "$(cat)" --object-name ${bean} --one-time true --report-format properties`,
    `${atob(data.username)}=${atob(data.password)}`,
  );
  expect(answer).toContain(`${bean}:Value=2`);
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
  const clients = await makeCertificate('clients');
  const client = await makeCertificate('orders', clients);
  await kafka.secret('client-ca', { 'ca.crt': clients.cert });
  // The same roll brings a renewed certificate, and the first step to another authority.
  const renewed = await makeCertificate('events', authority, hosts);
  await giveServers(renewed, authority.cert + (await makeCertificate('next')).cert);
  await kafka.secret('client', { 'tls.crt': client.cert, 'tls.key': client.key });
  const back = { BROKERS: 2, REPLICATION_FACTOR: 2 };
  const update = command.update({ ...back, AUTHENTICATION: 'tls', CLIENT_CA_SECRET: 'client-ca' });
  await kafka.succeed([...update, '--reset', 'USERS_SECRET', '--reset', 'ACLS']);
  expect(await kafka.partitions()).toContainEqual({
    topic: 'only-there',
    leader: 1,
    replicas: [1],
    inSync: [1],
  });

  expect(await kafka.succeed(command.trigger('validation', { CLIENT_SECRET: 'client' }))).toMatch(
    /through the client listener.*security.protocol=SSL/s,
  );
  const served = await kafka.shell('keytool -printcert -rfc -sslserver 127.0.0.1:9091');
  expect(served.replaceAll(/\s/g, '')).toContain(renewed.cert.replaceAll(/\s/g, ''));
  expect((await kafka.topicsAs(clientSettings.tls(authority.cert))).output).toMatch(
    /SslAuthenticationException/,
  );
});
