// Instances of package 1.0.0 that have TLS, or get it. All tests but the last begin where the one before ended.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { kafka as image } from '../cluster/images/kafka.ts';
import { account, adminBinding, startController } from '../engine/controller/tenant.ts';
import { eventually } from '../support/eventually.ts';
import { createNamespace, restricted, testNamespace, type TestNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { makeCertificate } from './certificates.ts';
import { released } from './instance-commands.ts';
import { clientSettings, command, type Kafka, kafkaIn, patience, startProducer } from './kafka-cluster.ts';

const withUsers = { CONTROLLERS: 1, AUTHENTICATION: 'scram-sha-512', USERS_SECRET: 'users' };

let ns: TestNamespace;
let kafka: Kafka;
let authority;

const as = (user: string) => clientSettings.scram(authority.cert, user, `${user}-password`);
const setUsers = (...users: string[]) =>
  kafka.secret('users', Object.fromEntries(users.map((user) => [user, `${user}-password`])));

/** Resolves once the controller has followed the Secret to that version. */
const followed = ({ metadata }) =>
  eventually(
    async () =>
      expect((await ns.get('Instance', 'events')).status.state.users).toBe(metadata.resourceVersion),
    patience,
  );

beforeAll(async () => {
  await ensureImage(image);
  ns = await createNamespace({ labels: restricted });
  kafka = kafkaIn(ns);
});
beforeEach(requireRealPods);
afterAll(() => ns.close());

test('an Instance with TLS and SCRAM upgrades under a producer, with one roll, its users and its records', async () => {
  authority = await makeCertificate('servers');
  const hosts = ['events-bootstrap', `events-bootstrap.${ns.name}.svc`, `*.events-brokers.${ns.name}.svc`];
  const { cert, key } = await makeCertificate('events', authority, hosts);
  await kafka.secret('tls', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': authority.cert });
  await setUsers('alice', 'bob', 'carol');
  const values = { BROKERS: 2, REPLICATION_FACTOR: 2, TLS_SECRET: 'tls', INTERNAL_TLS: true };
  const TOPICS = [{ name: 'orders', partitions: 2 }];
  await kafka.succeed(
    command.install({ ...withUsers, ...values, TOPICS, MOVE_BYTES_PER_SECOND: '1Ki' }, released('kafka')),
  );
  const producer = await startProducer(ns, image.name, 'orders', as('alice'));

  await kafka.succeed(command.upgrade({}));
  await producer.goesOn();
  expect((await kafka.starts()).slice(2).map(({ brokerId }) => brokerId)).toEqual([1, 0]);
  const acknowledged = await producer.stop();
  const { stdout } = await kafka.readAs(as('bob'), 'orders', acknowledged.length);
  expect(stdout.trim().split('\n').toSorted()).toEqual(acknowledged.toSorted());
});

test('a removed user is shut out while a rebalance runs, and the rebalance still ends', async () => {
  await ns.apply([account, adminBinding]);
  await startController(ns);
  await kafka.addBallast('0,0');
  const rebalance = ns.start(command.trigger('rebalance'));
  await rebalance.waitFor(/still moving/, patience);

  await followed(await setUsers('alice', 'carol'));
  expect((await kafka.topicsAs(as('bob'))).output).toContain('Authentication failed');
  expect(await kafka.admin('reassign-partitions', '--list')).toContain('ballast');

  await kafka.succeed(command.update({ MOVE_BYTES_PER_SECOND: '100Mi' }));
  const { code, output } = await rebalance.done;
  expect(code, output).toBe(0);
  const ballast = (await kafka.partitions()).filter(({ topic }) => topic === 'ballast');
  expect(ballast.map(({ replicas }) => replicas.join()).toSorted()).toEqual(['0', '1']);
});

test.for([
  ['COMPLETE', undefined],
  ['CANCELLED', 'graceful'],
])(
  'a user that is removed while another run sets the users does not come back, if that run ends as %s',
  async ([ending, cancel]) => {
    // Each password takes a JVM, so the first Job has yet to reach carol when the trigger's Job begins.
    const staying = ['alice', 'ann', 'ben', 'bill', 'brad'];
    await followed(await setUsers(...staying, 'carol'));
    // A trigger that backs off would fire only after the run has ended.
    await eventually(async () =>
      expect(JSON.stringify((await ns.get('Instance', 'events')).status.conditions)).not.toContain(
        'BackingOff',
      ),
    );
    const name = `to-be-${ending?.toLowerCase()}`;
    const statusOfRun = async () => (await ns.get('PlanRun', name)).status;
    const spec = { instance: 'events', plan: 'users' };
    await ns.apply({ apiVersion: 'kplan.dev/v1', kind: 'PlanRun', metadata: { name }, spec });
    await eventually(async () => {
      const running = (await ns.list('Pod', 'job-name')).filter(({ status }) => status.phase === 'Running');
      expect(running).toHaveLength(1);
    });

    const changed = await setUsers(...staying);
    await eventually(async () => expect(await statusOfRun()).toHaveProperty('pause'));
    await ns.patch('PlanRun', name, { spec: { cancel } });
    await eventually(async () => expect((await statusOfRun()).state).toBe(ending), patience);
    await followed(changed);
    const { finishedAt } = await statusOfRun();
    expect((await ns.list('PlanRun')).filter(({ status }) => status?.startedAt >= finishedAt)).toHaveLength(
      1,
    );
    expect((await kafka.topicsAs(as('carol'))).output).toContain('Authentication failed');
    expect((await kafka.topicsAs(as('brad'))).stdout).toContain('orders');
  },
);

test('TLS leaves the internal listeners of running servers alone, even if no deploy has completed', async (context) => {
  const other = await testNamespace(context, { labels: restricted });
  const unfinished = kafkaIn(other);
  await unfinished.secret('users', {});
  const values = { ...withUsers, BROKERS: 1, REPLICATION_FACTOR: 1 };
  expect(await unfinished.fail(command.install(values, released('kafka')))).toContain('has no keys');

  await unfinished.secret('users', { alice: 'secret' });
  await unfinished.succeed(command.upgrade({ TLS: true }));
  expect(await unfinished.shell('grep protocol.map /tmp/kafka/server.properties')).toContain(
    'CLIENT:SASL_SSL,EXTERNAL:SASL_SSL,INTERNAL:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT',
  );
});
