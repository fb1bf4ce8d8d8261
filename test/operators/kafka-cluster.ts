// What the Kafka tests share: an Instance, and ways to look at it that owe nothing to the package's scripts.
import { expect } from 'vitest';
import { eventually } from '../support/eventually.ts';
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

/** For what may take minutes on a busy machine. */
export const patience = { timeout: 600_000 };

const pem = (text: string) => text.replaceAll('\n', String.raw`\n`);

/** The lines of a client's properties file. */
export const clientSettings = {
  tls: (authority: string) => [
    'security.protocol=SSL',
    'request.timeout.ms=30000',
    'ssl.truststore.type=PEM',
    `ssl.truststore.certificates=${pem(authority)}`,
  ],
  mutualTls: (authority: string, { cert, key }: { cert: string; key: string }) => [
    ...clientSettings.tls(authority),
    'ssl.keystore.type=PEM',
    `ssl.keystore.key=${pem(key)}`,
    `ssl.keystore.certificate.chain=${pem(cert)}`,
  ],
  scram: (authority: string, user: string, password: string) => [
    ...clientSettings.tls(authority),
    'security.protocol=SASL_SSL',
    'sasl.mechanism=SCRAM-SHA-512',
    `sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="${user}" password="${password}";`,
  ],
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
  /** Runs a tool through the client listener. Its options name the settings as $client. */
  const asClient = (settings: string[], tool: string, options: string) =>
    attempt(
      `client=$(mktemp); cat >$client; kafka-${tool}.sh --bootstrap-server events-bootstrap.${ns.name}.svc:9092 ${options}`,
      settings.join('\n'),
    );
  /** Every decision that the controllers have made, so that nothing is missed between two samples. */
  async function metadataLog() {
    const files = '$(echo /var/lib/kafka/data/log/__cluster_metadata-0/*.log | tr " " ,)';
    const dump = await shell(
      `kafka-run-class.sh org.apache.kafka.tools.DumpLogSegments --cluster-metadata-decoder --files ${files} | grep -v NO_OP`,
    );
    return [...dump.matchAll(/payload: (\{.*\})$/gm)].map(([, json]) => JSON.parse(json));
  }
  const servers = () => ns.list('Pod', 'app.kubernetes.io/component in (broker,controller)');

  return {
    succeed: (args: string[]) => exits(0, args),
    fail: (args: string[]) => exits(1, args),
    attempt,
    shell,
    admin,
    asClient,
    topicsAs: (settings: string[], options = '--list') =>
      asClient(settings, 'topics', `--command-config $client ${options}`),
    readAs: (settings: string[], topic: string, count = 1) =>
      asClient(
        settings,
        'console-consumer',
        `--command-config $client --topic ${topic} --group g-$RANDOM --from-beginning --max-messages ${count} --timeout-ms 120000`,
      ),
    /** Makes a topic that is slow to move: at the lowest rate, Kafka moves a megabyte every ten seconds or so. */
    addBallast: async (assignment: string) => {
      await admin('topics', `--create --topic ballast --replica-assignment ${assignment}`);
      await shell(`seq 60000 | sed 's/$/\t${'x'.repeat(1000)}/' | kafka-console-producer.sh --topic ballast \
        --bootstrap-server $BOOTSTRAP --producer.config /tmp/kafka/admin.properties --property parse.key=true`);
    },
    /** Through `data`, since a key that leaves `stringData` stays in the Secret. */
    secret: (name: string, values: Record<string, string>) => {
      const data = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, btoa(value)]));
      return ns.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, data });
    },
    /** Each start of a broker, in order. */
    starts: async () => {
      const registered = (await metadataLog()).filter(({ type }) => type === 'REGISTER_BROKER_RECORD');
      return [...new Map(registered.map(({ data }) => [data.incarnationId, data])).values()];
    },
    /** Each limit that this broker has been given for what it copies, in order. */
    rates: async (broker: number) =>
      (await metadataLog())
        .filter(({ type, data }) => type === 'CONFIG_RECORD' && data.resourceName === String(broker))
        .filter(({ data }) => data.name === 'follower.replication.throttled.rate')
        .map(({ data }) => (data.value === null ? 'lifted' : Number(data.value))),
    metadataLog,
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
  };
}

export type Kafka = ReturnType<typeof kafkaIn>;

/** Writes 0, 1, 2... with acks=all, and logs each acknowledgement. It ends cleanly when /tmp/stop appears. */
function producerPod(image: string, topic: string, settings: string[]) {
  const script = `printf '%s\\n' "$@" retries=2147483647 enable.idempotence=true delivery.timeout.ms=300000 >/tmp/settings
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
          command: ['bash', '-c', script, 'producer', ...settings],
          env: [{ name: 'KAFKA_OPTS', value: '-Dsun.net.inetaddr.ttl=2 -Dsun.net.inetaddr.negative.ttl=1' }],
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
        },
      ],
    },
  };
}

/** Starts that pod, and resolves once it is being served. */
export async function startProducer(
  ns: TestNamespace,
  image: string,
  topic: string,
  settings: string[] = [],
) {
  async function events(name: string) {
    const lines = (await ns.logs('producer')).split('\n').filter((line) => /^\{.*\}$/.test(line));
    return lines.map((line) => JSON.parse(line)).filter((event) => event.name === name);
  }
  const acknowledged = async () => (await events('producer_send_success')).map(({ value }) => String(value));
  await ns.apply(producerPod(image, topic, settings));
  await eventually(async () => expect(await acknowledged()).not.toEqual([]));

  return {
    /** Shows that it is still being served after a change. */
    goesOn: async () => {
      const { length } = await acknowledged();
      await eventually(async () => expect((await acknowledged()).length).toBeGreaterThan(length));
    },
    /** Checks that no write has failed, and resolves with the records that were acknowledged. */
    stop: async () => {
      await kafkaIn(ns).shell('touch /tmp/stop', '', 'producer');
      await eventually(async () => expect((await ns.get('Pod', 'producer')).status.phase).toBe('Succeeded'));
      expect(await events('producer_send_error')).toEqual([]);
      return acknowledged();
    },
  };
}

export type Producer = Awaited<ReturnType<typeof startProducer>>;

/** What an administrator grants for RACK_LABEL. Both objects are named after the namespace. */
export async function letBrokersReadNodes(ns: TestNamespace) {
  const name = `${ns.name}-nodes`;
  for (const grant of [
    ['clusterrole', name, '--verb=get', '--resource=nodes'],
    ['clusterrolebinding', name, `--clusterrole=${name}`, `--serviceaccount=${ns.name}:events-racks`],
  ]) {
    const { code, output } = await ns.kubectl(['create', ...grant]);
    expect(code, output).toBe(0);
  }
}
