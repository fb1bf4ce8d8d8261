// Three brokers on three nodes in two zones, with mutual TLS and ACLs. Each test begins where the last one ended.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { ensureImage } from '../cluster/image.ts';
import { curl } from '../cluster/images/curl.ts';
import { kafka as image } from '../cluster/images/kafka.ts';
import { eventually } from '../support/eventually.ts';
import { createNamespace, restricted, type TestNamespace } from '../support/namespace.ts';
import { hasRealPods, requireRealPods } from '../support/real-pods.ts';
import { makeCertificate } from './certificates.ts';
import {
  clientSettings,
  command,
  type Kafka,
  kafkaIn,
  letBrokersReadNodes,
  patience,
} from './kafka-cluster.ts';

const RACK_LABEL = 'topology.kubernetes.io/zone';
// Two brokers share a zone, so a placement that ignored racks would show.
const zones = { 'node-1': 'east', 'node-2': 'east', 'node-3': 'west' };
const ACLS = {
  'CN=shop': { topics: { orders: ['Read', 'Write'] }, groups: { '*': ['Read'] } },
  'CN=guest': { groups: { '*': ['Read'] } },
};

let cluster: Awaited<ReturnType<typeof startCluster>> | undefined;
let ns: TestNamespace;
let kafka: Kafka;
let clients;
let shop: string[];
let guest: string[];

beforeAll(async () => {
  if (!(await hasRealPods())) return;
  cluster = await startCluster({ nodes: 3 });
  for (const each of [image, curl]) await ensureImage(each, cluster.kubeconfig);
  ns = await createNamespace({ labels: restricted, kubeconfig: cluster.kubeconfig });
  kafka = kafkaIn(ns);
  for (const [node, zone] of Object.entries(zones))
    await ns.patch('Node', node, { metadata: { labels: { [RACK_LABEL]: zone } } });
  await letBrokersReadNodes(ns);
  clients = await makeCertificate('clients');
  await kafka.secret('client-ca', { 'ca.crt': clients.cert });
});
beforeEach(requireRealPods);
afterAll(() => cluster?.stop());

test('a new cluster with ACLS gives a certificate no rights before the ACLs are written', async () => {
  const install = ns.start(
    command.install({
      CONTROLLERS: 1,
      REPLICATION_FACTOR: 2,
      ANTI_AFFINITY: 'required',
      RACK_LABEL,
      TOPICS: [{ name: 'orders', partitions: 6 }],
      TLS: true,
      AUTHENTICATION: 'tls',
      CLIENT_CA_SECRET: 'client-ca',
      ACLS,
    }),
  );
  // With no executor, the servers start and the run gets no further.
  await eventually(async () => expect(await ns.get('sts', 'events-broker')).toBeDefined(), patience);
  install.kill('SIGKILL');
  await install.done;
  await eventually(
    async () => expect((await ns.get('sts', 'events-broker')).status.readyReplicas).toBe(3),
    patience,
  );
  expect(await kafka.admin('acls', '--list')).not.toContain('principal');

  const authority = atob((await ns.get('Secret', 'events-ca')).data['ca.crt']);
  shop = clientSettings.mutualTls(authority, await makeCertificate('shop', clients));
  guest = clientSettings.mutualTls(authority, await makeCertificate('guest', clients));
  expect((await kafka.topicsAs(guest, '--create --topic early')).output).toContain('Authorization failed');
  await kafka.succeed(command.plan('resume'));
});

test('with mutual TLS, a read that is not granted is denied, and allowed only while ACLS is unset', async () => {
  const before = await kafka.uids();
  await kafka.asClient(shop, 'console-producer', '--producer.config $client --topic orders <<<an-order');
  const denied = 'Not authorized to access topics: [orders]';
  expect((await kafka.readAs(shop, 'orders')).stdout).toContain('an-order');
  expect((await kafka.readAs(guest, 'orders')).output).toContain(denied);

  await kafka.succeed([...command.update({}), '--reset', 'ACLS']);
  expect((await kafka.readAs(guest, 'orders')).stdout).toContain('an-order');

  await kafka.succeed(command.update({ ACLS }));
  expect((await kafka.readAs(guest, 'orders')).output).toContain(denied);
  expect(await kafka.uids()).toEqual(before);
});

test("a partition's replicas are in different zones: in a new topic, and in an old one after a rebalance", async () => {
  const zoneOf: string[] = (await kafka.servers()).map(({ spec }) => zones[spec.nodeName]);
  const racks = Object.fromEntries((await kafka.starts()).map(({ brokerId, rack }) => [brokerId, rack]));
  expect(Object.values(racks)).toEqual(zoneOf);
  const spread = async (name: string) =>
    (await kafka.partitions())
      .filter(({ topic }) => topic === name)
      .map(({ inSync }) =>
        inSync
          .map((id) => zoneOf[id])
          .toSorted()
          .join(),
      );
  expect(await spread('orders')).toEqual(Array(6).fill('east,west'));

  const east = [0, 1, 2].filter((id) => zoneOf[id] === 'east').join(':');
  await kafka.admin('topics', `--create --topic old --replica-assignment ${east},${east}`);
  expect(await spread('old')).toEqual(Array(2).fill('east,east'));
  await kafka.succeed(command.trigger('rebalance'));
  expect(await spread('old')).toEqual(Array(2).fill('east,west'));
  expect(await spread('orders')).toEqual(Array(6).fill('east,west'));
});
