// This module checks a library by itself. The names that it reads are checked with each package that imports it,
// because that package may be the one to declare them.
import { compileCel } from '../../template/cel/program.ts';
import { valueAt } from '../../template/data.ts';
import { SourceError } from '../../template/source.ts';
import { partialAt, Templates, type TemplateFiles } from '../../template/templates.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';
import { checkDeclarations } from '../check-declarations.ts';
import type { Findings } from '../findings.ts';
import type { PackageFiles, Parameter } from '../package.ts';
import { findYamlFile } from '../package-files.ts';
import { hasDeployPlan, readLibraryFiles, readLoosely } from '../read-yaml-files.ts';
import { readLayers } from './layers.ts';
import { mergeOperator } from './merge-operator.ts';
import { mergeFiles, mergeParams } from './merge.ts';

/** Whether the files are meant as a library. Templates with no partial are more likely an unfinished package. */
export function isLibrary(files: PackageFiles): boolean {
  const document = readLoosely(files);
  const has = (key: string): boolean => Object.keys(valueAt(document?.value, [key]) ?? {}).length > 0;
  const isPackage = !document || hasDeployPlan(document) || (has('name') && (has('plans') || has('tasks')));
  if (findYamlFile(files, 'operator') && isPackage) return false;
  if (['plans', 'tasks', 'health'].some(has)) return true;
  const paths = Object.keys(files).filter((path) => !/^operator\.ya?ml$/.test(path));
  if (paths.some((path) => partialAt(path) !== undefined)) return true;
  const hasParts = paths.length > 0 || has('variables');
  return hasParts && !paths.some((path) => path.startsWith('templates/'));
}

export function verifyLibrary(files: PackageFiles, findings: Findings): void {
  const own = readLibraryFiles(files, '', findings);
  const layers = own && readLayers(files, own, findings);
  const none = new Set<string>();
  const declared = { params: none, args: none, tasks: none };
  const { texts, folders }: TemplateFiles = layers ? mergeFiles(layers, findings) : { texts: files };
  const templates = new Templates(texts, declared, folders);
  for (const problem of templates.syntaxErrors()) findings.report('error', 'template', problem);
  if (!layers) return;
  if (own.operatorFile) {
    const file = mergeOperator(own.operatorFile, layers, findings);
    for (const name of Object.keys(valueAt(file.value, ['variables']) ?? {}))
      checkCel(file, ['variables', name], findings);
  }
  const file = mergeParams(layers, findings);
  if (!file) return;
  const { parameters: declarations = [], rules = [] } = file.value as {
    parameters?: Parameter[];
    rules?: unknown[];
  };
  const plans = declarations.flatMap(({ trigger }) => trigger ?? []);
  checkDeclarations({ declarations, file, path: ['parameters'] }, plans, findings);
  for (const index of rules.keys()) checkCel(file, ['rules', index, 'that'], findings);
}

function checkCel(file: YamlDocument, path: (string | number)[], findings: Findings): void {
  try {
    compileCel(valueAt(file.value, path) as string);
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    findings.error('cel', file.place(path, error.place), error.problem);
  }
}
