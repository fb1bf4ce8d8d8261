// Reads a package's files from a folder.
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { PackageFiles } from '../package/package.ts';
import {
  checkPackageSize,
  decodePackageFile,
  isDocument,
  isPackageFile,
  PACKAGE_FOLDERS,
} from '../package/package-files.ts';
import { unreadable } from '../package/text-file.ts';
import { InputError } from '../util/errors.ts';

/** Reads synchronously, which for a few small files is several times faster. */
export function readFolder(folder: string): PackageFiles {
  const root = realpathSync(folder);
  const files: PackageFiles = {};
  let [count, bytes] = [0, 0];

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
      checkPackageSize(++count, (bytes += entry.size));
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
