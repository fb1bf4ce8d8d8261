import { join } from 'node:path';
import { run } from '../command.ts';
import { unpackDebian } from '../debian.ts';
import type { Image } from '../image.ts';
import { type Layer, writeEntries } from '../layers.ts';

const layer: Layer = {
  name: 'busybox',
  inputs: 1,
  fill: async (root) => {
    await writeEntries(root, { 'usr/bin': { folder: 0o755 }, bin: { link: 'usr/bin' } });
    await unpackDebian(['busybox-static'], root);
    const applets = (await run([join(root, 'bin/busybox'), '--list'])).trim().split('\n');
    const links = applets
      .filter((name) => name !== 'busybox')
      .map((name) => [`bin/${name}`, { link: 'busybox' }]);
    await writeEntries(root, { ...Object.fromEntries(links), tmp: { folder: 0o1777 } });
  },
};

/** Every cluster with a real node has this image. It is Debian's build, whose `wget -T` crashes. */
export const busybox: Image = {
  name: 'docker.io/library/busybox:1.35',
  layers: [layer],
  config: { Cmd: ['sh'] },
};

/** Holds each pod's namespaces open. */
export const pause: Image = {
  name: 'kplan.test/pause:1',
  layers: [layer],
  config: { Entrypoint: ['sleep', '2147483647'] },
};
