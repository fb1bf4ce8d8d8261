import { readFileSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { run } from '../command.ts';
import type { Image } from '../image.ts';
import { buildLayer, filesLayer, type Layer, mavenLayer, writeEntries } from '../layers.ts';
import { busybox } from './busybox.ts';
import { jre } from './jre.ts';

const tools = 'org.apache.kafka.tools';
const mainClasses = {
  'server-start': 'kafka.Kafka',
  storage: 'kafka.tools.StorageTool',
  configs: 'kafka.admin.ConfigCommand',
  topics: `${tools}.TopicCommand`,
  acls: `${tools}.AclCommand`,
  cluster: `${tools}.ClusterTool`,
  features: `${tools}.FeatureCommand`,
  'get-offsets': `${tools}.GetOffsetShell`,
  jmx: `${tools}.JmxTool`,
  'metadata-quorum': `${tools}.MetadataQuorumCommand`,
  'leader-election': `${tools}.LeaderElectionCommand`,
  'reassign-partitions': `${tools}.reassign.ReassignPartitionsCommand`,
  'console-producer': `${tools}.ConsoleProducer`,
  'console-consumer': `${tools}.consumer.ConsoleConsumer`,
  'verifiable-producer': `${tools}.VerifiableProducer`,
};

const scriptBeside = (name: string) => readFileSync(new URL(name, import.meta.url), 'utf8');

const launchers = filesLayer('kafka-launchers', {
  'opt/kafka/bin/kafka-run-class.sh': scriptBeside('kafka-run-class.sh'),
  ...Object.fromEntries(
    Object.entries(mainClasses).map(([name, mainClass]) => [
      `opt/kafka/bin/kafka-${name}.sh`,
      `#!/bin/bash\nexec /opt/kafka/bin/kafka-run-class.sh ${mainClass} "$@"\n`,
    ]),
  ),
});

/** An archive holds only for the very JVM and jars that made it, so it is made inside the layers below it. */
function classArchive(version: string, below: Layer[]): Layer {
  const script = scriptBeside('kafka-archive-classes.sh');
  const fill = async (root: string) => {
    const scratch = join(dirname(root), 'scratch');
    await mkdir(scratch);
    for (const { archive } of await Promise.all(below.map(buildLayer))) {
      await run(['tar', '-xf', archive, '-C', scratch]);
    }
    const isolated = ['--pid', '--fork', '--mount-proc', '--net', '--uts', `--root=${scratch}`];
    await writeEntries(scratch, { 'archive.sh': script });
    await run(['unshare', ...isolated, '/archive.sh']);
    await writeEntries(root, { 'opt/kafka/classes.jsa': { copy: join(scratch, 'tmp/classes.jsa') } });
    await rm(scratch, { recursive: true });
  };
  return { name: `kafka-classes-${version}`, inputs: [script, below.map(({ inputs }) => inputs)], fill };
}

/** As upstream's image has them: Kafka under /opt/kafka, bash, and BusyBox's awk, grep and sed. */
function kafkaImage(version: string): Image {
  const jars = [
    `org.apache.kafka:kafka_2.13:${version}`,
    `org.apache.kafka:kafka-tools:${version}`,
    'org.apache.logging.log4j:log4j-slf4j-impl:2.25.5',
    'org.apache.logging.log4j:log4j-core:2.25.5',
  ];
  const layers = [
    ...jre,
    ...busybox.layers,
    mavenLayer(`kafka-${version}`, jars, '/opt/kafka/libs'),
    launchers,
  ];
  return { name: `docker.io/apache/kafka:${version}`, layers: [...layers, classArchive(version, layers)] };
}

/** The package's default image. */
export const kafka = kafkaImage('4.3.2');

/** What the upgrade test starts from. */
export const olderKafka = kafkaImage('4.0.2');

/** Only the agent that the package copies from this image, in the last release that Maven Central has. */
export const metricsAgent: Image = {
  name: 'quay.io/strimzi/kafka:1.2.0-kafka-4.3.1',
  layers: [
    ...busybox.layers,
    mavenLayer(
      'jmx-exporter',
      ['io.prometheus.jmx:jmx_prometheus_javaagent:1.0.1'],
      '/opt/prometheus-jmx-exporter',
    ),
  ],
};
