// Debian's docker-registry on loopback, for one test.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { cached } from '../cluster/cache.ts';
import { findProgram, say } from '../cluster/command.ts';
import { unpackDebian } from '../cluster/debian.ts';
import { startProcess } from './process.ts';
import { scratchFolder } from './run-folder.ts';

type Context = Pick<TestContext, 'onTestFinished' | 'skip'>;

/** Unpacked and not installed, since installing starts a service. */
async function registryProgram(context: Context) {
  const installed = findProgram('docker-registry');
  if (installed) return installed;
  if (!findProgram('apt-get')) {
    const reason = 'this test needs docker-registry on the PATH, or apt-get to fetch it';
    if (process.env.CI === 'true') throw new Error(reason);
    context.skip(reason);
  }
  const root = await cached('docker-registry', (folder) => {
    say(`fetching docker-registry into ${folder}`);
    return unpackDebian(['docker-registry'], folder);
  });
  return join(root, 'usr/bin/docker-registry');
}

/** `auth` and `tls` are those parts of the registry's own configuration. */
export async function startRegistry(context: Context, { auth, tls }: { auth?: object; tls?: object } = {}) {
  const program = await registryProgram(context);
  const folder = await scratchFolder();
  const storage = { filesystem: { rootdirectory: join(folder, 'data') } };
  const file = join(folder, 'config.yaml');
  await writeFile(file, JSON.stringify({ version: 0.1, storage, auth, http: { addr: '127.0.0.1:0', tls } }));
  const server = startProcess(program, ['serve', file]);
  context.onTestFinished(async () => {
    server.kill('SIGKILL');
    await server.done;
  });
  const [, host] = await server.waitFor(/listening on (127\.0\.0\.1:\d+)/);
  return {
    host: host!,
    /** The file in which the registry keeps a blob or a manifest. */
    fileOf: (digest: string) => {
      const hex = digest.replace('sha256:', '');
      return join(folder, 'data/docker/registry/v2/blobs/sha256', hex.slice(0, 2), hex, 'data');
    },
  };
}
