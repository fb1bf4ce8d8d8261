import { join } from 'node:path';
import type { Image } from '../image.ts';
import { debianLayer, filesLayer } from '../layers.ts';
import { debianBase } from './debian-base.ts';
import { valkey } from './valkey.ts';

/** A folder with keydb-server and keydb-cli that run on this machine's Debian. */
export const realKeydb = process.env.KPLAN_TEST_KEYDB;

function realLayers(folder: string) {
  return [
    debianBase,
    debianLayer('keydb-libraries', ['libssl3', 'libstdc++6', 'libuuid1', 'libatomic1', 'libcurl4']),
    filesLayer('keydb', {
      'usr/local/bin/keydb-server': { copy: join(folder, 'keydb-server') },
      'usr/local/bin/keydb-cli': { copy: join(folder, 'keydb-cli') },
      'usr/local/bin/keydb-check-rdb': { link: 'keydb-server' },
    }),
  ];
}

const standIn = filesLayer('keydb-stand-in', {
  'usr/local/bin/keydb-server': { copy: join(import.meta.dirname, 'keydb-stand-in-server.sh') },
  'usr/local/bin/keydb-cli': { copy: join(import.meta.dirname, 'keydb-stand-in-cli.sh') },
  'usr/local/bin/keydb-check-rdb': '#!/bin/sh\nexec valkey-check-rdb "$@"\n',
});

/** KeyDB where it is at hand. Otherwise Valkey behind two scripts, enough to take the plans through their steps. */
export const keydb: Image = {
  name: 'docker.io/eqalpha/keydb:x86_64_v6.3.4',
  layers: realKeydb ? realLayers(realKeydb) : [...valkey.layers, standIn],
};
