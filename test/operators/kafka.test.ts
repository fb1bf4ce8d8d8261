// One cluster of three combined servers goes through its whole life. Each test begins where the last one ended.
import { appendFile, cp } from 'node:fs/promises';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { curl } from '../cluster/images/curl.ts';
import { kafka as image, olderKafka } from '../cluster/images/kafka.ts';
import { eventually } from '../support/eventually.ts';
import { createNamespace, restricted, type TestNamespace } from '../support/namespace.ts';
import { writePackage } from '../support/package-folder.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { released, whatServersGet } from './instance-commands.ts';
import {
  command,
  type Kafka,
  kafkaIn,
  letBrokersReadNodes,
  patience,
  type Producer,
  small,
  startProducer,
} from './kafka-cluster.ts';

const orders = { name: 'orders', partitions: 8, config: { 'retention.ms': 604_800_000_000 } };
// Its only replica cannot stay up through a roll, which must end all the same.
const lonely = { name: 'lonely', partitions: 1, replicationFactor: 1 };

let ns: TestNamespace;
let kafka: Kafka;
let producer: Producer;

beforeAll(async () => {
  await ensureImage(olderKafka);
  await ensureImage(image);
  await ensureImage(curl);
  ns = await createNamespace({ labels: restricted });
  kafka = kafkaIn(ns);
});
beforeEach(requireRealPods);
afterAll(async () => {
  for (const kind of ['ClusterRole', 'ClusterRoleBinding']) await ns.remove(kind, `${ns.name}-nodes`);
  await ns.close();
});

/** So that the shrink has to move a partition's only replica, wherever Kafka and the rebalance have put it. */
async function putLonelyOn(broker: number) {
  const moves = { version: 1, partitions: [{ topic: 'lonely', partition: 0, replicas: [broker] }] };
  await kafka.shell('cat >/tmp/moves.json', JSON.stringify(moves));
  await kafka.admin('reassign-partitions', '--execute --reassignment-json-file /tmp/moves.json');
  await eventually(async () =>
    expect(await kafka.partitions()).toContainEqual(
      expect.objectContaining({ topic: 'lonely', replicas: [broker] }),
    ),
  );
}

const activeController = async () =>
  Number(/LeaderId:\s+(\d)/.exec(await kafka.admin('metadata-quorum', 'describe --status'))?.[1]);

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

  producer = await startProducer(ns, image.name, 'orders');
});

test('a rack that cannot be read, or a setting that Kafka refuses, reaches no server', async () => {
  const given = await whatServersGet(ns, 'events-broker', 'events-config');
  const values = { RACK_LABEL: 'kubernetes.io/hostname', SERVER_CONFIG: { 'num.io.threads': 'many' } };
  expect(await kafka.fail(command.upgrade(values))).toContain(`--serviceaccount=${ns.name}:events-racks`);

  await letBrokersReadNodes(ns);
  const output = await kafka.fail(command.plan('resume'));
  expect(output).toContain('Invalid value many for configuration num.io.threads');
  expect(await whatServersGet(ns, 'events-broker', 'events-config')).toEqual(given);
});

