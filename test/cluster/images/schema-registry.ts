// No package of either registry is to be had, so the tests run a stand-in, unless they are given a folder with a server.
import { readFileSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../command.ts';
import { requirePrograms } from '../debian.ts';
import type { Image } from '../image.ts';
import { debianLayer, type Layer, mavenLayer, writeEntries } from '../layers.ts';
import { curl } from './curl.ts';
import { kafka } from './kafka.ts';

const source = join(import.meta.dirname, 'RegistryStandIn.java');
const clients = mavenLayer('kafka-clients', ['org.apache.kafka:kafka-clients:4.3.2'], '/clients');
const launcher = `#!/bin/bash
export KAFKA_HEAP_OPTS=$SCHEMA_REGISTRY_HEAP_OPTS KAFKA_JMX_OPTS=$SCHEMA_REGISTRY_JMX_OPTS
export KAFKA_LOG4J_OPTS=$SCHEMA_REGISTRY_LOG4J_OPTS KAFKA_OPTS=$SCHEMA_REGISTRY_OPTS CLASSPATH=/opt/stand-in
exec /opt/kafka/bin/kafka-run-class.sh RegistryStandIn "$@"
`;

const standIn: Layer = {
  name: 'registry-stand-in',
  inputs: [readFileSync(source, 'utf8'), clients.inputs, launcher],
  fill: async (root) => {
    await requirePrograms({ javac: 'default-jdk-headless' });
    await clients.fill(root);
    const classes = join(root, 'opt/stand-in');
    await run(['javac', '--release', '17', '-cp', join(root, 'clients/*'), '-d', classes, source]);
    await rm(join(root, 'clients'), { recursive: true });
    await writeEntries(root, { 'usr/bin/schema-registry-start': launcher });
  },
};

const folderLayer = (name: string, folder: string, into: string): Layer => ({
  name,
  inputs: [folder, statSync(folder).mtimeMs],
  fill: (root) => run(['cp', '-a', `${folder}/.`, join(root, into)]),
});

/** The very jar that Confluent's image has, in the same place. */
const exporter = mavenLayer(
  'registry-jmx-exporter',
  ['io.prometheus.jmx:jmx_prometheus_javaagent:0.20.0'],
  '/usr/share/java/cp-base-java',
);

const confluentImage = (server: Layer): Image => ({
  name: 'docker.io/confluentinc/cp-schema-registry:8.1.0',
  layers: [...kafka.layers, curl.layers.at(-1)!, exporter, server],
});

const karapaceImage = (server: Layer): Image => ({
  name: 'ghcr.io/aiven-open/karapace:6.2.0',
  layers: [...curl.layers, debianLayer('karapace-libraries', ['libstdc++6']), server],
  config: { Env: ['PATH=/venv/bin:/usr/bin'] },
});

const { KPLAN_TEST_CONFLUENT: confluent, KPLAN_TEST_KARAPACE: karapace } = process.env;

/**
 * KPLAN_TEST_KARAPACE is a folder whose bin/python3 needs no Python outside it, and can import karapace.
 * KPLAN_TEST_CONFLUENT is one with bin/ and share/java/, as Confluent's archive has them.
 */
export const registryServer = karapace
  ? { name: 'karapace', isReal: true, image: karapaceImage(folderLayer('karapace', karapace, 'venv')) }
  : {
      name: 'confluent',
      isReal: Boolean(confluent),
      image: confluentImage(confluent ? folderLayer('confluent', confluent, 'usr') : standIn),
    };
