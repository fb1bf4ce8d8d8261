// One Kafka server that is not kplan's, with a listener for each way of logging in. It starts in a few seconds.
import { kafka } from '../cluster/images/kafka.ts';
import type { TestNamespace } from '../support/namespace.ts';
import { makeCertificate } from './certificates.ts';
import { barePod, untilReady } from './schema-registry-instance.ts';

export const brokerPorts = { plain: 9092, mutual: 9093, scram: 9094 };

/** Of the SCRAM user `registry`. It needs quoting in every place where it is written. */
export const brokerPassword = String.raw`a"b\c d$e&f;`;

const listeners = (host: string) =>
  Object.entries(brokerPorts).map(([name, port]) => `${name.toUpperCase()}://${host}:${port}`);

const settings = (host: string) => `
node.id=0
process.roles=broker,controller
controller.quorum.voters=0@127.0.0.1:9090
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAIN
listeners=CONTROLLER://127.0.0.1:9090,${listeners('').join(',')}
advertised.listeners=${listeners(host).join(',')}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAIN:PLAINTEXT,MUTUAL:SSL,SCRAM:SASL_SSL
listener.name.mutual.ssl.client.auth=required
listener.name.scram.sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.scram.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location=/etc/broker/server.pem
ssl.truststore.type=PEM
ssl.truststore.location=/etc/broker/clients.crt
log.dirs=/tmp/log
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
`;

const script = `cd /etc/broker; PATH=/opt/kafka/bin:$PATH
kafka-storage.sh format --config settings --cluster-id AAAAAAAAAAAAAAAAAAAAAg --add-scram "$(<user)"
KAFKA_HEAP_OPTS=-Xmx384m exec kafka-server-start.sh settings`;

/** As with Strimzi, the broker's CA is not the one that signs clients. */
export async function startBroker(ns: TestNamespace) {
  const host = `broker.${ns.name}.svc`;
  const [brokerCa, clientsCa] = await Promise.all([
    makeCertificate('broker-ca'),
    makeCertificate('clients-ca'),
  ]);
  const { cert, key } = await makeCertificate('broker', brokerCa, [host]);
  const stringData = {
    settings: settings(host),
    user: `SCRAM-SHA-512=[name=registry,password=${brokerPassword}]`,
    'server.pem': key + cert,
    'clients.crt': clientsCa.cert,
  };
  const ports = Object.entries(brokerPorts).map(([name, port]) => ({ name, port }));
  const container = {
    image: kafka.name,
    command: ['bash', '-ec', script],
    readinessProbe: { tcpSocket: { port: brokerPorts.plain }, periodSeconds: 1 },
    volumeMounts: [{ name: 'files', mountPath: '/etc/broker' }],
  };
  const metadata = { name: 'broker' };
  await ns.apply([
    { apiVersion: 'v1', kind: 'Secret', metadata, stringData },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: { app: 'broker' }, ports } },
    barePod('broker', container, [{ name: 'files', secret: { secretName: 'broker' } }]),
  ]);
  return { host, brokerCa, clientsCa, ready: () => untilReady(ns, 'broker') };
}
