// promtool evaluates each alert of the keydb package, on a healthy Instance and on one with that trouble.
import { expect, test } from 'vitest';
import { alertRulesOf, metricsReadBy, testAlerts } from './alert-rules.ts';

const primary = 'redis_instance_info{role="master"}';

/** It is a cache, which is full and evicts keys. */
const healthy = {
  up: 1,
  redis_up: 1,
  [primary]: 1,
  'redis_instance_info{role="slave"}': 1,
  redis_master_link_up: 1,
  redis_memory_used_bytes: 95,
  redis_memory_max_bytes: 100,
  redis_evicted_keys_total: '0+5',
  redis_aof_last_write_status: 1,
  redis_rdb_last_bgsave_status: 1,
  redis_rejected_connections_total: 3,
};

test('each alert fires for its own trouble, and for no other', async (context) => {
  const rules = await alertRulesOf('keydb');
  expect(Object.keys(healthy).map((series) => series.split('{')[0])).toEqual(
    expect.arrayContaining(metricsReadBy(rules)),
  );
  await testAlerts(context, rules, healthy, [
    ['KeydbNoPrimary', { [primary]: undefined }],
    ['KeydbServerDown', { redis_up: 0 }],
    ['KeydbServerDown', { up: 0, redis_evicted_keys_total: 0, redis_memory_max_bytes: 0 }],
    ['KeydbLinkDown', { redis_master_link_up: 0, redis_evicted_keys_total: 0, redis_memory_used_bytes: 50 }],
    ['KeydbMemoryFull', { redis_evicted_keys_total: 0 }],
    ['KeydbNotSaving', { redis_aof_last_write_status: 0 }],
    ['KeydbNotSaving', { redis_rdb_last_bgsave_status: 0 }],
    ['KeydbRejectsConnections', { redis_rejected_connections_total: '3+1' }],
  ]);
});
