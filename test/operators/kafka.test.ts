// One cluster of three combined servers goes through its whole life. Each test begins where the last one ended.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { kafka as image, olderKafka } from '../cluster/images/kafka.ts';
import { eventually } from '../support/eventually.ts';
import { createNamespace, restricted, type TestNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { released, whatServersGet } from './instance-commands.ts';
import { command, type Kafka, kafkaIn, producerPod, small } from './kafka-cluster.ts';

const patience = { timeout: 600_000 };
const orders = { name: 'orders', partitions: 8, config: { 'retention.ms': 604_800_000_000 } };
// Its only replica cannot stay up through a roll, which must end all the same.
const lonely = { name: 'lonely', partitions: 1, replicationFactor: 1 };

let ns: TestNamespace;
let kafka: Kafka;

beforeAll(async () => {
  await ensureImage(olderKafka);
  await ensureImage(image);
  ns = await createNamespace({ labels: restricted });
  kafka = kafkaIn(ns);
});
beforeEach(requireRealPods);
afterAll(() => ns.close());

async function producerEvents(name: string) {
  const lines = (await ns.logs('producer')).split('\n').filter((line) => /^\{.*\}$/.test(line));
  return lines.map((line) => JSON.parse(line)).filter((event) => event.name === name);
}

/** Shows that the producer is still being served after a change. */
async function producerGoesOn() {
  const { length } = await producerEvents('producer_send_success');
  await eventually(async () => {
    expect((await producerEvents('producer_send_success')).length).toBeGreaterThan(length);
  });
}

test('the released package installs with its topics', async () => {
  const JVM_OPTIONS = '-Dfirst=1 -Dsecond=2';
  await kafka.succeed(
    command.install(
      { IMAGE: olderKafka.name, DISK_SIZE: '1Gi', TOPICS: [orders, lonely], JVM_OPTIONS },
      released('kafka'),
    ),
  );
  const topics = await kafka.admin('topics', '--describe');
  expect(topics).toMatch(/orders\t.*PartitionCount: 8\tReplicationFactor: 3\t.*min.insync.replicas=2/);

  await ns.apply(producerPod(image.name, 'orders'));
  await eventually(async () => expect(await producerEvents('producer_send_success')).not.toEqual([]));
});

test('a setting that Kafka refuses reaches no server', async () => {
  const given = await whatServersGet(ns, 'events-broker', 'events-config');
  const output = await kafka.fail(command.upgrade({ SERVER_CONFIG: { 'num.io.threads': 'many' } }));
  expect(output).toContain('Invalid value many for configuration num.io.threads');
  expect(await whatServersGet(ns, 'events-broker', 'events-config')).toEqual(given);
});

test('one update adds a broker, grows the disks and rolls to a newer Kafka', async () => {
  const output = await kafka.succeed(
    command.update({
      BROKERS: 4,
      DISK_SIZE: '2Gi',
      IMAGE: image.name,
      SERVER_CONFIG: small.SERVER_CONFIG,
      MOVE_BYTES_PER_SECOND: '10Mi',
    }),
  );
  expect(output).toContain('empty until you run the rebalance plan');
  const servers = await kafka.servers();
  expect(servers.map(({ spec }) => spec.containers[0].image)).toEqual(Array(4).fill(image.name));
  expect(Object.values(await kafka.disks())).toEqual(Array(4).fill('2Gi'));
  expect(await kafka.shell(String.raw`cat /proc/[0-9]*/cmdline | tr '\0' '\n'`)).toContain(
    '\n-Dfirst=1\n-Dsecond=2\n',
  );
  const otherQuorum = await kafka.attempt('VOTERS=1000@elsewhere:9090 bash /etc/kplan/kafka/start.sh');
  expect(otherQuorum).toMatchObject({
    code: 3,
    output: expect.stringContaining('controllers 0,1,2, not 1000'),
  });
  expect(await kafka.admin('topics', '--list')).not.toContain('kplan-validation');
  await producerGoesOn();
});

test('rebalance gives the new broker its share, and lifts its throttle', async () => {
  const before = await kafka.uids();
  await kafka.succeed(command.trigger('rebalance'));

  const partitions = await kafka.partitions();
  const held = partitions.filter(({ topic }) => topic === 'orders').flatMap(({ replicas }) => replicas);
  expect([0, 1, 2, 3].map((id) => held.filter((holder) => holder === id).length)).toEqual([6, 6, 6, 6]);
  expect(partitions.filter(({ leader }) => leader === 3).length).toBeGreaterThanOrEqual(2);
  expect(await kafka.admin('configs', '--describe --entity-type topics')).not.toContain('throttled');
  expect(await kafka.uids()).toEqual(before);
});

test("a shrink below a topic's replication factor is refused before anything changes", async () => {
  await kafka.admin('topics', '--create --topic wide --partitions 1 --replication-factor 4');
  const state = async () => ({
    pods: await kafka.uids(),
    disks: await kafka.disks(),
    generation: (await ns.get('StatefulSet', 'events-broker')).metadata.generation,
    replicas: (await kafka.partitions())
      .map(({ topic, replicas }) => `${topic} ${replicas.join()}`)
      .toSorted(),
  });
  const before = await state();

  const output = await kafka.fail(command.update({ BROKERS: 3, DISK_SIZE: '3Gi' }));
  expect(output).toContain('Cannot go down to 3 brokers: the replication factor of wide is higher');
  expect(await state()).toEqual(before);
});

test('a shrink that is killed as the broker stops is finished by the next run', async () => {
  await kafka.admin('topics', '--delete --topic wide');
  const { 'events-broker-3': leaving, ...staying } = await kafka.uids();
  expect(leaving).toBeDefined();

  const first = ns.start(command.plan('resume'));
  await eventually(
    async () => expect((await ns.get('sts', 'events-broker')).spec.replicas).toBe(3),
    patience,
  );
  first.kill('SIGKILL');
  await first.done;
  expect((await kafka.partitions()).flatMap(({ replicas }) => replicas)).not.toContain(3);

  // A new run, which knows only what it can see: three replicas, and four claims.
  await kafka.succeed(command.update({ MOVE_BYTES_PER_SECOND: '20Mi' }));
  expect(await kafka.uids()).toEqual(staying);
  expect(Object.values(await kafka.disks())).toEqual(Array(3).fill('3Gi'));
  const unregistered = (await kafka.metadataLog()).filter(({ type }) => type === 'UNREGISTER_BROKER_RECORD');
  expect(unregistered.map(({ data }) => data.brokerId)).toEqual([3]);
  await producerGoesOn();
});

test('restart replaces each broker once, and the active controller last', async () => {
  const active = /LeaderId:\s+(\d)/.exec(await kafka.admin('metadata-quorum', 'describe --status'))?.[1];
  const { length: earlier } = await kafka.metadataLog();
  await kafka.succeed(command.trigger('restart'));

  const registered = (await kafka.metadataLog())
    .slice(earlier)
    .filter(({ type }) => type === 'REGISTER_BROKER_RECORD');
  const order = [
    ...new Map(registered.map(({ data }) => [data.incarnationId, String(data.brokerId)])).values(),
  ];
  expect(order.toSorted()).toEqual(['0', '1', '2']);
  expect(order.at(-1)).toBe(active);
  await producerGoesOn();
});

test('through all of that, every acknowledged record was kept and no partition went offline', async () => {
  await kafka.shell('touch /tmp/stop', '', 'producer');
  await eventually(async () => expect((await ns.get('Pod', 'producer')).status.phase).toBe('Succeeded'));
  const acknowledged = await producerEvents('producer_send_success');
  expect(await producerEvents('producer_send_error')).toEqual([]);
  expect(acknowledged.length).toBeGreaterThan(1000);

  const read =
    await kafka.shell(`kafka-console-consumer.sh --bootstrap-server events-bootstrap:9092 --topic orders \
    --from-beginning --max-messages ${acknowledged.length} --timeout-ms 120000`);
  expect(read.trim().split('\n').toSorted()).toEqual(
    acknowledged.map(({ value }) => String(value)).toSorted(),
  );

  const log = await kafka.metadataLog();
  const names = new Map(
    log.filter(({ type }) => type === 'TOPIC_RECORD').map(({ data }) => [data.topicId, data.name]),
  );
  const changes = log.filter(({ type }) => type === 'PARTITION_CHANGE_RECORD').map(({ data }) => data);
  const topicsOf = (found: typeof changes) => [...new Set(found.map(({ topicId }) => names.get(topicId)))];
  // That the topic with one replica shows up here proves that the others would.
  expect(topicsOf(changes.filter(({ leader }) => leader === -1))).toEqual(['lonely']);
  expect(topicsOf(changes.filter(({ isr }) => isr?.length < 2))).toEqual(['lonely']);
});

test('the upgrade is finalised only after an approval', async () => {
  const finalized = async () =>
    /metadata\.version .*FinalizedVersionLevel: (\S+)/.exec(await kafka.admin('features', 'describe'))?.[1];
  const run = ns.start(command.trigger('finalize-upgrade'));
  await run.waitFor(/from 4\.0-IV3 to 4\.3-IV0/, patience);
  expect(await finalized()).toBe('4.0-IV3');

  await kafka.succeed(command.plan('approve'));
  const { code, output } = await run.done;
  expect(code, output).toBe(0);
  expect(await finalized()).toBe('4.3-IV0');
  expect(await kafka.succeed(command.trigger('finalize-upgrade'))).toContain(
    'The metadata version is 4.3-IV0',
  );
});

test('topics grow and follow their settings, but are never cut down or deleted', async () => {
  const changed = { name: 'orders', partitions: 9, config: { 'cleanup.policy': 'compact,delete' } };
  await kafka.succeed(command.update({ TOPICS: [changed] }));
  const refusal = await kafka.fail(
    command.update({ TOPICS: [{ name: 'new' }, { ...changed, partitions: 2 }] }),
  );
  expect(refusal).toContain('Topic orders has 9 partitions');

  const topics = await kafka.admin('topics', '--describe');
  expect(topics).toMatch(/orders\t.*PartitionCount: 9\t.*cleanup.policy=compact,delete/);
  expect(topics).toContain('Topic: lonely');
  expect(topics).not.toMatch(/retention\.ms|Topic: new/);
});

test('a controller whose port is open is not ready without a quorum', async () => {
  await ns.patch('sts', 'events-broker', { spec: { replicas: 1 } });
  for (const pod of ['events-broker-1', 'events-broker-2'])
    await ns.remove('Pod', pod, { gracePeriodSeconds: 0 });
  await eventually(async () => {
    const { containerStatuses } = (await ns.get('Pod', 'events-broker-0')).status;
    expect(containerStatuses).toMatchObject([{ ready: false, restartCount: 0 }]);
  }, patience);
  expect((await kafka.attempt('bash /etc/kplan/kafka/ready.sh')).output).toContain('is not part of a quorum');
});
