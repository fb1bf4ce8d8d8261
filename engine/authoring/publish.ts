// Packs a package into an archive, and publishes it to a registry.
import type { ChartChoice } from '../api/charts.ts';
import { sha256Of } from '../sources/archive/tgz.ts';
import type { Pushed } from '../sources/oci/artifact.ts';
import { packPackage } from '../sources/pack.ts';

export async function createArchive(
  reference: string,
  choice?: ChartChoice,
): Promise<{ fileName: string; archive: Uint8Array; sha256: string }> {
  const { package: pkg, archive } = await packPackage(reference, choice);
  const { name, operatorVersion } = pkg.operator;
  return { fileName: `${name}-${operatorVersion}.tgz`, archive, sha256: sha256Of(archive) };
}

export async function pushPackage(
  reference: string,
  target: string,
  { force, ...choice }: ChartChoice & { force?: boolean },
): Promise<Pushed> {
  const { push } = await import('../sources/oci/artifact.ts');
  return push(await packPackage(reference, choice), target, { force });
}
