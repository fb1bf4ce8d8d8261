// Stands in for the official rclone image: a static binary and the public CAs, at that image's paths.
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { installConda } from '../conda.ts';
import type { Image } from '../image.ts';
import { type Layer, writeEntries } from '../layers.ts';
import { debianBase } from './debian-base.ts';

const packages = ['rclone=1.73.3', 'ca-certificates'];

const client: Layer = {
  name: 'rclone',
  inputs: packages,
  fill: async (root) => {
    const prefix = join(dirname(root), 'conda');
    await installConda(packages, prefix);
    await writeEntries(root, {
      'usr/local/bin/rclone': { copy: join(prefix, 'bin/rclone') },
      'etc/ssl/certs/ca-certificates.crt': { copy: join(prefix, 'ssl/cacert.pem') },
    });
    await rm(prefix, { recursive: true });
  },
};

export const rclone: Image = { name: 'docker.io/rclone/rclone:1.73', layers: [debianBase, client] };
