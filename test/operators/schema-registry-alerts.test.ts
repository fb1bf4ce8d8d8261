import { expect, test } from 'vitest';
import { alertRulesOf, testAlerts } from './alert-rules.ts';

const secondPod = 'up{instance="second"}';
const confluentErrors = (status: string) => `schema_registry_request_errors_total{status="${status}"}`;
const karapaceRequests = (status: string) => `http_requests_total{status="${status}"}`;

// Clients' mistakes go on all the time, and a server error of long ago stays in its counter.
const healthy = {
  up: 1,
  [secondPod]: 1,
  schema_registry_leader: 1,
  'schema_registry_leader{instance="second"}': 0,
  [confluentErrors('4xx')]: '0+3',
  [confluentErrors('5xx')]: 1,
  [karapaceRequests('404')]: '0+3',
  [karapaceRequests('500')]: 1,
};

test('each alert fires for its own trouble, and for no other', async (context) => {
  const rules = await alertRulesOf('schema-registry');
  expect(JSON.stringify(rules)).toContain('of its 2 pods');
  await testAlerts(context, rules, healthy, [
    ['SchemaRegistryDown', { up: 0, [secondPod]: 0 }],
    ['SchemaRegistryDown', { up: undefined, [secondPod]: undefined }],
    ['SchemaRegistryPodMissing', { [secondPod]: 0 }],
    ['SchemaRegistryPodMissing', { [secondPod]: undefined }],
    ['SchemaRegistryNoLeader', { schema_registry_leader: 0 }],
    ['SchemaRegistryErrors', { [confluentErrors('5xx')]: '0+3', [karapaceRequests('500')]: undefined }],
    ['SchemaRegistryErrors', { [karapaceRequests('500')]: '0+3', [confluentErrors('5xx')]: undefined }],
  ]);
});
