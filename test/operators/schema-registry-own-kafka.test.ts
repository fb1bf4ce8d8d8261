// A registry from the package of kplan 0.1.0 owns a Kafka from that release, and one command upgrades both.
import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { restricted, testNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { assign, isReady, released } from './instance-commands.ts';
import {
  ensureRegistryImages,
  registryInstance,
  schemaOf,
  smallKafka,
  smallRegistry,
  startClient,
  underLiveClient,
} from './schema-registry-instance.ts';

test('the released package upgrades together with its Kafka, under a live client', async (context) => {
  await requireRealPods(context);
  await ensureRegistryImages();
  const ns = await testNamespace(context, { labels: restricted });
  const client = await startClient(ns);
  const registry = registryInstance(ns, 'main');
  const api = { url: 'http://main:8081' };
  const KAFKA_PARAMETERS = { ...smallKafka, BROKERS: 3, CONTROLLERS: 3, REPLICATION_FACTOR: 3 };
  const values = { ...smallRegistry, COMPATIBILITY: 'FULL', KAFKA_PARAMETERS };
  await registry.run('install', released('schema-registry'), ...assign(values));
  const { id } = await client.call(api, 'POST', '/subjects/orders/versions', schemaOf('Order'));

  const lasting = async () =>
    [await ns.get('Instance', 'main-kafka'), ...(await ns.list('pvc'))].map(({ metadata }) => metadata.uid);
  const before = await lasting();
  const upgrade = () => registry.run('upgrade', 'schema-registry');
  const failedReads = await underLiveClient(client, api, `/schemas/ids/${id}`, upgrade);
  expect(failedReads).toEqual([]);
  expect((await client.call(api, 'GET', `/schemas/ids/${id}`)).schema).toContain('Order');

  const shipped = parse(await readFile(`${import.meta.dirname}/../../operators/kafka/operator.yaml`, 'utf8'));
  const { spec } = await ns.get('Instance', 'main-kafka');
  expect(spec.operatorVersion).toContain(`kafka-${shipped.operatorVersion.replaceAll('.', '-')}-`);
  expect(await lasting()).toEqual(before);
  expect([await isReady(ns, 'main'), await isReady(ns, 'main-kafka')]).toEqual([true, true]);
  expect(await registry.revisions()).toBe(2);
  expect(await client.call(api, 'GET', '/config')).toMatchObject({ compatibilityLevel: 'FULL' });
});
