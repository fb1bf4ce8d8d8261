import { beforeAll, expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { restricted, testNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { assign, instanceCommands } from './instance-commands.ts';
import {
  ensureRegistryImages,
  registryInstance,
  schemaOf,
  smallKafka,
  smallRegistry,
  startClient,
} from './schema-registry-instance.ts';

beforeAll(ensureRegistryImages);

const KAFKA_PARAMETERS = {
  ...smallKafka,
  AUTHENTICATION: 'scram-sha-512',
  USERS_SECRET: 'users',
  TOPICS: [
    { name: 'wide', partitions: 2, config: { 'cleanup.policy': 'compact' } },
    { name: 'forgetful', partitions: 1, config: { 'cleanup.policy': 'compact,delete' } },
  ],
};

test('a registry installs its own Kafka, and others use that one by name or address', async (context) => {
  await requireRealPods(context);
  const ns = await testNamespace(context, { labels: restricted });
  const stringData = { registry: 'open-sesame' };
  await ns.apply([
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'users' }, stringData },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login' },
      stringData: { password: stringData.registry },
    },
  ]);
  const client = await startClient(ns);
  const main = registryInstance(ns, 'main');
  const api = { url: 'http://main:8081' };
  const marks = { POD_LABELS: { team: 'data' }, POD_ANNOTATIONS: { 'mesh.example/inject': 'false' } };

  const values = assign({ ...smallRegistry, ...marks, COMPATIBILITY: 'FULL', KAFKA_PARAMETERS });
  const refused = await main.attempt('install', 'schema-registry', ...values);
  expect(refused).toMatchObject({ code: 1, output: expect.stringContaining('set KAFKA_USER') });
  await main.update({ KAFKA_USER: 'registry' });
  expect(await client.call(api, 'GET', '/config')).toMatchObject({ compatibilityLevel: 'FULL' });
  expect(await main.trigger('validation')).toContain(`http://main.${ns.name}.svc.`);

  // What someone stored through the API would beat a level that was only configured.
  await client.call(api, 'PUT', '/config', { compatibility: 'NONE' });
  expect(await main.update({ COMPATIBILITY: 'FORWARD' })).toContain('The compatibility level is FORWARD');
  expect(await client.call(api, 'GET', '/config')).toMatchObject({ compatibilityLevel: 'FORWARD' });
  expect(await main.revisions()).toBe(1);

  const pods = await ns.list('Pod', 'app.kubernetes.io/instance=main');
  expect(new Set(pods.map(({ spec }) => spec.containers[0].name))).toEqual(
    new Set(['topic', 'registry', 'compatibility', 'validation']),
  );
  for (const { metadata } of pods) {
    expect(metadata).toMatchObject({ labels: marks.POD_LABELS, annotations: marks.POD_ANNOTATIONS });
  }

  const { id } = await client.call(api, 'POST', '/subjects/orders/versions', schemaOf('Order'));
  const address = {
    KAFKA_SOURCE: 'bootstrap',
    KAFKA_BOOTSTRAP: 'main-kafka-bootstrap:9092',
    KAFKA_PASSWORD_SECRET: 'login',
  };
  const refusals = [
    ['wide', { KAFKA_INSTANCE: 'main-kafka' }, 'the topic wide has 2 partitions'],
    ['forgetful', address, 'Kafka would delete old schemas from the topic forgetful'],
  ] as const;
  const refuse = async ([TOPIC, source, reason]: (typeof refusals)[number]) => {
    const args = assign({ ...smallRegistry, ...source, TOPIC, KAFKA_USER: 'registry' });
    const other = registryInstance(ns, TOPIC);
    const result = await other.attempt('install', 'schema-registry', ...args);
    expect(result).toMatchObject({ code: 1, output: expect.stringContaining(reason) });
    expect(await ns.get('Deployment', TOPIC)).toBeUndefined();
    await other.run('uninstall');
  };
  await Promise.all(refusals.map(refuse));
  expect((await client.call(api, 'GET', `/schemas/ids/${id}`)).schema).toContain('Order');

  const admin = '--bootstrap-server $BOOTSTRAP --command-config /tmp/kafka/admin.properties';
  const deletion = `/opt/kafka/bin/kafka-topics.sh ${admin} --delete --topic _schemas`;
  await ns.kubectl(['exec', 'main-kafka-broker-0', '--', 'bash', '-c', deletion]);

  // The password changes too, and the run waits until Kafka has it.
  await ns.patch('Secret', 'users', { stringData: { registry: 'new-sesame' } });
  const again = main.attempt('plan', 'trigger', '--name', 'deploy');
  await eventually(async () => {
    const running = (await ns.list('Pod', 'app.kubernetes.io/instance=main')).find(
      ({ metadata, status }) => metadata.name.startsWith('main-topic-') && status.phase === 'Running',
    );
    expect(await ns.logs(running.metadata.name)).toContain('does not accept the password of registry yet');
  });
  await instanceCommands(ns, 'kafka', 'main-kafka').trigger('users');
  expect(await again).toMatchObject({
    code: 1,
    output: expect.stringContaining('the topic _schemas is not at'),
  });

  await main.run('uninstall');
  await eventually(async () => expect(await ns.get('Pod', 'main-kafka-broker-0')).toBeUndefined());
  expect(await ns.list('pvc')).toHaveLength(1);
});
