// Reads a package's files from a folder, or its archive from a file.
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { Limits } from '../api/limits.ts';
import type { PackageFiles } from '../package/package.ts';
import {
  decodePackageFile,
  isDocument,
  isPackageFile,
  PACKAGE_FOLDERS,
  PackageSize,
} from '../package/package-files.ts';
import { unreadable } from '../package/text-file.ts';
import { InputError } from '../util/errors.ts';

/** Reads synchronously, which for a few small files is several times faster. */
export function readFolder(folder: string): PackageFiles {
  const root = realpathSync(folder);
  const files: PackageFiles = {};
  const size = new PackageSize();

  function visit(path: string, above: readonly string[]): void {
    const real = realpathSync(join(root, path));
    // A package from elsewhere must not carry the user's own files into the cluster.
    if (!real.startsWith(root + sep))
      throw new InputError(`${path} is a link that leads out of the package: copy the file in`);
    const entry = statSync(real);
    if (entry.isDirectory()) {
      if (above.includes(real)) throw new InputError(`${path} is a link to a folder that contains it`);
      for (const name of readdirSync(real).sort()) tryVisit(`${path}/${name}`, [...above, real]);
    } else if (isPackageFile(path)) {
      if (!entry.isFile()) throw new InputError(`${path} is not a regular file`);
      size.add(path, entry.size);
      files[path] = decodePackageFile(path, readFileSync(real));
    }
  }

  function tryVisit(path: string, above: readonly string[]): void {
    if (!isPackageFile(path) && !PACKAGE_FOLDERS.includes(path) && !path.startsWith('embedded/')) return;
    try {
      visit(path, above);
    } catch (error) {
      throw unreadable(join(folder, path), error);
    }
  }

  for (const name of readdirSync(root).sort()) tryVisit(name, []);
  return files;
}

/** Reads the README and the licence. A link is skipped, because its target would be published. */
export function readDocuments(folder: string): Record<string, string> {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(
    (entry) => entry.isFile() && isDocument(entry.name),
  );
  return Object.fromEntries(
    entries.map(({ name }) => [name, decodePackageFile(name, readFileSync(join(folder, name)))]),
  );
}

export async function readArchiveFile(path: string, name: string): Promise<Buffer> {
  if (statSync(path).size > Limits.archiveBytes)
    throw new InputError(`${name} is larger than ${Limits.archiveBytes / 2 ** 20} MiB`);
  return readFile(path).catch((error: unknown) => Promise.reject(unreadable(name, error)));
}
