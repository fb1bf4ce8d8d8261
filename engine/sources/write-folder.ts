// Writes a new package into a folder, without overwriting anything.
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError, messageOf } from '../util/errors.ts';

export async function requireEmpty(out: string): Promise<void> {
  const entries = await readdir(out).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw new InputError(`cannot write a package to ${out}: ${error.message}`);
  });
  if (entries.some((name) => name !== '.git' && name !== '.DS_Store'))
    throw new InputError(`${out} is not empty; name a new folder`);
}

/** Never overwrites a file. */
export async function writeFiles(out: string, files: Record<string, string | Uint8Array>): Promise<void> {
  try {
    for (const [path, text] of Object.entries(files)) {
      await mkdir(dirname(join(out, path)), { recursive: true });
      await writeFile(join(out, path), text, { flag: 'wx' });
    }
  } catch (error) {
    throw new InputError(`cannot write a package to ${out}: ${messageOf(error)}`);
  }
}
