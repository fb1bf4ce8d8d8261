import { statSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../command.ts';
import type { Image } from '../image.ts';
import { debianLayer, filesLayer } from '../layers.ts';
import { debianBase } from './debian-base.ts';
import { kafka } from './kafka.ts';

const standIn = filesLayer('registry-stand-in', {
  'opt/RegistryStandIn.java': { copy: join(import.meta.dirname, 'RegistryStandIn.java') },
  'usr/bin/schema-registry-start': `#!/bin/bash
export KAFKA_HEAP_OPTS=$SCHEMA_REGISTRY_HEAP_OPTS KAFKA_JMX_OPTS=$SCHEMA_REGISTRY_JMX_OPTS
export KAFKA_LOG4J_OPTS=$SCHEMA_REGISTRY_LOG4J_OPTS
exec /opt/kafka/bin/kafka-run-class.sh /opt/RegistryStandIn.java "$@"
`,
});

/** Not Confluent's server: Kafka's real clients behind a small imitation of the REST API. */
export const registryStandIn: Image = {
  name: 'docker.io/confluentinc/cp-schema-registry:8.1.0',
  layers: [...kafka.layers, standIn],
};

function karapaceImage(folder: string): Image {
  const environment = {
    name: 'karapace',
    inputs: [folder, statSync(folder).mtimeMs],
    fill: (root: string) => run(['cp', '-a', `${folder}/.`, join(root, 'venv')]),
  };
  return {
    name: 'ghcr.io/aiven-open/karapace:6.2.0',
    layers: [debianBase, debianLayer('karapace-libraries', ['libstdc++6']), environment],
    config: { Env: ['PATH=/venv/bin:/usr/bin'] },
  };
}

const folder = process.env.KPLAN_TEST_KARAPACE;

/** From a folder whose bin/python3 needs no Python outside it, and can import karapace. */
export const karapace = folder ? karapaceImage(folder) : undefined;
