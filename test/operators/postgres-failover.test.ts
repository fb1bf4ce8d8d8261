// What the postgres package does by itself under a controller. `npm run failover` has the faults that need several nodes.
import { expect, test } from 'vitest';
import { startController } from '../engine/controller/tenant.ts';
import { eventually } from '../support/eventually.ts';
import { postgresInstance, postgresNamespace, small } from './postgres-instance.ts';

const KILL_POSTGRES = 'kill -KILL $postmaster $(cat /proc/$postmaster/task/*/children)';

/** Prints the position of a copy of the WAL, before and after it gets the first page of the next timeline. */
const HALF_A_FORK = `psql -qc 'CREATE TABLE padding AS SELECT generate_series(1, 1000)'
  mkdir /tmp/copy && cp -r $PGDATA/pg_wal /tmp/copy && cd /tmp/copy/pg_wal
  position() { PGDATA=/tmp/copy bash /etc/kplan/ctl.sh position; }
  own=$(position) && echo $own
  printf -v next %08X $((16#\${own:0:8} + 1))
  printf '%d\\t%s/%s\\tpromoted\\n' $((16#\${own:0:8})) \${own:9:8} \${own:17} > $next.history
  segment=\${own:9:8}000000\${own:17:2}
  head -c 16384 \${own:0:8}$segment > $next$segment && truncate -s 16M $next$segment
  position`;

test('postgres fails over only where that is safe, servers rejoin, and a full disk grows', async (context) => {
  const ns = await postgresNamespace(context);
  const db = await postgresInstance(ns, 'db');
  await startController(ns);
  await db.install({
    ...small,
    STORAGE_CLASS: 'sized',
    MAX_DISK_SIZE: '384Mi',
    SERVER_CONFIG: { max_connections: 10 },
    // This outlasts the reconnection after a stall of the machine.
    FAILOVER_DELAY: '6s',
  });
  await db.startWriter();

  /** Breaks the primary, waits until it is back as a standby, and returns its log. */
  async function afterFault(script: string) {
    const old = await db.primary();
    await db.shell(old, `postmaster=$(head -1 $PGDATA/postmaster.pid)\n${script}`);
    await eventually(async () => expect(await db.primary()).not.toBe(old));
    await db.expectNothingLost();
    await db.whenStreaming(2);
    return ns.logs(old, 'postgres');
  }

  // A standby that has only begun to fetch a new timeline must not outvote one that has more.
  const [whole, withFork] = (await db.shell(await db.primary(), HALF_A_FORK)).split('\n');
  expect(withFork).toBe(whole);

  // A primary with no free connection is still ready.
  const crowded = `for n in {1..12}; do psql -c 'SELECT pg_sleep(5)' &> /dev/null & done
    until psql -c SELECT 2>&1 | grep -q 'too many clients'; do jobs -r | grep -q .; done
    bash /etc/kplan/ctl.sh ready; wait`;
  await db.shell(await db.primary(), crowded);

  // The primary hangs, with a row that no standby has.
  await db.sql('CREATE TABLE unsent (n int)');
  const hung = await afterFault(`psql -v ON_ERROR_STOP=1 <<SQL
    \\! kill -STOP $postmaster $(psql -XAtc "SELECT string_agg(pid::text, ' ') FROM pg_stat_replication")
    SET synchronous_commit = local;
    INSERT INTO unsent VALUES (1);
SQL`);
  expect(hung).toMatch(/supervisor: rewinding/);
  expect(hung.slice(hung.indexOf('supervisor: rewinding'))).not.toMatch(/supervisor: cloning/);
  await db.expectOnAll('SELECT count(*) FROM unsent', '0');

  const stale = await afterFault(`pg_basebackup -D /tmp/snapshot --checkpoint fast
    rm /tmp/snapshot/backup_label
    psql -c 'CREATE TABLE after_snapshot AS SELECT 1 AS n'
    kill -STOP $postmaster $(cat /proc/$postmaster/task/*/children)
    rm -r $PGDATA && mv /tmp/snapshot $PGDATA
    ${KILL_POSTGRES}`);
  expect(stale).toMatch(/supervisor: the volume is stale/);
  await db.expectOnAll('SELECT n FROM after_snapshot', '1');

  const empty = await afterFault(`kill -STOP $postmaster $(cat /proc/$postmaster/task/*/children)
    rm -r $PGDATA /var/lib/postgresql/records/*
    ${KILL_POSTGRES}`);
  expect(empty).toMatch(/supervisor: this server is the primary, but its volume has no data/);

  // With one standby away, the other may lack commits.
  if ((await db.primary()) === 'db-2') await db.trigger('switchover');
  await ns.patch('StatefulSet', 'db', { spec: { replicas: 2 } });
  await eventually(async () => expect(await ns.get('Pod', 'db-2')).toBeUndefined());
  const before = await db.state();
  const refused = await db.attempt('plan', 'trigger', '--name', 'failover');
  expect(refused.output).toMatch(/Failing over could lose commits: \d of 2 standbys answered/);
  expect(await db.state()).toEqual(before);

  // Meanwhile the primary gives up the WAL that it kept for that standby.
  await eventually(async () => {
    await db.sql("SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal(); CHECKPOINT");
    expect(await db.sql("SELECT wal_status FROM pg_replication_slots WHERE slot_name = 'kplan_2'")).toBe(
      'lost',
    );
  });
  await ns.patch('StatefulSet', 'db', { spec: { replicas: 3 } });
  await db.whenStreaming(2);
  expect(await ns.logs('db-2', 'postgres')).toMatch(/cloning .* no longer has the WAL/);

  const fill = 'fallocate -l $(($(df -B1 --output=avail $PGDATA | tail -1) - 40000000)) $PGDATA/../filler';
  await db.shell(await db.primary(), fill);
  await eventually(async () => expect((await db.state()).disk).toBe('384Mi'));
  for (const pod of ['db-0', 'db-1', 'db-2'])
    expect(await db.shell(pod, 'df -BM --output=size $PGDATA')).toContain('384M');
  expect((await db.attempt('plan', 'trigger', '--name', 'grow-disks')).output).toContain(
    'reached MAX_DISK_SIZE',
  );

  // A later rollout keeps the larger disks, and the primary.
  await db.trigger('deploy');
  const { volumeClaimTemplates } = (await ns.get('StatefulSet', 'db')).spec;
  expect(volumeClaimTemplates[0].spec.resources.requests.storage).toBe('384Mi');
  await db.expectNothingLost();
});
