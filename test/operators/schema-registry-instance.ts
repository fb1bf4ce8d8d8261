import { expect } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { kafka } from '../cluster/images/kafka.ts';
import { karapace, registryStandIn } from '../cluster/images/schema-registry.ts';
import type { TestNamespace } from '../support/namespace.ts';
import { instanceCommands } from './instance-commands.ts';

const resources = (memory: string) => ({ requests: { cpu: '10m', memory: '64Mi' }, limits: { memory } });

export const smallKafka = {
  BROKERS: 1,
  CONTROLLERS: 1,
  REPLICATION_FACTOR: 1,
  RESOURCES: resources('1Gi'),
  JOB_RESOURCES: resources('512Mi'),
  SERVER_CONFIG: { 'offsets.topic.num.partitions': 1, 'group.initial.rebalance.delay.ms': 0 },
};

export const smallRegistry = {
  SERVER: karapace ? 'karapace' : 'confluent',
  REPLICAS: 1,
  RESOURCES: resources('512Mi'),
  JOB_RESOURCES: resources('384Mi'),
};

export async function ensureRegistryImages() {
  await ensureImage(kafka);
  await ensureImage(karapace ?? registryStandIn);
}

export function registryInstance(ns: TestNamespace, name: string) {
  const selector = `app.kubernetes.io/instance=${name},app.kubernetes.io/component=registry`;
  return {
    ...instanceCommands(ns, 'schema-registry', name),
    revisions: async (): Promise<number> => (await ns.list('ReplicaSet', selector)).length,
    /** Calls the API through the Service, and returns the body. */
    call: async (method: string, path: string, body?: object) => {
      const text = body ? JSON.stringify(body) : '';
      const head = `${method} ${path} HTTP/1.0\r\nHost: ${name}\r\nContent-Type: application/json`;
      const client = `exec 3<>/dev/tcp/${name}/8081; cat >&3; cat <&3`;
      const { stdout, output } = await ns.kubectl(
        ['exec', '-i', `deploy/${name}`, '--', 'bash', '-c', client],
        {
          input: `${head}\r\nContent-Length: ${text.length}\r\n\r\n${text}`,
        },
      );
      expect(output).toMatch(/^HTTP\/1\.\d 200/);
      return JSON.parse(stdout.slice(stdout.indexOf('\r\n\r\n')));
    },
  };
}
