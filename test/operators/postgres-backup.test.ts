// One life of some data: archived through a broken store and a failover, lost with its namespace, and restored.
import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import type { TestNamespace } from '../support/namespace.ts';
import { type S3, startS3 } from '../support/s3.ts';
import { assign, isReady } from './instance-commands.ts';
import { withClients } from './postgres-clients.ts';
import { postgresNamespace, small } from './postgres-instance.ts';

type Database = ReturnType<typeof withClients>;

const insert = (db: Database, row: number) => db.query(`insert into rows values (${row})`);
const rows = (db: Database) => db.query(`select string_agg(n::text, ',' order by n) from rows`);
const now = (db: Database) => db.query('select now()');
const stateOf = async (ns: TestNamespace) => (await ns.get('Instance', 'db')).status.state;
const claims = async (ns: TestNamespace) => (await ns.list('pvc')).map(({ metadata }) => metadata.name);
const segments = async (s3: S3, archive: string) =>
  (await s3.list(`kplan/${archive}/wal`)).filter((path) => !path.includes('.history'));

async function refusal(db: Database, plan: string, args = {}) {
  const result = await db.attempt('plan', 'trigger', '--name', plan, ...assign(args));
  expect(result.code, result.output).toBe(1);
  return result.output;
}

/** Restores over live data, and checks that the servers keep serving that until someone approves. */
async function approvedRestore(ns: TestNamespace, db: Database, args: object) {
  const before = await rows(db);
  const command = ns.start(['plan', 'trigger', '--name', 'restore', '--instance', 'db', ...assign(args)]);
  await command.waitFor(/replace all its databases/, { timeout: 300_000 });
  expect(await rows(db)).toBe(before);
  await db.run('plan', 'approve');
  return command.done;
}

