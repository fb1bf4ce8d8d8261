import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { didYouMean } from '../template/suggest.ts';
import { InputError } from '../values/errors.ts';
import { readFolder } from './folder.ts';
import type { PackageFiles } from './package.ts';
import { shippedOperators } from './shipped.ts';
import { unreadable } from './text-file.ts';

export interface PackageSource {
  /** The same for two references to one package. */
  identity: string;
  /** Set for a folder: what its Operator tasks' paths are relative to. */
  folder?: string;
  read(): Promise<PackageFiles>;
}

const OPERATOR_FILES = ['operator.yaml', 'operator.yml'];

/** `base` is the folder that a path is relative to; without one, no path is followed. */
export function findSource(reference: string, base: string | undefined): PackageSource {
  if (/^[a-z]+:\/\//.test(reference))
    throw new InputError(`cannot read ${reference}: give a folder or a shipped operator's name`);
  const path = base === undefined ? undefined : resolve(base, reference);
  if (path !== undefined && OPERATOR_FILES.some((name) => existsSync(join(path, name))))
    return folderSource(path);
  const shipped = shippedOperators();
  const folder = shipped.get(reference);
  if (folder !== undefined) return folderSource(folder);
  if (path === undefined || !existsSync(path)) {
    const names = [...shipped.keys()];
    const hint = didYouMean(reference, names) || ` (shipped: ${names.join(', ') || 'none'})`;
    throw new InputError(`there is no package ${reference}: no such folder, file or shipped operator${hint}`);
  }
  if (statSync(path).isDirectory())
    throw new InputError(`${reference} is not a package: it has no operator.yaml`);
  if (OPERATOR_FILES.includes(basename(path))) return folderSource(dirname(path));
  throw new InputError(`${reference} is not a package: give the folder that holds operator.yaml`);
}

function folderSource(path: string): PackageSource {
  const folder = realpathSync(path);
  return {
    identity: folder,
    folder,
    read: async () => {
      try {
        return readFolder(path);
      } catch (error) {
        throw unreadable(path, error);
      }
    },
  };
}
