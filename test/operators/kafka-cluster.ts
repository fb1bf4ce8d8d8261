// What the Kafka tests share: an Instance, and ways to look at it that owe nothing to the package's scripts.
import { expect } from 'vitest';
import type { TestNamespace } from '../support/namespace.ts';
import { assign } from './instance-commands.ts';

const lean = { requests: { cpu: '10m', memory: '128Mi' }, limits: { memory: '1Gi' } };

/** For two cores: little memory, and patience before a slow server is taken for dead. */
export const small = {
  RESOURCES: lean,
  CONTROLLER_RESOURCES: lean,
  JOB_RESOURCES: lean,
  HEAP_OPTIONS: '-Xms96m -Xmx256m',
  SHUTDOWN_TIME: '45s',
  SERVER_CONFIG: {
    'offsets.topic.num.partitions': 3,
    'log.cleaner.dedupe.buffer.size': 4_194_304,
    'group.initial.rebalance.delay.ms': 0,
    'controller.quorum.fetch.timeout.ms': 10_000,
    'broker.session.timeout.ms': 15_000,
  },
};

const instance = ['--instance', 'events'];

/** Command lines for the Instance `events`. */
export const command = {
  install: (values: object, source = 'kafka') => [
    'install',
    source,
    ...instance,
    ...assign({ ...small, ...values }),
  ],
  upgrade: (values: object, source = 'kafka') => ['upgrade', source, ...instance, ...assign(values)],
  update: (values: object) => ['update', ...instance, ...assign(values)],
  trigger: (plan: string, args = {}) => ['plan', 'trigger', '--name', plan, ...instance, ...assign(args)],
  plan: (verb: string) => ['plan', verb, ...instance],
};

export function kafkaIn(ns: TestNamespace) {
  async function exits(code: number, args: string[]) {
    const result = await ns.kplan(args);
    expect(result.code, result.output).toBe(code);
    return result.output;
  }
  const attempt = (script: string, input = '', pod = 'events-broker-0') =>
    ns.kubectl(['exec', '-i', pod, '--', 'bash', '-c', `PATH=/opt/kafka/bin:$PATH; ${script}`], { input });
  async function shell(script: string, input?: string, pod?: string) {
    const { code, stdout, output } = await attempt(script, input, pod);
    expect(code, output).toBe(0);
    return stdout;
  }
  const admin = (tool: string, options: string) =>
    shell(
      `kafka-${tool}.sh --bootstrap-server $BOOTSTRAP --command-config /tmp/kafka/admin.properties ${options}`,
    );
  const servers = () => ns.list('Pod', 'app.kubernetes.io/component in (broker,controller)');

  return {
    succeed: (args: string[]) => exits(0, args),
    fail: (args: string[]) => exits(1, args),
    attempt,
    shell,
    admin,
    servers,
    uids: async () =>
      Object.fromEntries((await servers()).map(({ metadata }) => [metadata.name, metadata.uid])),
    disks: async () =>
      Object.fromEntries(
        (await ns.list('pvc')).map(({ metadata, status }) => [metadata.name, status.capacity.storage]),
      ),
    partitions: async () => {
      const described = await admin('topics', '--describe');
      const rows = described.matchAll(
        /Topic: (\S+)\tPartition: \d+\tLeader: (\w+)\tReplicas: (\S+)\tIsr: (\S*)/g,
      );
      return [...rows].map(([, topic, leader, replicas, inSync]) => ({
        topic,
        leader: Number(leader),
        replicas: replicas.split(',').map(Number),
        inSync: inSync.split(',').map(Number),
      }));
    },
    /** Every decision that the controllers have made, so that nothing is missed between two samples. */
    metadataLog: async () => {
      const files = '$(echo /var/lib/kafka/data/log/__cluster_metadata-0/*.log | tr " " ,)';
      const dump = await shell(
        `kafka-run-class.sh org.apache.kafka.tools.DumpLogSegments --cluster-metadata-decoder --files ${files} | grep -v NO_OP`,
      );
      return [...dump.matchAll(/payload: (\{.*\})$/gm)].map(([, json]) => JSON.parse(json));
    },
  };
}

export type Kafka = ReturnType<typeof kafkaIn>;

/** Writes 0, 1, 2... with acks=all, and logs each acknowledgement. It ends cleanly when /tmp/stop appears. */
export function producerPod(image: string, topic: string) {
  const script = `printf '%s\\n' retries=2147483647 enable.idempotence=true delivery.timeout.ms=300000 >/tmp/settings
    /opt/kafka/bin/kafka-verifiable-producer.sh --bootstrap-server events-bootstrap:9092 --topic ${topic} \
      --acks -1 --throughput 20 --producer.config /tmp/settings &
    until [ -e /tmp/stop ]; do sleep 1; done
    kill $!; wait`;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'producer' },
    spec: {
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 0,
      securityContext: { runAsNonRoot: true, runAsUser: 2000, seccompProfile: { type: 'RuntimeDefault' } },
      containers: [
        {
          name: 'producer',
          image,
          command: ['bash', '-c', script],
          env: [{ name: 'KAFKA_OPTS', value: '-Dsun.net.inetaddr.ttl=2 -Dsun.net.inetaddr.negative.ttl=1' }],
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
        },
      ],
    },
  };
}
