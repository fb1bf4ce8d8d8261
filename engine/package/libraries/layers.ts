// This module reads the libraries that a package imports, from the package's own files, where they are embedded.
import { posix } from 'node:path';
import { Limits } from '../../api/limits.ts';
import { valueAt } from '../../template/data.ts';
import type { Place } from '../../template/source.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';
import { InputError } from '../../util/errors.ts';
import type { Findings } from '../findings.ts';
import type { PackageFiles } from '../package.ts';
import { digestOf, embeddedFiles, findYamlFile } from '../package-files.ts';
import { readLibraryFiles, type OwnFiles } from '../read-yaml-files.ts';

/** A layer is a package or one of its libraries. */
export interface Layer extends OwnFiles {
  /** What messages put before the names of its files: empty for the package, or a path that ends in a slash. */
  folder: string;
  files: PackageFiles;
  /** The libraries that it imports, directly or not. */
  below: ReadonlySet<Layer>;
  /** Those of them that are not reached only through a whole package, and are not one. */
  libraries: ReadonlySet<Layer>;
  /** The entry of the package's `imports` through which it was first reached. */
  importedAt?: Place;
}

/** Returns the package and then each library once, or undefined if a library is missing or broken. */
export function readLayers(files: PackageFiles, own: OwnFiles, findings: Findings): Layer[] | undefined {
  // A library that is reached in two ways is embedded twice, with the same files.
  const byDigest = new Map<string, Layer | undefined>();

  function withImports(layer: Omit<Layer, 'below' | 'libraries'>, depth: number): Layer | undefined {
    if (depth > Limits.childDepth)
      throw new InputError(`libraries are nested more than ${Limits.childDepth} deep`);
    const imported = importsOf(layer.operatorFile).map(({ reference, place }) => {
      const embedded = embeddedFiles(layer.files, reference);
      if (!embedded) {
        // The code that tried to read the library may already have reported the cause.
        if (!findings.all.some(({ check }) => check === 'import'))
          findings.error('import', place, `the library ${reference} is not embedded`);
        return undefined;
      }
      const digest = digestOf(embedded);
      if (!byDigest.has(digest)) {
        const folder = folderOf(layer.folder, reference);
        const read = readLibraryFiles(embedded, folder, findings);
        const params = findYamlFile(embedded, 'params');
        if (read && params && !read.paramsFile)
          findings.warn(
            'import',
            place,
            `${folder}${params.name} is empty, so the library has no parameters`,
          );
        const importedAt = layer.importedAt ?? place;
        byDigest.set(
          digest,
          read && withImports({ ...read, folder, files: embedded, importedAt }, depth + 1),
        );
      }
      return byDigest.get(digest);
    });
    if (!imported.every((each) => each !== undefined)) return undefined;
    return {
      ...layer,
      below: new Set(imported.flatMap((each) => [each, ...each.below])),
      libraries: new Set(imported.flatMap((each) => (each.isPackage ? [] : [each, ...each.libraries]))),
    };
  }

  const top = withImports({ ...own, folder: '', files }, 0);
  return top && [top, ...top.below];
}

/** It skips an entry that is not text, which the schema reports. */
export function importsOf(operatorFile: YamlDocument | undefined): { reference: string; place: Place }[] {
  const imports = valueAt(operatorFile?.value, ['imports']);
  if (!operatorFile || !Array.isArray(imports)) return [];
  return imports.flatMap((reference, index) =>
    typeof reference === 'string' && reference !== ''
      ? { reference, place: operatorFile.place(['imports', index]) }
      : [],
  );
}

function folderOf(importer: string, reference: string): string {
  if (reference.includes('://') || posix.isAbsolute(reference)) return reference.replace(/\/?$/, '/');
  return importer.includes('://') ? `${importer}${reference}/` : posix.join(importer, reference, '/');
}
