// The awk programs that decide when a server may stop and where replicas go, in states that are hard to stage.
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';

function awk(programs: string[], input: string, variables = {}) {
  const files = programs.map(
    (name) =>
      new URL(
        `../../operators/kafka/files/${name.includes('/') ? '' : 'server/'}${name}.awk`,
        import.meta.url,
      ).pathname,
  );
  const assignments = Object.entries(variables).flatMap(([name, value]) => [
    '-v',
    `${name}=${String(value)}`,
  ]);
  const { status, stdout } = spawnSync('awk', [...assignments, ...files.flatMap((file) => ['-f', file])], {
    input,
    encoding: 'utf8',
  });
  return { status, text: stdout.trim() };
}

const described = (minInSync: number, partition: string, count = 1) =>
  `Topic: t\tTopicId: x\tPartitionCount: ${count}\tReplicationFactor: 3\tConfigs: min.insync.replicas=${minInSync}\n` +
  `\tTopic: t\tPartition: 0\tLeader: 1\t${partition.replaceAll('; ', '\t')}\tElr: \tLastKnownElr: \n`;

function ask(program: string, minInSync: number, partition: string) {
  const table = awk(['partitions'], described(minInSync, partition));
  expect(table.status).toBe(0);
  return awk(['columns', program], table.text, { broker: 1 }).text;
}

test.for([
  [2, 'Replicas: 0,1,2; Isr: 0,1,2', false],
  [2, 'Replicas: 0,1,2; Isr: 1,2', true],
  [2, 'Replicas: 0,1,2; Isr: 0,2', false],
  [2, 'Replicas: 10,11,21; Isr: 11,21', false],
  [1, 'Replicas: 0,1,2; Isr: 1', true],
  [3, 'Replicas: 0,1,2; Isr: 0,1,2', false],
  [3, 'Replicas: 0,1,2; Isr: 0,1', true],
  [2, 'Replicas: 1; Isr: 1', false],
  [2, 'Replicas: 0,1,3,2; Isr: 1,2; Adding Replicas: 3; Removing Replicas: 2', true],
] as const)('with %i needed in sync and %s, holding broker 1 is %s', ([minInSync, partition, held]) => {
  expect(ask('needed', minInSync, partition).includes('partition t-0 needs')).toBe(held);
});

test('a broker is behind on its own replicas, but not on one that is being moved to it', () => {
  expect(ask('behind', 2, 'Replicas: 0,1,2; Isr: 0,2')).toBe('broker 1 is not yet in sync for partition t-0');
  expect(ask('behind', 2, 'Replicas: 0,1,2; Isr: 0,2; Adding Replicas: 1; Removing Replicas: ')).toBe('');
});

test('a throttle is stale only once no partition is moving', () => {
  const [plain, throttled, moving] = ['t 0 1 1 - - 1 1 0', 't 1 1 1 - - 1 1 1', 'u 0 1 2 2 1 1 1 0'];
  const answers = [[plain], [plain, throttled], [throttled, moving]].map(
    (rows) => awk(['columns', 'stale-throttle'], rows.join('\n')).text,
  );
  expect(answers).toEqual(['', 'yes', '']);
});

test('an answer that is cut short or has another form is not read as having no partitions', () => {
  expect(awk(['partitions'], described(2, 'Replicas: 1; Isr: 1', 2)).status).toBe(1);
  expect(awk(['partitions'], 'Topic t has 3 partitions\n').status).toBe(1);
  expect(awk(['partitions'], '')).toEqual({ status: 0, text: '' });
});

test.for([
  ['before', [0, 0, 0], ''],
  ['before', [0, 0, 9000], 'without controller 1, only 1 of 3 would be caught up'],
  ['before', [0, 9000, 0], ''],
  ['before', [0, 0, 0, 0, 9000], ''],
  ['before', [0, 0, 0, 9000, 9000], 'without controller 1, only 2 of 5 would be caught up'],
  ['after', [0, 9000, 0], 'controller 1 has not caught up with the quorum'],
  ['after', [0, 400, 9000], ''],
  ['after', [], 'the controllers have no leader'],
] as const)('%s controller 1 restarts, with voters behind by %j ms: "%s"', ([moment, lags, problem]) => {
  const rows = lags.map(
    (lag, id) => `${id}\t${1_798_170_328_577 - lag}\t${id === 0 ? 'Leader' : 'Follower'}  \t`,
  );
  const table = ['NodeId\tLastCaughtUpTimestamp\tStatus', ...rows, '7\t1798170328577\tObserver'].join('\n');
  expect(awk(['quorum'], table, { node: 1, moment }).text).toBe(problem);
});

interface Partition {
  topic: string;
  replicas: number[];
}

