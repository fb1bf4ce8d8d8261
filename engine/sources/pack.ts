// Builds the archive that `package create` and `package push` publish.
import type { ChartChoice } from '../api/charts.ts';
import type { Package } from '../package/package.ts';
import { packArchive, unpackArchive } from './archive/tgz.ts';
import { loadSource } from './load.ts';
import { findSource } from './locate.ts';

/** A verified package and its .tgz. */
export interface PackedPackage {
  package: Package;
  archive: Buffer;
}

/** Verifies a package, and packs its files, its children, its README and its licence. */
export async function packPackage(reference: string, choice?: ChartChoice): Promise<PackedPackage> {
  const source = findSource(reference, '.', choice);
  const pkg = await loadSource(source, reference);
  const texts = Object.entries({ ...(await source.documents()), ...pkg.files });
  const placed = texts.map(([path, text]) => [`${pkg.operator.name}/${path}`, text] as const);
  const archive = await packArchive(Object.fromEntries(placed));
  // An archive that exceeds the limits must not be published, because nobody could install it.
  await unpackArchive(archive, 'the result');
  return { package: pkg, archive };
}
