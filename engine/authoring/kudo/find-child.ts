// Finds a KUDO package's child packages on disk.
import { dirname, join, relative, resolve } from 'node:path';
import { Unconvertible } from './findings.ts';
import { isFile } from './read-package.ts';

/** The packages in KUDO's own repository stand side by side, each at NAME/operator. */
function repositoryFolders(parent: string, name: string): string[] {
  const folders: string[] = [];
  for (let folder = resolve(parent); folder !== dirname(folder); folder = dirname(folder)) {
    const beside = join(parent, relative(parent, dirname(folder)), name);
    folders.push(join(beside, 'operator'), ...(folders.length === 0 ? [beside] : []));
  }
  return folders;
}

/** Returns the folder of the package that a KudoOperator task names. Nothing is downloaded. */
export async function findChild(
  reference: string,
  parent: string,
  given: Map<string, string>,
): Promise<string> {
  const folder = given.get(reference);
  if (folder !== undefined) return folder;
  const isName = /^\w[\w-]*$/.test(reference);
  for (const candidate of isName ? repositoryFolders(parent, reference) : [join(parent, reference)]) {
    if (resolve(candidate) !== resolve(parent) && (await isFile(join(candidate, 'operator.yaml'))))
      return candidate;
  }
  throw new Unconvertible(
    `cannot find the KUDO package ${reference}; unpack it and add --child ${reference}=DIR`,
  );
}
