// The entry point of `kplan package import-kudo`: it converts a package and its children, writes them, and
// verifies them.
import { realpath } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Limits } from '../../api/limits.ts';
import { Findings as VerifyFindings } from '../../package/findings.ts';
import type { PackageFiles, Parameter } from '../../package/package.ts';
import { checkFilesSize } from '../../package/package-files.ts';
import { verifyFiles } from '../../package/verify/verify.ts';
import { readPackageFiles } from '../../sources/load.ts';
import { requireEmpty, writeFiles } from '../../sources/write-folder.ts';
import { InputError } from '../../util/errors.ts';
import { convertPackage } from './convert-package.ts';
import type { Field } from './field.ts';
import { findChild } from './find-child.ts';
import { Findings, type ImportFinding, Unconvertible } from './findings.ts';
import { type KudoPackage, readKudoPackage } from './read-package.ts';
import type { TaskContext } from './tasks/convert-task.ts';

/** The options of `importKudo`. */
export interface ImportOptions {
  /** The folders of KUDO packages, by the `package` text of the KudoOperator tasks that name them. */
  children?: Map<string, string>;
}

interface Imported {
  kudo: KudoPackage;
  files: PackageFiles;
  parameters: Parameter[];
}

interface Import extends ImportOptions {
  findings: Findings;
  /** The real paths of the packages that lead to this one. */
  parents: string[];
  /** The finished imports by real path, because several tasks may name one child. */
  done: Map<string, Imported>;
}

function compareVersions(spec: Field, { operator, folder }: KudoPackage, findings: Findings): void {
  for (const key of ['operatorVersion', 'appVersion']) {
    const [wanted, found] = [spec.get(key).spelling, operator.get(key).spelling];
    if (wanted && wanted !== found)
      findings.add(
        'warning',
        spec.get(key).place,
        `this asks for ${wanted}, but ${folder} has ${found ?? 'none'}`,
      );
  }
}

async function importChild(task: Field, parent: string, state: Import): Promise<Imported | Unconvertible> {
  try {
    const spec = task.get('spec');
    const folder = await findChild(spec.get('package').text(), parent, state.children ?? new Map());
    const child = await importFolder(folder, state);
    compareVersions(spec, child.kudo, state.findings);
    return child;
  } catch (error) {
    if (error instanceof Unconvertible) return error;
    throw error;
  }
}

async function importFolder(folder: string, state: Import): Promise<Imported> {
  const kudo = await readKudoPackage(folder);
  const real = await realpath(folder);
  if (state.parents.includes(real)) throw new InputError(`${folder} is a child of itself`);
  const known = state.done.get(real);
  if (known) return known;
  if (state.parents.length > Limits.childDepth)
    throw new InputError(`${folder} is a child more than ${Limits.childDepth} levels down`);

  const children: TaskContext['children'] = new Map();
  const childFiles: PackageFiles = {};
  const paths = new Map<string, string>();
  for (const task of kudo.operator.get('tasks').items()) {
    if (task.get('kind').value !== 'KudoOperator') continue;
    const child = await importChild(task, folder, { ...state, parents: [...state.parents, real] });
    if (child instanceof Unconvertible) {
      children.set(task.get('name').text(), child);
      continue;
    }
    const name = child.kudo.operator.get('name').text();
    let path = `children/${name.replace(/[^\w-]/g, '-')}`;
    while ((paths.get(path) ?? child.kudo.folder) !== child.kudo.folder) path += '-2';
    paths.set(path, child.kudo.folder);
    for (const [file, text] of Object.entries(child.files)) childFiles[`${path}/${file}`] = text;
    children.set(task.get('name').text(), { path, name, parameters: child.parameters });
  }
  const { files, parameters } = convertPackage(kudo, children, state.findings);
  const imported = { kudo, parameters, files: { ...files, ...childFiles } };
  checkFilesSize(imported.files);
  state.done.set(real, imported);
  return imported;
}

/** Reports what KUDO accepted and kplan does not, such as a duplicate key or a removed API. */
async function verifyWritten(out: string, findings: Findings): Promise<void> {
  const found = new VerifyFindings();
  await verifyFiles(await readPackageFiles(resolve(out), found), found, { warnings: true });
  for (const { severity, check, file, line, message } of found.all)
    if (severity === 'error' || check === 'removed-api')
      findings.add(severity, { file: join(out, file), line }, message);
}

/**
 * Writes the kplan package for a KUDO one into an empty folder. If the KUDO package is malformed it throws
 * InputError and writes nothing; what is valid but does not convert is marked in the files and returned.
 */
export async function importKudo(
  folder: string,
  out: string,
  options: ImportOptions = {},
): Promise<ImportFinding[]> {
  await requireEmpty(out);
  const findings = new Findings();
  const { files } = await importFolder(folder, { ...options, findings, parents: [], done: new Map() });
  await writeFiles(out, files);
  if (!findings.all.some(({ severity }) => severity === 'error')) await verifyWritten(out, findings);
  return findings.all;
}
