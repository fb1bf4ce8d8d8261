import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { TestContext } from 'vitest';
import { stringify } from 'yaml';
import { scratchFolder } from './run-folder.ts';

/** Writes files into a new folder, which goes when the test ends. An object is written as YAML. */
export async function writePackage(
  context: Pick<TestContext, 'onTestFinished'>,
  files: Record<string, string | Uint8Array | object>,
) {
  const folder = await scratchFolder();
  context.onTestFinished(() => rm(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    const verbatim = typeof content === 'string' || content instanceof Uint8Array;
    const style = { compat: 'yaml-1.1', lineWidth: 0, aliasDuplicateObjects: false };
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, verbatim ? content : stringify(content, style));
  }
  return folder;
}
