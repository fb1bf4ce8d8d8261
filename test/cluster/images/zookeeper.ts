import type { Image } from '../image.ts';
import { mavenLayer } from '../layers.ts';
import { jre } from './jre.ts';

const version = '3.9.6';
// The server needs these too, and its release archive has them, but its POM marks them as provided.
const provided = [
  'io.dropwizard.metrics:metrics-core:4.1.12.1',
  'org.xerial.snappy:snappy-java:1.1.10.5',
  'commons-cli:commons-cli:1.5.0',
];
const artifacts = ['zookeeper', 'zookeeper-prometheus-metrics'].map(
  (name) => `org.apache.zookeeper:${name}:${version}`,
);
const home = `/apache-zookeeper-${version}-bin`;

/** ZooKeeper's jars where the official image has them. */
export const zookeeper: Image = {
  name: 'docker.io/library/zookeeper:3.9',
  layers: [...jre, mavenLayer('zookeeper', [...artifacts, ...provided], `${home}/lib`)],
  config: { WorkingDir: home },
};