test('the upgrade adds a broker, grows the disks, and restarts each server once, the active controller last', async () => {
  const active = await activeController();
  const output = await kafka.succeed(
    command.update({
      BROKERS: 4,
      DISK_SIZE: '2Gi',
      IMAGE: image.name,
      SERVER_CONFIG: small.SERVER_CONFIG,
      MOVE_BYTES_PER_SECOND: '1Ki',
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

  const starts = (await kafka.starts()).slice(3);
  expect(starts.map(({ brokerId }) => String(brokerId)).toSorted()).toEqual(['0', '1', '2', '3']);
  expect(starts.at(-1).brokerId).toBe(active);
  const node = await ns.get('Node', servers[0].spec.nodeName);
  expect(starts.map(({ rack }) => rack)).toEqual(
    Array(4).fill(node.metadata.labels['kubernetes.io/hostname']),
  );
  expect(await kafka.admin('topics', '--list')).not.toContain('kplan-validation');
  await producer.goesOn();
});

test('an update of the throttle reaches a running rebalance, which gives the new broker its share', async () => {
  const before = await kafka.uids();
  await kafka.addBallast('0:1:2,0:1:2');
  const rebalance = ns.start(command.trigger('rebalance'));
  await rebalance.waitFor(/still moving/, patience);

  await kafka.succeed(command.update({ MOVE_BYTES_PER_SECOND: '2Ki' }));
  expect(await kafka.rates(3)).toEqual([1024, 2048]);
  expect(await kafka.admin('reassign-partitions', '--list')).toContain('ballast');
  await kafka.succeed([...command.update({}), '--reset', 'MOVE_BYTES_PER_SECOND']);
  const { code, output } = await rebalance.done;
  expect(code, output).toBe(0);
  expect(await kafka.rates(3)).toEqual([1024, 2048, 2 ** 50, 'lifted']);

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

  const output = await kafka.fail(
    command.update({ BROKERS: 3, DISK_SIZE: '3Gi', MOVE_BYTES_PER_SECOND: '1Ki' }),
  );
  expect(output).toContain('Cannot go down to 3 brokers: the replication factor of wide is higher');
  expect(await state()).toEqual(before);
});

test("a shrink takes a new throttle, and if killed is finished by the next run, where a Job's new script restarts nothing", async (context) => {
  await kafka.admin('topics', '--delete --topic wide');
  await putLonelyOn(3);
  const { 'events-broker-3': leaving, ...staying } = await kafka.uids();
  expect(leaving).toBeDefined();

  const slow = ns.start(command.plan('resume'));
  await slow.waitFor(/still moving/, patience);
  const first = ns.start(command.update({ MOVE_BYTES_PER_SECOND: '20Mi' }));
  await eventually(
    async () => expect((await ns.get('sts', 'events-broker')).spec.replicas).toBe(3),
    patience,
  );
  first.kill('SIGKILL');
  await Promise.all([slow.done, first.done]);
  expect((await kafka.rates(3)).slice(4)).toEqual([1024, 20 * 2 ** 20, 'lifted']);
  expect((await kafka.partitions()).flatMap(({ replicas }) => replicas)).not.toContain(3);

  // A new run, which knows only what it can see: three replicas, and four claims.
  const operators = await writePackage(context, {});
  await cp(`${import.meta.dirname}/../../operators`, operators, { recursive: true });
  await appendFile(`${operators}/kafka/files/jobs/validation.sh`, 'echo The new script ran\n');
  await kafka.succeed(command.upgrade({}, `${operators}/kafka`));
  expect(JSON.stringify(await ns.list('PlanRun'))).toContain('The new script ran');
  expect(await kafka.uids()).toEqual(staying);
  expect(Object.values(await kafka.disks())).toEqual(Array(3).fill('3Gi'));
  const unregistered = (await kafka.metadataLog()).filter(({ type }) => type === 'UNREGISTER_BROKER_RECORD');
  expect(unregistered.map(({ data }) => data.brokerId)).toEqual([3]);
  await producer.goesOn();
});

test('restart replaces each broker once, and the active controller last', async () => {
  const active = await activeController();
  const { length: earlier } = await kafka.starts();
  await kafka.succeed(command.trigger('restart'));

  const order = (await kafka.starts()).slice(earlier).map(({ brokerId }) => brokerId);
  expect(order.map(String).toSorted()).toEqual(['0', '1', '2']);
  expect(order.at(-1)).toBe(active);
  await producer.goesOn();
});

test('through all of that, every acknowledged record was kept and no partition went offline', async () => {
  const acknowledged = await producer.stop();
  expect(acknowledged.length).toBeGreaterThan(1000);

  const read =
    await kafka.shell(`kafka-console-consumer.sh --bootstrap-server events-bootstrap:9092 --topic orders \
    --from-beginning --max-messages ${acknowledged.length} --timeout-ms 120000`);
  expect(read.trim().split('\n').toSorted()).toEqual(acknowledged.toSorted());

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

test('the upgrade is finalised only after the roll and an approval', async () => {
  const mark = (value: string | null) =>
    ns.patch('sts', 'events-broker', {
      spec: { template: { metadata: { annotations: { outdated: value } } } },
    });
  await mark('yes');
  expect(await kafka.fail(command.trigger('finalize-upgrade'))).toContain('have not been rolled yet');
  await mark(null);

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
