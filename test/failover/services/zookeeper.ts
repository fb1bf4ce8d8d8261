// The failover test's view of operators/zookeeper. Any server takes writes, and the leader counts as the primary.
import type { Socket } from 'node:net';
import { zookeeper as image } from '../../cluster/images/zookeeper.ts';
import type { Peer, Service, Session } from './service.ts';
import { nodeExists, openSession, statusOf } from './zookeeper-client.ts';

/** By an Instance's first server and an epoch. */
const leaders = new Map<string, string>();

/** It throws if that leader is gone before anyone has seen it. The write then counts as not acknowledged. */
async function leaderOf(peers: Peer[], epoch: number) {
  const key = `${peers[0]!.name} ${epoch}`;
  const ifLeads = async ({ name, connect }: Peer) => {
    const status = await statusOf(await connect());
    if (!status.leads || status.epoch !== epoch) throw new Error(`${name} does not lead epoch ${epoch}`);
    return name;
  };
  if (!leaders.has(key)) leaders.set(key, await Promise.any(peers.map(ifLeads)));
  return leaders.get(key)!;
}

async function open(socket: Socket, _secret: object, peers: Peer[]): Promise<Session> {
  const { serverId, create, children } = await openSession(socket);
  return {
    prepare: async () => {
      const { error } = await create('/numbered');
      if (error !== 0 && error !== nodeExists) throw new Error(`cannot create /numbered: error ${error}`);
    },
    write: async (row) => {
      const { error, epoch } = await create(`/numbered/${row}`);
      if (error !== 0) throw new Error(`cannot create row ${row}: error ${error}`);
      // A leader that starts again begins a new epoch.
      return { server: await leaderOf(peers, epoch), term: epoch, process: String(epoch) };
    },
    read: async () => ({
      isPrimary: (await statusOf(await peers[serverId - 1]!.connect())).leads,
      rows: (await children('/numbered')).map(Number),
    }),
  };
}

export const zookeeper: Service = {
  operator: 'zookeeper',
  images: [image],
  parameters: {
    ANTI_AFFINITY: 'required',
    RESOURCES: '{requests: {cpu: 100m}, limits: {memory: 512Mi}}',
    HEAP_OPTIONS: '-Xmx96m',
    JVM_OPTIONS: '-XX:+UseSerialGC -XX:TieredStopAtLevel=1',
  },
  update: (number) => ({ SERVER_CONFIG: `{maxClientCnxns: ${100 + number}}` }),
  namesOf: (instance) => ({
    service: `${instance}-client`,
    secret: `${instance}-super`,
    pods: [0, 1, 2].map((ordinal) => `${instance}-${ordinal}`),
  }),
  port: 2181,
  container: 'zookeeper',
  rounds: ['drain-each', 'node', 'standby-behind', 'cut-from-peers', 'pod-forced'],
  open,
  plants: {},
};
