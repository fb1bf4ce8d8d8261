// Loads a package from any source, embeds its child packages, libraries and charts, and verifies the result.
import type { ChartChoice } from '../api/charts.ts';
import { Limits } from '../api/limits.ts';
import { chartPath, encodeChart } from '../package/charts/chart.ts';
import { chartReferencesOf, embeddingsOf } from '../package/child-references.ts';
import { Findings } from '../package/findings.ts';
import type { Package, PackageFiles } from '../package/package.ts';
import { checkFilesSize, embeddedFiles, embeddedFolder } from '../package/package-files.ts';
import { verifyFiles } from '../package/verify/verify.ts';
import { InputError } from '../util/errors.ts';
import { findSource, type PackageSource } from './locate.ts';

interface Ancestor {
  identity: string;
  reference: string;
  isLibrary?: boolean;
}

/** Reads a package and its children, and refuses it if verification finds an error. A path is relative to `base`. */
export async function loadPackage(reference: string, base = '.', choice: ChartChoice = {}): Promise<Package> {
  return loadSource(findSource(reference, base, choice), reference);
}

export async function loadSource(source: PackageSource, reference: string): Promise<Package> {
  const findings = new Findings();
  const files = await readWithChildren(source, { reference }, [], findings);
  const verified = await verifyFiles(files, findings, { warnings: false });
  const error = findings.toError();
  if (error || !verified) throw error ?? new InputError(`${reference} is not a valid package`);
  return verified.pkg;
}

/** Returns the files of a package or a library, with its children embedded. A child that cannot be read becomes a finding. */
export async function readPackageFiles(
  reference: string,
  findings: Findings,
  choice: ChartChoice = {},
): Promise<PackageFiles> {
  return readWithChildren(
    findSource(reference, '.', { ...choice, library: true }),
    { reference },
    [],
    findings,
  );
}

async function readWithChildren(
  source: PackageSource,
  named: Omit<Ancestor, 'identity'>,
  ancestors: Ancestor[],
  findings?: Findings,
): Promise<PackageFiles> {
  const lineage = [...ancestors, { identity: source.identity, ...named }];
  const chain = lineage.map((ancestor) => ancestor.reference).join(' -> ');
  if (ancestors.some(({ identity }) => identity === source.identity))
    throw new InputError(`${named.isLibrary ? 'imports' : 'Operator tasks'} form a cycle: ${chain}`);
  if (ancestors.length > Limits.childDepth)
    throw new InputError(`packages are nested more than ${Limits.childDepth} deep: ${chain}`);
  const files = await source.read();
  if (named.isLibrary && Object.keys(files).length === 0)
    throw new InputError(`${named.reference} is not a library: it has no templates/, files/ or params.yaml`);
  for (const { kind, reference, place } of embeddingsOf(files)) {
    if (embeddedFiles(files, reference)) continue;
    try {
      const isLibrary = kind === 'import';
      const found = await source.findChild(reference, { library: isLibrary });
      const embedded = await readWithChildren(found, { reference, isLibrary }, lineage);
      const folder = embeddedFolder(reference);
      for (const [path, text] of Object.entries(embedded)) files[folder + path] = text;
    } catch (error) {
      if (!findings || !(error instanceof InputError)) throw error;
      findings.error(kind, place, error.message);
    }
    checkFilesSize(files);
  }
  await embedCharts(source, files, findings);
  return files;
}

async function embedCharts(source: PackageSource, files: PackageFiles, findings?: Findings): Promise<void> {
  for (const { reference, place } of chartReferencesOf(files)) {
    try {
      files[chartPath(reference)] ??= encodeChart(await source.readChart(reference));
    } catch (error) {
      if (!findings || !(error instanceof InputError)) throw error;
      findings.error('chart', place, error.message);
    }
    checkFilesSize(files);
  }
}
