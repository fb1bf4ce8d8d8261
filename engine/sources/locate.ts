// Works out what a package reference means: a folder, a shipped operator, an archive, a URL or an OCI artifact.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { Limits } from '../api/limits.ts';
import type { PackageFiles } from '../package/package.ts';
import { OPERATOR_FILES } from '../package/package-files.ts';
import { unreadable } from '../package/text-file.ts';
import { InputError } from '../util/errors.ts';
import { didYouMean } from '../util/suggest.ts';
import type { ArchiveContents } from './archive/contents.ts';
import { readDocuments, readFolder } from './folder.ts';
import { shippedOperators } from './shipped.ts';

/** A place from which one package can be read. */
export interface PackageSource {
  /** Is the same for any two references to one package. */
  identity: string;
  folder?: string;
  read(): Promise<PackageFiles>;
  /** Reads the package's README and licence. */
  documents(): Promise<Record<string, string>>;
  /** Finds a package that one of its Operator tasks names, or a library that it imports. */
  findChild(reference: string, wanted: Wanted): Promise<PackageSource>;
}

/** A library needs no operator.yaml. */
interface Wanted {
  library?: boolean;
}

const URL_START = /^[a-z]+:\/\//;

/** Returns the reference for messages, without a URL's password or signed query. */
export function shownReference(reference: string): string {
  return URL_START.test(reference) ? reference.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/s, '') : reference;
}

/** `base` is the folder that a path is relative to. */
export function findSource(reference: string, base: string, wanted: Wanted = {}): PackageSource {
  if (URL_START.test(reference)) return remoteSource(reference, wanted);
  const path = resolve(base, reference);
  if (OPERATOR_FILES.some((name) => existsSync(join(path, name)))) return folderSource(path);
  const shipped = shippedOperators();
  const folder = shipped.get(reference);
  if (folder !== undefined) return folderSource(folder);
  if (!existsSync(path)) {
    const names = [...shipped.keys()];
    const hint = didYouMean(reference, names) || ` (shipped: ${names.join(', ') || 'none'})`;
    throw new InputError(`there is no package ${reference}: no such folder, file or shipped operator${hint}`);
  }
  return localSource(reference, path, wanted);
}

function localSource(reference: string, path: string, wanted: Wanted): PackageSource {
  const entry = statSync(path);
  if (entry.isDirectory() && wanted.library) return folderSource(path);
  if (entry.isDirectory()) throw new InputError(`${reference} is not a package: it has no operator.yaml`);
  if (OPERATOR_FILES.includes(basename(path))) return folderSource(dirname(path));
  if (!entry.isFile() || !/\.(tgz|tar\.gz)$/i.test(path))
    throw new InputError(
      `${reference} is not a package: give the folder that holds operator.yaml, or a .tgz`,
    );
  if (entry.size > Limits.archiveBytes)
    throw new InputError(`${reference} is larger than ${Limits.archiveBytes / 2 ** 20} MiB`);
  return archiveSource(reference, wanted, () =>
    readFile(path).catch((error: unknown) => Promise.reject(unreadable(reference, error))),
  );
}

function folderSource(path: string): PackageSource {
  const folder = realpathSync(path);
  const reading = async <T>(read: (folder: string) => T): Promise<T> => {
    try {
      return read(path);
    } catch (error) {
      throw unreadable(path, error);
    }
  };
  return {
    identity: folder,
    folder,
    read: () => reading(readFolder),
    documents: () => reading(readDocuments),
    findChild: async (reference, wanted) => {
      const isPath = reference.includes('/') && !URL_START.test(reference);
      if (wanted.library && isPath && !existsSync(resolve(folder, reference)))
        throw new InputError(`there is no library ${reference}: no such folder or file`);
      return findSource(reference, folder, wanted);
    },
  };
}

function remoteSource(reference: string, wanted: Wanted): PackageSource {
  if (reference.startsWith('oci://'))
    return archiveSource(reference, wanted, async () => (await import('./oci/artifact.ts')).pull(reference));
  const name = shownReference(reference);
  if (!/^https?:/.test(reference))
    throw new InputError(`cannot read ${name}: a URL begins with https://, http:// or oci://`);
  return archiveSource(name, wanted, async () => (await import('./archive/download.ts')).download(reference));
}

function archiveSource(name: string, { library }: Wanted, fetch: () => Promise<Uint8Array>): PackageSource {
  let contents: Promise<ArchiveContents> | undefined;
  const open = async (): Promise<ArchiveContents> => {
    const { ArchiveContents } = await import('./archive/contents.ts');
    return ArchiveContents.of(await fetch(), name, library);
  };
  return withinArchive(name, '', () => (contents ??= open()));
}

/** An archive cannot make us read the user's files or fetch more: its children are inside it, or shipped. */
function withinArchive(name: string, root: string, open: () => Promise<ArchiveContents>): PackageSource {
  return {
    identity: `${name}#${root}`,
    read: async () => (await open()).files(),
    documents: async () => (await open()).documents(),
    findChild: async (reference, { library }) => {
      const child = (await open()).at(reference, library);
      if (child) return withinArchive(name, child.root, async () => child);
      const shipped = shippedOperators().get(reference);
      if (shipped !== undefined) return folderSource(shipped);
      throw new InputError(
        `${name} does not hold the ${library ? 'library' : 'package'} ${reference}: kplan package create embeds ${library ? 'libraries' : 'children'}`,
      );
    },
  };
}
