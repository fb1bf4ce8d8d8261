import { existsSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withLock } from '../cluster/lock.ts';

/** Shared by all workers, and removed when the test run ends. */
export function runFolder() {
  const folder = process.env.KPLAN_TEST_RUN_FOLDER;
  if (!folder) throw new Error('KPLAN_TEST_RUN_FOLDER is not set: run this through vitest');
  return folder;
}

export function scratchFolder() {
  return mkdtemp(join(runFolder(), 'scratch-'));
}

const begun = new Map<string, Promise<void>>();

/** Does `work` in the first worker that asks; the others wait for it. */
export function oncePerRun(name: string, work: () => Promise<unknown>) {
  const marker = join(runFolder(), `${name}.done`);
  const done =
    begun.get(name) ??
    withLock(marker, async () => {
      if (existsSync(marker)) return;
      await work();
      await writeFile(marker, '');
    });
  begun.set(name, done);
  return done;
}
