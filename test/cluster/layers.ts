// The parts that test images are made of. Each is built once and kept in the cache.
import { createHash } from 'node:crypto';
import { createReadStream, readFileSync } from 'node:fs';
import { chmod, mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { cached } from './cache.ts';
import { run, say } from './command.ts';
import { installConda } from './conda.ts';
import { requirePrograms, unpackDebian } from './debian.ts';

export interface Layer {
  name: string;
  /** Everything that the content depends on, as JSON. When it changes, the layer is built again. */
  inputs: unknown;
  fill: (root: string) => Promise<unknown>;
}

export function sha256(content: string | Buffer) {
  return createHash('sha256').update(content).digest('hex');
}

export async function buildLayer({ name, inputs, fill }: Layer) {
  const folder = await cached(`layers/${name}-${sha256(JSON.stringify(inputs)).slice(0, 12)}`, async (to) => {
    say(`building the image layer ${name}`);
    const root = join(to, 'root');
    await mkdir(root);
    await fill(root);
    // Whatever the umask was, any UID must be able to read the image.
    const ownership = ['--owner=0', '--group=0', '--numeric-owner', '--mode=a+rX'];
    await run(['tar', '-cf', join(to, 'layer.tar'), ...ownership, '-C', root, '.']);
    await rm(root, { recursive: true });
    const hash = createHash('sha256');
    await pipeline(createReadStream(join(to, 'layer.tar')), hash);
    await writeFile(join(to, 'digest'), hash.digest('hex'));
  });
  return { archive: join(folder, 'layer.tar'), digest: await readFile(join(folder, 'digest'), 'utf8') };
}

/** Text (executable if it begins with `#!`), a symbolic link, a copy of a local file, or a folder. */
type Entry = string | { link: string } | { copy: string } | { folder: number };

export async function writeEntries(root: string, entries: Record<string, Entry>) {
  for (const [name, entry] of Object.entries(entries)) {
    const path = join(root, name);
    await mkdir(dirname(path), { recursive: true });
    if (typeof entry === 'string') {
      await writeFile(path, entry, { mode: entry.startsWith('#!') ? 0o755 : 0o644 });
    } else if ('link' in entry) {
      await symlink(entry.link, path);
    } else if ('copy' in entry) {
      await run(['cp', '--dereference', entry.copy, path]);
    } else {
      await mkdir(path, { recursive: true });
      await chmod(path, entry.folder);
    }
  }
}

/** On a Debian layer, `/bin`, `/sbin` and `/lib` are links: write to `/usr/...` instead. */
export function filesLayer(name: string, entries: Record<string, Entry>): Layer {
  return {
    name,
    get inputs() {
      const copies = Object.values(entries).filter((entry) => typeof entry !== 'string' && 'copy' in entry);
      return [entries, copies.map(({ copy }) => sha256(readFileSync(copy)))];
    },
    fill: (root) => writeEntries(root, entries),
  };
}

/** Debian packages with all that they depend on. `entries` stand in for what their scripts would make. */
export function debianLayer(name: string, packages: string[], entries: Record<string, Entry> = {}): Layer {
  const fill = async (root: string) => {
    for (const merged of ['bin', 'sbin', 'lib', 'lib64']) {
      await writeEntries(root, { [`usr/${merged}`]: { folder: 0o755 }, [merged]: { link: `usr/${merged}` } });
    }
    await unpackDebian(packages, root, { dependencies: true });
    await writeEntries(root, entries);
  };
  return { name, inputs: [packages, entries], fill };
}

/** The jars of `group:artifact:version` coordinates and of their run-time dependencies, in one folder. */
export function mavenLayer(name: string, artifacts: string[], into: string): Layer {
  const element = (coordinates: string) => {
    const [group, artifact, version] = coordinates.split(':');
    return `<groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>`;
  };
  const fill = async (root: string) => {
    await requirePrograms({ mvn: 'maven' });
    const dependencies = artifacts.map((artifact) => `<dependency>${element(artifact)}</dependency>`);
    const pom = join(dirname(root), 'pom.xml');
    await writeFile(
      pom,
      `<project><modelVersion>4.0.0</modelVersion>${element('test:image:1')}
        <dependencies>${dependencies.join('')}</dependencies></project>`,
    );
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';
    await run([
      'mvn',
      '-B',
      '-q',
      '-f',
      pom,
      goal,
      '-DincludeScope=runtime',
      `-DoutputDirectory=${root}${into}`,
    ]);
  };
  return { name, inputs: [artifacts, into], fill };
}

/** conda-forge packages under a prefix. They need a C library below them, such as `debianBase` has. */
export function condaLayer(name: string, packages: string[], into = '/usr/local'): Layer {
  return { name, inputs: [packages, into], fill: (root) => installConda(packages, join(root, into)) };
}
