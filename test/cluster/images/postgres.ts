// Stands in for the official postgres image: its paths, user and environment, and only tools that it has too.
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../command.ts';
import { installConda } from '../conda.ts';
import type { Image } from '../image.ts';
import { debianLayer, type Layer, writeEntries } from '../layers.ts';
import { debianBase } from './debian-base.ts';

const system = debianLayer('postgres-system', ['libnss-wrapper', 'util-linux', 'zstd'], {
  'etc/passwd': 'root:x:0:0:root:/root:/bin/bash\npostgres:x:999:999::/var/lib/postgresql:/bin/bash\n',
  'etc/group': 'root:x:0:\npostgres:x:999:\n',
  'var/lib/postgresql': { folder: 0o1777 },
  'var/run/postgresql': { folder: 0o3777 },
});

const isOfficialProgram = (name: string) =>
  /^(pg_\w+|pgbench|postgres|psql|initdb|\w+db|\w+user)$/.test(name);

function server(version: string, home: string): Layer {
  const fill = async (root: string) => {
    const prefix = join(root, home);
    await installConda([`postgresql=${version}`], prefix);
    const extra = (await readdir(join(prefix, 'bin'))).filter((name) => !isOfficialProgram(name));
    const unused = [
      'include',
      'sbin',
      'conda-meta',
      'share/man',
      'share/doc',
      'share/terminfo',
      'lib/terminfo',
    ];
    for (const path of [...extra.map((name) => `bin/${name}`), ...unused]) {
      await rm(join(prefix, path), { recursive: true, force: true });
    }
    await run(['find', join(prefix, 'lib'), '-name', '*.a', '-delete']);
    // conda writes the prefix into the programs, which look for the time zones there.
    await writeEntries(root, { [prefix]: { link: home } });
  };
  return { name: `postgres-${version}`, inputs: [version, home], fill };
}

export function postgresRelease(tag: string, version: string): Image {
  const [major] = version.split('.');
  const home = `/usr/lib/postgresql/${major}`;
  return {
    name: `docker.io/library/postgres:${tag}`,
    layers: [debianBase, system, server(version, home)],
    config: {
      Env: [
        `PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:${home}/bin`,
        `PG_MAJOR=${major}`,
        `PGDATA=/var/lib/postgresql/${major}/docker`,
      ],
    },
  };
}

export const postgres = postgresRelease('18', '18.6');
