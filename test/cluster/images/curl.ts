import type { Image } from '../image.ts';
import { debianLayer } from '../layers.ts';
import { debianBase } from './debian-base.ts';

/** Debian with curl, as the official image is. An imported KUDO Pipe task stores its files with it. */
export const curl: Image = {
  name: 'docker.io/library/buildpack-deps:bookworm-curl',
  layers: [debianBase, debianLayer('curl', ['curl'])],
};
