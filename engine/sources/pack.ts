import type { Package } from '../package/package.ts';
import { packArchive, unpackArchive } from './archive.ts';
import { loadSource } from './load.ts';
import { findSource } from './locate.ts';

export interface PackedPackage {
  package: Package;
  archive: Buffer;
}

/** A verified package as a .tgz: its files, its children, its README and its licence. */
export async function packPackage(reference: string): Promise<PackedPackage> {
  const source = findSource(reference, '.');
  const pkg = await loadSource(source, reference);
  const texts = Object.entries({ ...(await source.documents()), ...pkg.files });
  const placed = texts.map(([path, text]) => [`${pkg.operator.name}/${path}`, text] as const);
  const archive = await packArchive(Object.fromEntries(placed));
  // What passes an archive's limits must not be published, since nobody could install it.
  await unpackArchive(archive, 'the result');
  return { package: pkg, archive };
}
