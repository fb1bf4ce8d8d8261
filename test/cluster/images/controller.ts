import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Image } from '../image.ts';
import { debianLayer, filesLayer, type Layer, writeEntries } from '../layers.ts';
import { ensureHelm, HELM_VERSIONS } from '../programs.ts';

const dockerfile = readFileSync(new URL('../../../Dockerfile', import.meta.url), 'utf8');

function instruction(pattern: string) {
  const [, value] = new RegExp(`^${pattern}(.*)$`, 'm').exec(dockerfile) ?? [];
  if (!value) throw new Error(`the Dockerfile has no line that starts with "${pattern}"`);
  return value;
}

/** Some builds of Node, such as conda-forge's, load libraries from the `lib` beside their `bin`. */
function nodeLayers() {
  const loaded = execFileSync('ldd', [process.execPath], { encoding: 'utf8' }).matchAll(
    /(\S+) => (\S*\/\.\.\/lib\/\S+)/g,
  );
  const libraries = [...loaded].map(([, name, copy]) => [`usr/local/lib/${name}`, { copy }]);
  return [
    debianLayer('node-libraries', ['libc6', 'libstdc++6', 'libatomic1']),
    filesLayer('node', {
      'usr/local/bin/node': { copy: process.execPath },
      ...Object.fromEntries(libraries),
    }),
  ];
}

function helmLayer(major: 3 | 4): Layer {
  const path = instruction('COPY --from=helm /helm/helm /');
  return {
    name: 'helm',
    inputs: [path, HELM_VERSIONS[major]],
    fill: async (root) => writeEntries(root, { [path]: { copy: await ensureHelm(major) } }),
  };
}

/** What the Dockerfile describes, without Docker: its folder, user and command, on the Node that runs the tests. */
export function controllerImage(cli: string, helm: 3 | 4 = 4): Image {
  const [from, to] = [dirname(cli), instruction('COPY --from=build /source/dist /')];
  const files = readdirSync(from).filter((name) => statSync(join(from, name)).isFile());
  const bundle = Object.fromEntries(files.map((name) => [join(to, name), { copy: join(from, name) }]));
  return {
    name: `kplan.test/controller:${helm === 4 ? 'test' : 'helm-3'}`,
    layers: [...nodeLayers(), helmLayer(helm), filesLayer('controller', bundle)],
    config: {
      User: instruction('USER '),
      Entrypoint: JSON.parse(instruction('ENTRYPOINT ')),
      Cmd: JSON.parse(instruction('CMD ')),
    },
  };
}
