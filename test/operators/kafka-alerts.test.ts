import { expect, test } from 'vitest';
import { alertRulesOf, testAlerts } from './alert-rules.ts';

const controller = 'kafka_controller_kafkacontroller';
const replicas = 'kafka_server_replicamanager';
const log = (partition: number) => `kafka_log_size_bytes{topic="orders",partition="${partition}"}`;

test('each alert fires for its own trouble, and for no other', async (context) => {
  const healthy = {
    up: 1,
    [`${controller}_activecontrollercount`]: 1,
    [`${controller}_activebrokercount`]: 4,
    [`${controller}_offlinepartitionscount`]: 0,
    [`${replicas}_underminisrpartitioncount`]: 0,
    [`${replicas}_underreplicatedpartitions`]: 0,
    [log(0)]: 500e6,
    [log(1)]: 250e6,
  };
  const rules = await alertRulesOf('kafka', { BROKERS: 4, DISK_SIZE: '1G' });
  expect(JSON.stringify(rules)).toContain('of its 4 brokers');
  await testAlerts(context, rules, healthy, [
    ['KafkaNoActiveController', { [`${controller}_activecontrollercount`]: 0 }],
    ['KafkaNoActiveController', { [`${controller}_activecontrollercount`]: undefined }],
    ['KafkaServerDown', { up: 0 }],
    ['KafkaBrokerMissing', { [`${controller}_activebrokercount`]: 3 }],
    ['KafkaPartitionsOffline', { [`${controller}_offlinepartitionscount`]: 1 }],
    ['KafkaPartitionsRefuseWrites', { [`${replicas}_underminisrpartitioncount`]: 1 }],
    ['KafkaReplicasBehind', { [`${replicas}_underreplicatedpartitions`]: 1 }],
    ['KafkaDiskFilling', { [log(1)]: 350e6 }],
  ]);
});
