import { beforeAll, expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { restricted, testNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { assign } from './instance-commands.ts';
import {
  ensureRegistryImages,
  registryInstance,
  smallKafka,
  smallRegistry,
} from './schema-registry-instance.ts';

beforeAll(ensureRegistryImages);

test('a registry installs its own Kafka, and others use that one by name or address', async (context) => {
  await requireRealPods(context);
  const ns = await testNamespace(context, { labels: restricted });
  const main = registryInstance(ns, 'main');
  const TOPICS = [
    { name: 'wide', partitions: 2, config: { 'cleanup.policy': 'compact' } },
    { name: 'forgetful', partitions: 1, config: { 'cleanup.policy': 'compact,delete' } },
  ];
  await main.install({
    ...smallRegistry,
    COMPATIBILITY: 'FULL',
    KAFKA_PARAMETERS: { ...smallKafka, TOPICS },
  });
  expect(await main.call('GET', '/config')).toMatchObject({ compatibilityLevel: 'FULL' });
  expect(await main.trigger('validation')).toContain(`http://main.${ns.name}.svc.`);

  // What someone stored through the API would beat a level that was only configured.
  await main.call('PUT', '/config', { compatibility: 'NONE' });
  expect(await main.update({ COMPATIBILITY: 'FORWARD' })).toContain('The compatibility level is FORWARD');
  expect(await main.call('GET', '/config')).toMatchObject({ compatibilityLevel: 'FORWARD' });
  expect(await main.revisions()).toBe(1);

  const address = { KAFKA_SOURCE: 'bootstrap', KAFKA_BOOTSTRAP: 'main-kafka-bootstrap:9092' };
  const refusals = [
    ['wide', { KAFKA_INSTANCE: 'main-kafka' }, 'the topic wide has 2 partitions'],
    ['forgetful', address, 'Kafka would delete old schemas from the topic forgetful'],
  ] as const;
  for (const [TOPIC, source, reason] of refusals) {
    const values = assign({ ...smallRegistry, ...source, TOPIC });
    const result = await registryInstance(ns, TOPIC).attempt('install', 'schema-registry', ...values);
    expect(result).toMatchObject({ code: 1, output: expect.stringContaining(reason) });
    expect(await ns.get('Deployment', TOPIC)).toBeUndefined();
  }

  const schema = JSON.stringify({ type: 'record', name: 'Order', fields: [] });
  const { id } = await main.call('POST', '/subjects/orders/versions', { schema });
  const second = registryInstance(ns, 'second');
  await second.install({ ...smallRegistry, ...address, METRICS: true, NETWORK_POLICY: true });
  expect((await second.call('GET', `/schemas/ids/${id}`)).schema).toContain('Order');

  await second.run('uninstall');
  expect((await main.call('GET', `/schemas/ids/${id}`)).schema).toContain('Order');

  const admin = '--bootstrap-server $BOOTSTRAP --command-config /tmp/kafka/admin.properties';
  const deletion = `/opt/kafka/bin/kafka-topics.sh ${admin} --delete --topic _schemas`;
  await ns.kubectl(['exec', 'main-kafka-broker-0', '--', 'bash', '-c', deletion]);
  const again = await main.attempt('plan', 'trigger', '--name', 'deploy');
  expect(again).toMatchObject({ code: 1, output: expect.stringContaining('the topic _schemas is not at') });

  await main.run('uninstall');
  await eventually(async () => expect(await ns.get('Pod', 'main-kafka-broker-0')).toBeUndefined());
  expect(await ns.list('pvc')).toHaveLength(1);
});