function place(partitions: Partition[], brokers: number, even: number, racks: string[] = []): Partition[] {
  const table = partitions.map(({ topic, replicas }, n) => `${topic} ${n} 0 ${replicas.join()} - - 0 1 0\n`);
  const { status, text } = awk(['columns', 'place'], table.join(''), {
    brokers,
    even,
    racks: racks.map((rack, id) => `${id}=${rack}`).join(),
  });
  expect(status).toBe(0);
  const placed = [...partitions];
  for (const [, topic, n, replicas] of text.matchAll(/^(\S+) (\d+) (\S+)$/gm)) {
    placed[Number(n)] = { topic, replicas: replicas.split(',').map(Number) };
  }
  return placed;
}

const everyBroker = Array.from({ length: 12 }, (_, id) => id);
const clusters = fc.integer({ min: 1, max: 12 }).chain((brokers) => {
  const replicas = fc.shuffledSubarray(everyBroker, { minLength: 1, maxLength: Math.min(brokers, 4) });
  const partitions = fc.array(fc.record({ topic: fc.constantFrom('a', 'b', 'c'), replicas }), {
    maxLength: 60,
    size: 'max',
  });
  const racks = fc.array(fc.constantFrom('1', '01', 'eu-west.c'), { minLength: 12, maxLength: 12 });
  return fc.record({ brokers: fc.constant(brokers), partitions, racks, even: fc.constantFrom(0, 1) });
});

test('placement keeps each replication factor, uses only brokers that stay, and settles at once', () => {
  const property = fc.property(clusters, fc.boolean(), ({ brokers, partitions, even, racks }, hasRacks) => {
    const placed = place(partitions, brokers, even, hasRacks ? racks : []);
    for (const [n, { replicas }] of placed.entries()) {
      const before = partitions[n].replicas;
      expect(new Set(replicas).size).toBe(before.length);
      expect(Math.max(...replicas)).toBeLessThan(brokers);
      // Draining moves nothing that may stay.
      expect(before.filter((id, i) => !even && id < brokers && replicas[i] !== id)).toEqual([]);
    }
    expect(place(placed, brokers, even, hasRacks ? racks : [])).toEqual(placed);
  });
  fc.assert(property, { seed: 5, numRuns: 150 });
});

test('rebalancing leaves no broker with two more replicas of a topic than another', () => {
  const property = fc.property(clusters, ({ brokers, partitions }) => {
    const placed = place(partitions, brokers, 1);
    for (const name of ['a', 'b', 'c']) {
      const held = placed.filter(({ topic }) => topic === name).flatMap(({ replicas }) => replicas);
      const counts = everyBroker.slice(0, brokers).map((id) => held.filter((holder) => holder === id).length);
      expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});

test('a replica that moves goes to a rack that its partition lacks, and rebalancing uses all racks', () => {
  const property = fc.property(clusters, ({ brokers, partitions, even, racks }) => {
    const racksOf = (ids: number[]) => new Set(ids.map((id) => racks[id])).size;
    const available = racksOf(everyBroker.slice(0, brokers));
    for (const [n, { replicas }] of place(partitions, brokers, even, racks).entries()) {
      const staying = even ? [] : partitions[n].replicas.filter((id) => id < brokers);
      expect(racksOf(replicas)).toBe(
        Math.min(available, racksOf(staying) + replicas.length - staying.length),
      );
    }
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});

const listed = (resource: string, ...entries: string[]) =>
  `Current ACLs for resource \`ResourcePattern(${resource})\`:\n${entries.map((entry) => `\t(${entry})\n`).join('')}\n`;

test('an ACL that Kafka lists is the same row as the grant that made it', () => {
  const entry = (operation: string) =>
    `principal=User:CN=a b,O=c, host=*, operation=${operation}, permissionType=ALLOW`;
  const list =
    listed('resourceType=TOPIC, name=shop., patternType=PREFIXED', entry('DESCRIBE_CONFIGS'), entry('READ')) +
    listed('resourceType=TRANSACTIONAL_ID, name=*, patternType=LITERAL', entry('ALL'));
  const grants = 'topics shop.* Read,DescribeConfigs CN=a b,O=c\ntransactionalIds * All CN=a b,O=c\n';
  expect(awk(['jobs/acls-listed'], list).text.split('\n')).toHaveLength(3);
  expect(awk(['jobs/acls-listed'], list)).toEqual(awk(['jobs/acls-wanted'], grants));
  expect(awk(['jobs/acls-listed'], list.replace('host=', 'from=')).status).toBe(1);
});

test('ACLs share a call only where that grants nothing more', () => {
  const grants = ['topics a Read ann', 'topics b Read ann', 'topics c Read,Write ann', 'topics a Read bob'];
  const { text } = awk(['jobs/acls-calls'], awk(['jobs/acls-wanted'], grants.join('\n')).text);
  const calls = text.split('\n').map((call) =>
    call
      .match(/(?<=User:|operation=|topic=)\w+/g)
      ?.toSorted()
      .join(),
  );
  expect(new Set(calls)).toEqual(new Set(['READ,a,ann,b', 'READ,WRITE,ann,c', 'READ,a,bob']));
});
