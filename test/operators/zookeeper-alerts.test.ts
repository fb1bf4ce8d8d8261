import { expect, test } from 'vitest';
import { alertRulesOf, metricsReadBy, testAlerts } from './alert-rules.ts';

const heapUsed = 'jvm_memory_bytes_used{area="heap"}';

test('each alert fires for its own trouble, and for no other', async (context) => {
  const leader = {
    up: 1,
    leader_uptime: '0+60000',
    quorum_size: 3,
    synced_followers: 2,
    outstanding_requests: 4,
    fsynctime_count: '0+100',
    fsynctime_sum: '0+500',
    [heapUsed]: 60,
    'jvm_memory_bytes_max{area="heap"}': 100,
    digest_mismatches_count: 0,
  };
  const rules = await alertRulesOf('zookeeper');
  // A rule on a metric that the healthy leader lacks would be quiet for the wrong reason.
  expect(Object.keys(leader).map((series) => series.split('{')[0])).toEqual(
    expect.arrayContaining(metricsReadBy(rules)),
  );
  await testAlerts(context, rules, leader, [
    ['ZooKeeperNoLeader', { leader_uptime: undefined }],
    ['ZooKeeperServerDown', { up: 0 }],
    ['ZooKeeperFollowerMissing', { synced_followers: 1 }],
    ['ZooKeeperRequestsQueued', { outstanding_requests: 500 }],
    ['ZooKeeperDiskSlow', { fsynctime_sum: '0+20000' }],
    ['ZooKeeperHeapFull', { [heapUsed]: 90 }],
    ['ZooKeeperDataDiffers', { digest_mismatches_count: 1 }],
  ]);
});
