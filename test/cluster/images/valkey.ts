import type { Image } from '../image.ts';
import { condaLayer, debianLayer } from '../layers.ts';
import { debianBase } from './debian-base.ts';

export const valkey: Image = {
  name: 'docker.io/valkey/valkey:9.0',
  layers: [debianBase, condaLayer('valkey', ['valkey-server=9.0.3'])],
};

/** Debian's build, which is older than the image that it stands for. */
export const redisExporter: Image = {
  name: 'docker.io/oliver006/redis_exporter:v1.67.0',
  layers: [
    debianLayer('redis-exporter', ['prometheus-redis-exporter'], {
      redis_exporter: { link: 'usr/bin/prometheus-redis-exporter' },
    }),
  ],
};
