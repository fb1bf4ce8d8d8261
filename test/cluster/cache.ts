import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { withLock } from './lock.ts';

const { KPLAN_TEST_CACHE, XDG_CACHE_HOME } = process.env;
export const cacheFolder = resolve(
  KPLAN_TEST_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'kplan-test'),
);

/** The cache's folder `name`. `fill` makes its content the first time, and again if it was interrupted. */
export async function cached(name: string, fill: (folder: string) => Promise<unknown>) {
  const folder = join(cacheFolder, name);
  const marker = join(folder, '.complete');
  if (existsSync(marker)) return folder;
  await withLock(folder, async () => {
    if (existsSync(marker)) return;
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder, { recursive: true });
    await fill(folder);
    await writeFile(marker, '');
  });
  return folder;
}
