// Users, databases and metrics, on a primary and a standby with no bucket.
import { expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { postgresExporter } from '../cluster/images/postgres-exporter.ts';
import { eventually } from '../support/eventually.ts';
import { alertRulesOf, metricsReadBy } from './alert-rules.ts';
import { assign } from './instance-commands.ts';
import { withClients } from './postgres-clients.ts';
import { postgresNamespace, small } from './postgres-instance.ts';

const odd = `Ré "x'; drop role app; -- :a \\b`;
const oddDatabase = `host=no "db" \\c $(x)`;
const oddPassword = `it's "a" \\ $(pass) :word %s@/#?`;

test('users and databases follow the parameters, and the exporter serves what the alerts read', async (context) => {
  const ns = await postgresNamespace(context);
  await ensureImage(postgresExporter);
  const db = withClients(ns, 'db');
  expect(await db.install({ ...small, REPLICAS: 2, METRICS: true })).toContain('There are no backups');
  expect((await db.attempt('plan', 'trigger', '--name', 'backup')).output).toContain('There is no bucket');
  await db.query('create table kept as select 1 as n');
  const app = await db.login('app');

  await db.update({
    USERS: { app: {}, read_only: { memberOf: ['pg_read_all_data'], connectionLimit: 5 }, [odd]: {} },
    DATABASES: { app: { owner: 'app' }, [oddDatabase]: { owner: odd, extensions: ['citext', 'uuid-ossp'] } },
    [`PASSWORDS.${odd}`]: oddPassword,
  });
  expect(await db.login('app')).toEqual(app);
  expect(await db.login(odd)).toMatchObject({ password: oddPassword, database: oddDatabase });
  expect(await db.query('select current_user, current_database()', odd)).toBe(`${odd}|${oddDatabase}`);
  await db.query(`create table notes as select 'A'::citext as note`, odd);
  expect(await db.query('select n from kept', 'read_only')).toBe('1');
  const [reader, removed] = [await db.login('read_only'), await db.login(odd)];
  expect((await db.connect(reader.uri, 'insert into kept values (2)')).output).toContain('permission denied');

  // A removed user loses its sessions too. Its data stays, and so does a grant that was made by hand.
  await db.query('grant pg_monitor to read_only', 'postgres');
  const hosts = [removed.uri!, removed.uri!.replace('-rw.', '-ro.')];
  const sessions = hosts.map((uri) => db.connect(uri, 'select pg_sleep(3600)'));
  const sleeping = `select count(*) from pg_stat_activity where wait_event = 'PgSleep'`;
  for (const uri of hosts)
    await eventually(async () => expect((await db.connect(uri, sleeping)).stdout).toBe('1\n'));
  const fewer = { USERS: { app: {}, read_only: {} }, DATABASES: { app: { owner: 'app' } } };
  await db.run('update', ...assign(fewer), '--regenerate', 'PASSWORDS.app');
  for (const session of sessions) expect((await session).output).toContain('terminating connection');
  expect((await db.connect(removed.uri, 'select')).output).toContain('password authentication failed');
  await expect(db.login(odd)).rejects.toThrow('there is no Secret');
  expect((await db.connect(app.uri, 'select')).output).toContain('password authentication failed');
  expect(await db.query('select n from kept')).toBe('1');
  expect((await db.connect(reader.uri, 'select n from kept')).output).toContain('permission denied');
  expect(await db.query(`select pg_has_role('pg_monitor', 'member')`, 'read_only')).toBe('t');
  const notes = await db.inPrimary(['env', `PGDATABASE=${oddDatabase}`, 'psql', '-Atc', 'table notes']);
  expect(notes.stdout).toBe('A\n');
  expect(await ns.logs(await db.primary(), 'postgres')).not.toContain('pass)');

  const request = String.raw`exec 3<>/dev/tcp/127.0.0.1/9187; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3`;
  const { stdout: scrape } = await db.inPrimary(['bash', '-c', request]);
  expect(scrape).toMatch(/^pg_server_primary\S* 1$/m);
  for (const metric of metricsReadBy(await alertRulesOf('postgres')))
    expect(scrape).toMatch(new RegExp(`^${metric}\\b`, 'm'));
});
