// The life of a postgres Instance with no controller, under a UID that the image does not know.
import { expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { postgres, postgresRelease } from '../cluster/images/postgres.ts';
import { filesLayer } from '../cluster/layers.ts';
import { assign, whatServersGet } from './instance-commands.ts';
import { postgresInstance, postgresNamespace, small } from './postgres-instance.ts';

/** It is refused on its version alone, so it needs no other server. */
const otherMajor = {
  ...postgres,
  name: 'docker.io/library/postgres:17.6',
  layers: [
    ...postgres.layers,
    filesLayer('postgres-17', { 'usr/local/bin/postgres': '#!/bin/sh\necho "postgres (PostgreSQL) 17.6"\n' }),
  ],
};

test('postgres grows, takes settings and a minor version, switches over, shrinks and is reinstalled', async (context) => {
  const ns = await postgresNamespace(context);
  for (const image of [postgresRelease('18.1', '18.1'), otherMajor]) await ensureImage(image);
  const db = await postgresInstance(ns, 'db');
  const values = { ...small, RUN_AS_USER: 123456 };

  await db.install({ ...values, REPLICAS: 1, IMAGE: 'postgres:18.1' });
  await db.startWriter();
  await db.expectOnAll('SHOW server_version', '18.1');
  await db.sql('CREATE UNLOGGED TABLE cache AS SELECT 1 AS n');
  await ns.remove('Pod', 'db-0');
  await db.expectOnAll('SELECT count(*) FROM cache', '1');
  await db.expectNothingLost();

  // A limit that rises must reach the standbys first.
  await db.update({ REPLICAS: 3, IMAGE: 'postgres:18', SERVER_CONFIG: { max_connections: 120 } });
  await db.expectOnAll(
    "SELECT current_setting('server_version'), current_setting('max_connections')",
    '18.6|120',
  );
  expect(await db.sql('SHOW synchronous_standby_names')).toBe('ANY 1 ("db-0","db-1","db-2")');
  expect(await db.sql('SELECT pg_is_in_recovery()', 'db-ro')).toBe('t');
  await db.expectNothingLost();

  const pods = await db.podUids();
  const given = await whatServersGet(ns, 'db', 'db-server-config');
  for (const [change, reason] of [
    [{ SERVER_CONFIG: { work_mem: 'plenty' } }, /refuses the settings: .*work_mem/],
    [{ SERVER_CONFIG: {}, IMAGE: 'postgres:17.6' }, /has PostgreSQL 17, but the data is of 18/],
  ] as const) {
    const refused = await db.attempt('update', ...assign(change));
    expect([refused.code, refused.output]).toEqual([1, expect.stringMatching(reason)]);
  }
  expect(await whatServersGet(ns, 'db', 'db-server-config')).toEqual(given);

  // All of this is in effect when the run ends, and nothing restarts.
  const prefix = String.raw`it's \ %m `;
  const started = await db.sql('SELECT pg_postmaster_start_time()');
  const reloadable = {
    IMAGE: 'postgres:18',
    SERVER_CONFIG: { max_connections: 120, log_line_prefix: prefix },
    EXTRA_HOSTS: ['db.example.com'],
    DISK_SIZE: '300Mi',
  };
  await db.update(reloadable);
  for (const pod of ['db-0', 'db-1', 'db-2'])
    expect(await db.sql("SELECT current_setting('log_line_prefix') || '.'", pod)).toBe(`${prefix}.`);
  const { clusterIP } = (await ns.get('Service', 'db-rw')).spec;
  const script = `echo "$0" > /tmp/ca; PGPASSWORD=$1 psql -XAt -c 'SELECT pg_postmaster_start_time()' \\
    "host=db.example.com hostaddr=$2 user=postgres sslmode=verify-full sslrootcert=/tmp/ca"`;
  const login = await db.secret();
  expect(await db.shell('client', script, login['ca.crt']!, login.password!, clusterIP)).toBe(started);
  expect(await db.podUids()).toEqual(pods);
  expect((await ns.get('PersistentVolumeClaim', 'data-db-2')).status.capacity.storage).toBe('300Mi');

  if ((await db.primary()) !== 'db-2') await db.trigger('switchover', { TO: 'db-2' });
  expect(await db.primary()).toBe('db-2');
  await db.expectNothingLost();

  // The primary is to leave, one limit falls, and another rises.
  await db.update({ REPLICAS: 2, SERVER_CONFIG: { max_connections: 50, max_worker_processes: 10 } });
  await db.expectOnAll(
    "SELECT current_setting('max_connections'), current_setting('max_worker_processes')",
    '50|10',
  );
  expect(await ns.get('PersistentVolumeClaim', 'data-db-2')).toBeUndefined();
  expect(await db.sql("SELECT count(*) FROM pg_replication_slots WHERE slot_name = 'kplan_2'")).toBe('0');
  const unsafe = await db.attempt('plan', 'trigger', '--name', 'failover');
  expect(unsafe.output).toContain('Failing over could lose commits: they are asynchronous');
  await db.trigger('restart');
  await db.expectNothingLost();

  // The state is gone, so the disks decide who has the data.
  await db.run('uninstall');
  await db.install({ ...values, REPLICAS: 1 });
  await db.expectNothingLost();

  const password = `new 'pass' \\ word@/`;
  await db.update({ SUPERUSER_PASSWORD: password });
  expect(await db.shell('client', 'psql -XAt "$0" -c "SELECT 1"', (await db.secret()).uri!)).toBe('1');
  await expect(db.sql('SELECT 1', 'db-rw', { password: login.password! })).rejects.toThrow(/password auth/);
  await expect(db.shell('client', 'psql "host=db-rw user=postgres sslmode=disable"')).rejects.toThrow(
    /no pg_hba.conf entry/,
  );
});