test('data outlives a broken store, its primary and its namespace', async (context) => {
  const first = await postgresNamespace(context);
  const s3 = await startS3(context);
  const source = withClients(first, 'db');
  await s3.giveCredentials(first);
  // The test decides when these happen.
  const byHand = { FAILOVER: 'never', BACKUP_CRON: '', VERIFY_BACKUP_CRON: '' };
  await source.install({ ...small, ...s3.parameters, ...byHand });
  const { archive } = await stateOf(first);
  expect(await s3.list(`kplan/${archive}/base`)).toHaveLength(2);
  await source.query('create table rows (n int primary key); insert into rows values (1)');

  // A standby's copy of a segment may have older bytes after its last record. That is still the same segment.
  const segment = (await segments(s3, archive)).at(-1)!.split('/')[0];
  const pushCopy = `cd $PGDATA && cp pg_wal/$0 /tmp
    echo older bytes | dd of=/tmp/$0 bs=1M seek=15 conv=notrunc status=none
    bash /etc/backup/push.sh /tmp/$0`;
  const pushed = await source.inPrimary(['bash', '-ec', pushCopy, segment!]);
  expect(pushed.code, pushed.output).toBe(0);

  // A failing archive makes the Instance say so.
  await first.kubectl(['create', 'serviceaccount', 'kplan']);
  await first.kubectl([
    'create',
    'rolebinding',
    'kplan',
    '--clusterrole=edit',
    `--serviceaccount=${first.name}:kplan`,
  ]);
  const controller = first.start([
    'controller',
    '--watch-namespace',
    first.name,
    '--address=127.0.0.1',
    '--port=0',
  ]);
  await controller.waitFor(/"leading"/);
  await s3.allowWrites(false);
  await insert(source, 2);
  await source.query('select pg_switch_wal()', 'postgres');
  await eventually(
    async () => {
      const { conditions } = (await first.get('Instance', 'db')).status;
      expect(conditions.find(({ type }) => type === 'Ready')).toMatchObject({
        reason: 'CheckFailed',
        message: expect.stringMatching(/WAL is not being archived: .*AccessDenied/),
      });
    },
    { timeout: 300_000 },
  );

  // The primary goes with its disk, so only the standbys can archive row 2.
  const lost = await source.primary();
  await first.remove('pvc', `data-${lost}`);
  await first.remove('Pod', lost);
  // A failover is refused while a standby is slow to answer.
  await eventually(
    async () => {
      const { output } = await source.attempt('plan', 'trigger', '--name', 'failover');
      expect(await source.primary(), output).not.toBe(lost);
    },
    { timeout: 300_000 },
  );
  await eventually(() => source.query('insert into rows values (3) on conflict do nothing'), {
    timeout: 300_000,
  });
  const wanted = await now(source);
  await s3.allowWrites(true);
  await source.query('select pg_switch_wal()', 'postgres');
  await eventually(async () => expect(await isReady(first, 'db')).toBe(true), { timeout: 300_000 });

  await insert(source, 4);
  expect(await source.trigger('verify-backup')).toContain('found no damage. Tables: 1');
  await eventually(async () => expect(await claims(first)).toEqual(['data-db-0', 'data-db-1', 'data-db-2']));

  // Only the bucket and its credentials are left.
  const oldLogin = await source.login('app');
  await first.kubectl(['delete', 'namespace', first.name, '--wait=false']);
  await eventually(async () => expect([...(await first.list('Pod')), ...(await claims(first))]).toEqual([]), {
    timeout: 300_000,
  });
  controller.kill();
  const sourceFiles = await s3.list(`kplan/${archive}`);

  const second = await postgresNamespace(context);
  const db = withClients(second, 'db');
  await s3.giveCredentials(second);
  await db.install({ ...small, ...s3.parameters, REPLICAS: 2, BACKUPS_KEPT: 2 });
  expect(await db.run('schedule', 'list')).toMatch(/verify-backup.*0 4 \* \* 0/);
  expect(await db.trigger('list-backups')).toContain(`FROM=${archive}  backups: 1`);
  expect(await refusal(db, 'restore')).toContain('FROM must say which archive');
  const label = (owner: string) =>
    second.patch('pvc', 'data-db-1', { metadata: { labels: { 'app.kubernetes.io/instance': owner } } });
  await label('another');
  expect(await refusal(db, 'restore')).toContain('must empty data-db-1, which this Instance did not make');
  await label('db');
  await db.trigger('restore', { FROM: `${first.name}/db`, TIME: wanted });
  expect(await rows(db)).toBe('1,2,3');
  const login = await db.login('app');
  const withOldPassword = await db.connect(login.uri!.replace(login.password!, oldLogin.password!), 'select');
  expect(withOldPassword.output).toContain('password authentication failed');
  expect((await db.connect(login.uri!.replace('-rw.', '-ro.'), 'select count(*) from rows')).stdout).toBe(
    '3\n',
  );

  // The restored data has an archive of its own, which keeps two backups and the WAL since the older.
  const own = (await stateOf(second)).archive;
  expect(own).toMatch(`${second.name}/db/`);
  const [firstSegment] = await segments(s3, own);
  expect(firstSegment!.slice(0, 8) > (await segments(s3, archive)).at(-1)!.slice(0, 8)).toBe(true);
  const dropped = await now(db);
  await db.trigger('backup');
  await insert(db, 5);
  const oldestKept = await now(db);
  await insert(db, 6);
  await db.trigger('backup');
  expect(await s3.list(`kplan/${own}/base`)).toHaveLength(4);
  expect(await segments(s3, own)).not.toContain(firstSegment);
  expect(await refusal(db, 'restore', { TIME: dropped })).toContain(`the archive ${own} begins at`);

  // A gap in the WAL is not taken for its end, and the old data serves again.
  const gap = `kplan/${archive}/wal/${(await segments(s3, archive)).at(-2)}`;
  await s3.move(gap, 'aside');
  const failed = await approvedRestore(second, db, { FROM: archive });
  expect(failed.code, failed.output).toBe(1);
  expect(failed.output).toContain('the archive lacks the WAL after');
  expect(await eventually(() => rows(db))).toBe('1,2,3,5,6');
  await s3.move('aside', gap);

  const restored = await approvedRestore(second, db, { TIME: oldestKept });
  expect(restored.code, restored.output).toBe(0);
  expect(await rows(db)).toBe('1,2,3,5');
  expect((await stateOf(second)).archive).not.toBe(own);
  expect(await s3.list(`kplan/${archive}`)).toEqual(sourceFiles);

  // No backup counts in a store to which the servers do not archive.
  const half = await db.attempt('update', ...assign({ S3_PREFIX: 'half', SERVER_CONFIG: { work_mem: 'x' } }));
  expect(half.code, half.output).toBe(1);
  expect(await refusal(db, 'backup')).toMatch(/the servers do not archive to \S+\/half/);

  // A refused login is not taken for an empty bucket, and no server gets a store that does not work.
  const { spec } = await second.get('sts', 'db');
  await s3.giveCredentials(second, { AWS_SECRET_ACCESS_KEY: 'wrong' });
  const update = await db.attempt('update', ...assign({ S3_PREFIX: 'other', SERVER_CONFIG: {} }));
  expect(update.code, update.output).toBe(1);
  expect(update.output).toContain('Invalid signature');
  expect((await second.get('sts', 'db')).spec).toEqual(spec);
});
