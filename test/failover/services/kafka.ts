// The failover test's view of operators/kafka. The rows go to one partition, whose leader counts as the primary.
import type { Socket } from 'node:net';
import { kafka as image } from '../../cluster/images/kafka.ts';
import { partitionClient } from './kafka-client.ts';
import type { Peer, Service, Session } from './service.ts';

const topic = 'numbered';

async function open(socket: Socket, _secret: object, peers: Peer[]): Promise<Session> {
  const { leadership, produce, rows } = partitionClient(socket, topic);
  return {
    prepare: leadership,
    write: async (row) => {
      const leader = await leadership();
      if (!leader) return undefined;
      await produce(row);
      // A leader that starts again begins a new epoch.
      return { server: peers[leader.id]!.name, term: leader.epoch, process: String(leader.epoch) };
    },
    read: async () => ({ isPrimary: (await leadership()) !== undefined, rows: await rows() }),
  };
}

const settings = 'offsets.topic.num.partitions: 3, log.cleaner.dedupe.buffer.size: 4194304';

export const kafka: Service = {
  operator: 'kafka',
  images: [image],
  parameters: {
    ANTI_AFFINITY: 'required',
    RESOURCES: '{requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 1Gi}}',
    HEAP_OPTIONS: '-Xmx256m',
    SERVER_CONFIG: `{${settings}}`,
    TOPICS: `[{name: ${topic}, partitions: 1}]`,
  },
  update: (number) => ({ SERVER_CONFIG: `{${settings}, queued.max.requests: ${500 + number}}` }),
  namesOf: (instance) => ({
    service: `${instance}-bootstrap`,
    secret: `${instance}-internal`,
    pods: [0, 1, 2].map((ordinal) => `${instance}-broker-${ordinal}`),
  }),
  port: 9092,
  container: 'kafka',
  rounds: ['drain-each', 'node', 'standby-behind', 'cut-from-peers', 'pod-forced'],
  open,
  plants: {},
};
