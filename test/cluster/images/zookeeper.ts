import type { Image } from '../image.ts';
import { mavenLayer } from '../layers.ts';
import { jre } from './jre.ts';

// The server needs these too, and its release archive has them, but its POM marks them as provided or optional.
const provided = [
  'io.dropwizard.metrics:metrics-core:4.1.12.1',
  'org.xerial.snappy:snappy-java:1.1.10.5',
  'commons-cli:commons-cli:1.5.0',
  'ch.qos.logback:logback-classic:1.3.15',
  'org.eclipse.jetty:jetty-servlet:9.4.57.v20241219',
];

/** ZooKeeper's jars where the official image has them. */
function release(tag: string, version: string, modules: string[]): Image {
  const home = `/apache-zookeeper-${version}-bin`;
  const artifacts = modules.map((name) => `org.apache.zookeeper:${name}:${version}`);
  return {
    name: `docker.io/library/zookeeper:${tag}`,
    layers: [...jre, mavenLayer(`zookeeper-${version}`, [...artifacts, ...provided], `${home}/lib`)],
    config: { WorkingDir: home },
  };
}

export const zookeeper = release('3.9', '3.9.4', ['zookeeper', 'zookeeper-prometheus-metrics']);

/** What upgrades go to. It has no metrics provider. */
export const newerZookeeper = release('3.9.6', '3.9.6', ['zookeeper']);
