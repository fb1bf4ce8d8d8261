import { mkdir, readlink, rm, symlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** The lock is a link to its holder's process ID, so that one left by a killed process can be broken. */
async function tryLock(lock: string) {
  try {
    await symlink(String(process.pid), lock);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    const holder = await readlink(lock).catch(() => undefined);
    if (holder && !isRunning(Number(holder))) await rm(lock, { force: true });
    return false;
  }
}

/** Runs `work` while no other process works on `path`. */
export async function withLock<T>(path: string, work: () => Promise<T>) {
  const lock = `${path}.lock`;
  await mkdir(dirname(lock), { recursive: true });
  while (!(await tryLock(lock))) await sleep(200);
  try {
    return await work();
  } finally {
    await rm(lock, { force: true });
  }
}
