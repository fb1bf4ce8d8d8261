import { mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cacheFolder } from './cache.ts';
import { findProgram, run, say } from './command.ts';
import { withLock } from './lock.ts';

const isRoot = process.getuid?.() === 0;

async function aptGet(args: string[], cwd?: string) {
  // Only root may refresh the machine's package lists, so anyone else keeps lists in the cache.
  const lists = join(cacheFolder, 'apt-lists');
  if (!isRoot) await mkdir(join(lists, 'partial'), { recursive: true });
  const own = isRoot ? [] : ['-o', `Dir::State::Lists=${lists}`, '-o', `Dir::Cache=${lists}`];
  const apt = (more: string[]) =>
    run(['apt-get', '-qq', '-y', '-o', 'DPkg::Lock::Timeout=300', ...own, ...more], {
      cwd,
      env: { DEBIAN_FRONTEND: 'noninteractive' },
    });
  // A new machine has no lists, and an old one has stale ones.
  const refreshAndRepeat = async () => {
    // One unreachable source among several fails the update, though the rest may be all we need.
    await apt(['update']).catch((error: Error) => say(error.message));
    return apt(args);
  };
  await withLock(join(cacheFolder, 'apt'), () => apt(args).catch(refreshAndRepeat));
}

/** Installs on this machine the package of each program that is missing, and says so first. */
export async function requirePrograms(packagesByProgram: Record<string, string>) {
  const missing = Object.entries(packagesByProgram).filter(([program]) => !findProgram(program));
  if (missing.length === 0) return;
  const packages = [...new Set(missing.map(([, name]) => name))];
  if (!isRoot || !findProgram('apt-get')) {
    throw new Error(`the test cluster needs these system packages; install them: ${packages.join(' ')}`);
  }
  say(`installing system packages on this machine: ${packages.join(' ')}`);
  await aptGet(['install', '--no-install-recommends', ...packages]);
}

/** Unpacks packages into `root` without installing them or running their scripts. */
export async function unpackDebian(packages: string[], root: string, { dependencies = false } = {}) {
  const downloads = await mkdtemp(join(tmpdir(), 'kplan-debs-'));
  try {
    if (dependencies) {
      // Told that nothing is installed, apt fetches all that the packages need.
      await mkdir(join(downloads, 'partial'));
      await writeFile(join(downloads, 'status'), '');
      const settings = [
        `Dir::State::status=${downloads}/status`,
        `Dir::Cache::archives=${downloads}`,
        'Dir::Cache::pkgcache=',
        'Dir::Cache::srcpkgcache=',
      ];
      await aptGet([
        ...settings.flatMap((setting) => ['-o', setting]),
        'install',
        '--no-install-recommends',
        '-d',
        ...packages,
      ]);
    } else {
      await aptGet(['download', ...packages], downloads);
    }
    const unpack = `set -eo pipefail; for deb; do
      dpkg-deb --fsys-tarfile "$deb" |
        tar -x -C "$0" --keep-directory-symlink --exclude=./usr/share/{doc,man,info,locale}
    done`;
    const archives = (await readdir(downloads)).filter((name) => name.endsWith('.deb'));
    await run(['bash', '-c', unpack, root, ...archives], { cwd: downloads });
  } finally {
    await rm(downloads, { recursive: true, force: true });
  }
}
