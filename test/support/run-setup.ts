import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Makes the folder that the workers of one test run share. */
export default async function setup() {
  const folder = await mkdtemp(join(tmpdir(), 'kplan-test-'));
  process.env.KPLAN_TEST_RUN_FOLDER = folder;
  return () => rm(folder, { recursive: true, force: true });
}
