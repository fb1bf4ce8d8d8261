// promtool evaluates each alert of the postgres package, on a healthy Instance and on one with that trouble.
import { expect, test } from 'vitest';
import { alertRulesOf, metricsReadBy, testAlerts } from './alert-rules.ts';

const healthy = {
  up: 1,
  pg_up: 1,
  pg_server_primary: 1,
  pg_server_standbys: 2,
  pg_server_replay_lag_seconds: 3,
  pg_server_archive_delay_seconds: 20,
  pg_server_connections_ratio: 0.5,
  pg_server_transaction_id_age: 2e8,
};

const troubles: [string, Partial<typeof healthy>][] = [
  ['PostgresNoPrimary', { pg_server_primary: 0 }],
  ['PostgresServerDown', { pg_up: 0 }],
  ['PostgresServerDown', { up: 0 }],
  ['PostgresStandbyMissing', { pg_server_standbys: 1 }],
  ['PostgresReplicationLag', { pg_server_replay_lag_seconds: 90 }],
  ['PostgresArchiveBehind', { pg_server_archive_delay_seconds: 400 }],
  ['PostgresConnectionsHigh', { pg_server_connections_ratio: 0.95 }],
  ['PostgresWraparoundNear', { pg_server_transaction_id_age: 1.1e9 }],
];

test('each alert fires for its own trouble, and for no other', async (context) => {
  const rules = await alertRulesOf('postgres');
  expect(Object.keys(healthy)).toEqual(expect.arrayContaining(metricsReadBy(rules)));
  await testAlerts(context, rules, healthy, troubles);
});
