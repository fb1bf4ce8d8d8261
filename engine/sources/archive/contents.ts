// Finds the package, and its children, among an archive's entries.
import { posix } from 'node:path';
import type { PackageFiles } from '../../package/package.ts';
import {
  decodePackageFile,
  isDocument,
  isPackageFile,
  OPERATOR_FILES,
  PackageSize,
} from '../../package/package-files.ts';
import { InputError } from '../../util/errors.ts';
import type { Entries } from './tgz.ts';

/** One package inside an archive. */
export class ArchiveContents {
  private constructor(
    readonly entries: Entries,
    /** The package's folder in the archive. It is empty, or ends in a slash. */
    readonly root: string,
  ) {}

  /** The package is at the top, or in the one folder there that holds an operator.yaml. A library needs none. */
  static of(entries: Entries, name: string, library = false): ArchiveContents {
    const top = new ArchiveContents(entries, '');
    const folders = [...new Set([...entries.keys()].map((path) => path.split('/', 1).join('')))];
    const find = (asLibrary: boolean): ArchiveContents[] =>
      top.at('.', asLibrary) ? [top] : folders.flatMap((folder) => top.at(folder, asLibrary) ?? []);
    const packages = find(false);
    const [found, other] = packages.length === 0 && library ? find(true) : packages;
    if (!found) throw new InputError(`${name} is not a package: it has no operator.yaml`);
    if (other)
      throw new InputError(`${name} holds several packages, such as ${found.root} and ${other.root}`);
    return found;
  }

  /** Returns the package or library at a path relative to this one, if the archive has it. */
  at(path: string, library = false): ArchiveContents | undefined {
    const root = posix.join(this.root, path, '/').replace(/^\.\/$/, '');
    const holdsOne = library
      ? [...this.entries.keys()].some(
          (each) => each.startsWith(root) && isPackageFile(each.slice(root.length)),
        )
      : OPERATOR_FILES.some((name) => this.entries.has(root + name));
    return holdsOne ? new ArchiveContents(this.entries, root) : undefined;
  }

  files(): PackageFiles {
    return this.texts(isPackageFile);
  }

  documents(): Record<string, string> {
    return this.texts(isDocument);
  }

  private texts(isWanted: (path: string) => boolean): Record<string, string> {
    const wanted = [...this.entries]
      .filter(([path]) => path.startsWith(this.root) && isWanted(path.slice(this.root.length)))
      .map(([path, bytes]) => [path.slice(this.root.length), bytes] as const);
    const size = new PackageSize();
    for (const [path, bytes] of wanted) size.add(path, bytes.length);
    return Object.fromEntries(wanted.map(([path, bytes]) => [path, decodePackageFile(path, bytes)]));
  }
}
