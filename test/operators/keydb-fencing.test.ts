// Whose acknowledgements a Valkey primary counts, and whose votes an election counts.
import { beforeAll, expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { valkey } from '../cluster/images/valkey.ts';
import { eventually } from '../support/eventually.ts';
import type { TestNamespace } from '../support/namespace.ts';
import { startClient } from './keydb-client.ts';
import { CRASH, keydbInstance, keydbNamespace, onValkey, replicated } from './keydb-instance.ts';

type Keydb = ReturnType<typeof keydbInstance>;

beforeAll(() => ensureImage(valkey));

async function inServer(db: Keydb, ordinal: number, script: string) {
  const result = await db.shell(ordinal, `. /etc/kplan/common.sh; ${script}`, 'sh');
  expect(result.code, result.output).toBe(0);
  return result.stdout;
}

/** Makes a server deaf to records, as it is when it is cut off, and has it copy from a pod or from nobody. */
async function misdirect(db: Keydb, ordinal: number, source?: string) {
  const address = source ? `${source}.$PEER_DOMAIN 6379` : '127.0.0.1 0';
  // The agent's current round may still be under way.
  await inServer(
    db,
    ordinal,
    `kill -STOP $(cat /tmp/agent/pid); sleep 2; admin 127.0.0.1 REPLICAOF ${address}`,
  );
  return () => inServer(db, ordinal, 'kill -CONT $(cat /tmp/agent/pid)');
}

const untilReady = (ns: TestNamespace, pod: string) =>
  eventually(async () => expect((await ns.get('Pod', pod)).status.containerStatuses[0].ready).toBe(true));

const untilReply = (db: Keydb, ordinal: number, command: string, reply: string) =>
  eventually(async () => expect(await db.ask(ordinal, [command])).toEqual([expect.stringContaining(reply)]));

const readers = async (ns: TestNamespace) =>
  (await ns.list('Pod', 'kplan.dev/role=replica')).map(({ metadata }) => metadata.name);

test.concurrent('only the servers that an election would ask keep a primary writing', async (context) => {
  const ns = await keydbNamespace(context);
  const db = keydbInstance(ns, 'db', 'valkey');
  await db.install(replicated);
  const client = await startClient(ns, 'db');

  // This is what a growth looks like before it counts the new server. Then the counted ones stop copying, as voters do.
  await ns.kubectl(['scale', 'sts', 'db', '--replicas=4']);
  await untilReady(ns, 'db-3');
  const repairs = await Promise.all([misdirect(db, 1), misdirect(db, 2), misdirect(db, 3, 'db-0')]);
  await untilReply(db, 0, 'SET split 1', 'NOREPLICAS');
  await eventually(async () => expect(await ns.logs('db-3', 'server')).toContain('WRONGPASS'));
  expect(await db.ask(3, ['DBSIZE'])).toEqual(['0']);
  for (const repair of repairs) await repair();
  await Promise.all(['db-0', 'db-1', 'db-2'].map((pod) => untilReady(ns, pod)));
  await db.trigger('switchover', { TO: 'db-1' });
  expect(await readers(ns)).toEqual(['db-0', 'db-2']);

  await db.update({ REPLICAS: 5 });
  expect(await readers(ns)).toEqual(['db-0', 'db-2', 'db-3', 'db-4']);
  expect(await db.ask(1, ['SET grown 1', 'WAIT 4 0'])).toEqual(['OK', '4']);

  // Five servers fail over with three votes, and so with one replica that hears nothing.
  const hear = await misdirect(db, 0);
  await db.shell(1, `rm -r /data/db; ${CRASH}`, 'sh');
  expect(await db.trigger('failover')).toMatch(/db-[234] is the primary/);
  await hear();
  await client.afterNextWrite();
  await Promise.all([0, 1, 2, 3, 4].map((ordinal) => untilReady(ns, `db-${ordinal}`)));
  expect(await db.ask(1, ['GET grown'])).toEqual(['1']);
  const { elected } = (await ns.get('Instance', 'db')).status.state;
  await eventually(async () => {
    const vote = JSON.parse(await inServer(db, 0, 'sh /etc/kplan/replication.sh report 5'));
    expect(vote).toMatchObject({ POD: 'db-0', ELECTED: elected });
  });

  // A server that leaves is dropped by the primary, also if it never hears of the shrink and its pod lingers.
  if ((await db.primary()) !== 'db-2') await db.trigger('switchover', { TO: 'db-2' });
  await misdirect(db, 4, 'db-2');
  const replicas = () => inServer(db, 2, 'info 127.0.0.1 replication');
  await eventually(async () => expect(await replicas()).toContain('ip=db-4.'));
  const { term, process, elected: since } = (await ns.get('Instance', 'db')).status.state;
  await inServer(db, 2, `sh /etc/kplan/replication.sh announce '${term + 1} db-2 ${process} ${since} 3'`);
  await eventually(async () => expect(await ns.logs('db-4', 'server')).toContain('WRONGPASS'));
  expect(await replicas()).not.toMatch(/ip=db-[34]\./);

  await db.update({ REPLICAS: 3 });
  expect((await ns.get('Instance', 'db')).status.state).toMatchObject({ servers: 3, fewest: 3, most: 3 });
  expect(await db.ask(2, ['SET shrunk 1', 'WAIT 2 0'])).toEqual(['OK', '2']);
  expect(await ns.get('pvc', 'data-db-3')).toBeUndefined();
});

test.concurrent(
  'a set that grows takes writes throughout, and one scaled down by hand keeps its disks',
  async (context) => {
    const ns = await keydbNamespace(context);
    const db = keydbInstance(ns, 'db', 'valkey');
    await db.install({ ...replicated, REPLICAS: 2 });
    const client = await startClient(ns, 'db');
    // Five servers need two replicas, and at first there is one.
    await db.update({ REPLICAS: 5 });
    expect((await client.afterNextWrite()).failures).toEqual([]);

    await db.trigger('switchover', { TO: 'db-4' });
    await db.update({ REPLICAS: 3 });
    await db.trigger('switchover', { TO: 'db-2' });
    await client.expectNothingLost();

    const disks = async () => (await ns.list('pvc')).map(({ metadata }) => metadata.uid);
    const before = await disks();
    await ns.kubectl(['scale', 'sts', 'db', '--replicas=1']);
    await eventually(async () => expect(await ns.get('Pod', 'db-2')).toBeUndefined());
    await db.trigger('deploy');
    expect(await disks()).toEqual(before);
    await client.expectNothingLost();
  },
);

test.concurrent('a replica that has lost its data does not make a failover safe', async (context) => {
  const ns = await keydbNamespace(context);
  const db = keydbInstance(ns, 'db', 'valkey');
  await db.install({ ...replicated, APPEND_ONLY: false });
  expect(await db.ask(0, ['SET kept 1', 'WAIT 2 0'])).toEqual(['OK', '2']);

  for (const ordinal of [0, 1]) await db.shell(ordinal, `rm -r /data/db; ${CRASH}`, 'sh');
  await eventually(async () => expect(await db.ask(1, ['DBSIZE'])).toEqual(['0']));
  expect(await db.refusal('failover')).toContain('1 of 3 servers can take over, and it takes 2');
  expect(await db.trigger('failover', { ACCEPT_DATA_LOSS: true })).toContain('db-2 is the primary');
  for (const ordinal of [0, 1]) await untilReply(db, ordinal, 'GET kept', '1');

  // A restore that fails before its election leaves no primary. Then every server votes.
  const forget = JSON.stringify({ status: { state: { primary: null } } });
  await ns.kubectl(['patch', 'instance', 'db', '--subresource=status', '--type=merge', '-p', forget]);
  expect(await db.refusal('switchover')).toContain('No replica is ready to take over');
  expect(await db.trigger('failover')).toMatch(/db-\d is the primary/);
  await untilReply(db, Number((await db.primary()).at(-1)), 'INCR kept', '2');
});

test.concurrent(
  'the disks of an earlier set do not replace what a standalone server wrote since',
  async (context) => {
    const ns = await keydbNamespace(context);
    const db = keydbInstance(ns, 'db', 'valkey');
    for (const [index, values] of [{ ...replicated, REPLICAS: 2 }, onValkey].entries()) {
      await db.install(values);
      expect(await db.ask(0, [`SET installation ${index}`])).toEqual(['OK']);
      await db.run('uninstall');
    }
    expect(await ns.list('pvc')).toHaveLength(2);
    await db.install({ ...replicated, REPLICAS: 2 });
    for (const ordinal of [0, 1]) expect(await db.ask(ordinal, ['GET installation'])).toEqual(['1']);
  },
);
