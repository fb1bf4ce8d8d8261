import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Image } from '../image.ts';
import { debianLayer, filesLayer } from '../layers.ts';

const dockerfile = readFileSync(new URL('../../../Dockerfile', import.meta.url), 'utf8');

function instruction(pattern: string) {
  const [, value] = new RegExp(`^${pattern}(.*)$`, 'm').exec(dockerfile) ?? [];
  if (!value) throw new Error(`the Dockerfile has no line that starts with "${pattern}"`);
  return value;
}

const node = [
  debianLayer('node-libraries', ['libc6', 'libstdc++6', 'libatomic1']),
  filesLayer('node', { 'usr/local/bin/node': { copy: process.execPath } }),
];

/** What the Dockerfile describes, without Docker: its folder, user and command, on the Node that runs the tests. */
export function controllerImage(cli: string): Image {
  const [from, to] = [dirname(cli), instruction('COPY --from=build /source/dist /')];
  const files = readdirSync(from).filter((name) => statSync(join(from, name)).isFile());
  const bundle = Object.fromEntries(files.map((name) => [join(to, name), { copy: join(from, name) }]));
  return {
    name: 'kplan.test/controller:test',
    layers: [...node, filesLayer('controller', bundle)],
    config: {
      User: instruction('USER '),
      Entrypoint: JSON.parse(instruction('ENTRYPOINT ')),
      Cmd: JSON.parse(instruction('CMD ')),
    },
  };
}
