import type { Image } from '../image.ts';
import { debianLayer } from '../layers.ts';

/** Debian's build, which is older than the image that it stands for. */
export const postgresExporter: Image = {
  name: 'quay.io/prometheuscommunity/postgres-exporter:v0.18.1',
  layers: [debianLayer('postgres-exporter', ['prometheus-postgres-exporter'])],
  config: { Entrypoint: ['/usr/bin/prometheus-postgres-exporter'] },
};
