// Loads a package from any source, embeds its child packages, and verifies the result.
import { Limits } from '../api/limits.ts';
import { Findings } from '../package/findings.ts';
import type { Package, PackageFiles } from '../package/package.ts';
import { checkFilesSize, embeddedFiles, embeddedFolder, findYamlFile } from '../package/package-files.ts';
import { verifyFiles } from '../package/verify/verify.ts';
import { valueAt } from '../template/data.ts';
import { SourceError, type Place } from '../template/source.ts';
import { readYamlDocuments } from '../template/yaml/read.ts';
import { InputError } from '../util/errors.ts';
import { findSource, type PackageSource } from './locate.ts';

interface Ancestor {
  identity: string;
  reference: string;
}

/** Reads a package and its children, and refuses it if verification finds an error. A path is relative to `base`. */
export async function loadPackage(reference: string, base = '.'): Promise<Package> {
  return loadSource(findSource(reference, base), reference);
}

export async function loadSource(source: PackageSource, reference: string): Promise<Package> {
  const findings = new Findings();
  const files = await readWithChildren(source, reference, [], findings);
  const verified = await verifyFiles(files, findings, { warnings: false });
  const error = findings.toError();
  if (error || !verified) throw error ?? new InputError(`${reference} is not a valid package`);
  return verified.pkg;
}

/** Returns a package's files with its children embedded. A child that cannot be read becomes a finding. */
export async function readPackageFiles(reference: string, findings: Findings): Promise<PackageFiles> {
  return readWithChildren(findSource(reference, '.'), reference, [], findings);
}

async function readWithChildren(
  source: PackageSource,
  reference: string,
  ancestors: Ancestor[],
  findings?: Findings,
): Promise<PackageFiles> {
  const lineage = [...ancestors, { identity: source.identity, reference }];
  const chain = lineage.map((ancestor) => ancestor.reference).join(' -> ');
  if (ancestors.some(({ identity }) => identity === source.identity))
    throw new InputError(`Operator tasks form a cycle: ${chain}`);
  if (ancestors.length > Limits.childDepth)
    throw new InputError(`packages are nested more than ${Limits.childDepth} deep: ${chain}`);
  const files = await source.read();
  for (const [child, place] of childReferences(files)) {
    if (embeddedFiles(files, child)) continue;
    try {
      const folder = embeddedFolder(child);
      const embedded = await readWithChildren(await source.findChild(child), child, lineage);
      for (const [path, text] of Object.entries(embedded)) files[folder + path] = text;
    } catch (error) {
      if (!findings || !(error instanceof InputError)) throw error;
      findings.error('child', place, error.message);
    }
    checkFilesSize(files);
  }
  return files;
}

/** Finds the packages that Operator tasks name. It ignores errors, which the full parse reports later. */
function childReferences(files: PackageFiles): Map<string, Place> {
  const references = new Map<string, Place>();
  const file = findYamlFile(files, 'operator');
  if (!file || !/\bOperator\b/.test(file.text)) return references;
  try {
    const [document] = readYamlDocuments(file.text, file.name);
    const tasks = valueAt(document?.value, ['tasks']);
    for (const [index, task] of Array.isArray(tasks) ? tasks.entries() : []) {
      const reference = valueAt(task, ['kind']) === 'Operator' && valueAt(task, ['spec', 'package']);
      if (document && typeof reference === 'string')
        references.set(reference, document.place(['tasks', index, 'spec', 'package']));
    }
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
  }
  return references;
}
