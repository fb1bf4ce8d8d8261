// This module checks a library by itself. The names that it reads are checked with each package that imports it,
// because that package may be the one to declare them.
import { celTexts } from '../../tasks/definitions/spec-texts.ts';
import { compileCel } from '../../template/cel/program.ts';
import { type Path, valueAt } from '../../template/data.ts';
import { SourceError } from '../../template/source.ts';
import { partialAt, Templates, type TemplateFiles } from '../../template/templates.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';
import { checkDeclarations } from '../check-declarations.ts';
import type { Findings } from '../findings.ts';
import { allSteps } from '../outline.ts';
import type { OperatorFile, PackageFiles, Parameter } from '../package.ts';
import { findYamlFile } from '../package-files.ts';
import { hasDeployPlan, readLibraryFiles, readLoosely } from '../read-yaml-files.ts';
import { expandShortForms } from '../short-forms.ts';
import { readLayers } from './layers.ts';
import { mergeOperator } from './merge-operator.ts';
import { mergeFiles, mergeParams } from './merge.ts';

/** Whether the files are meant as a library. Templates with no partial are more likely an unfinished package. */
export function isLibrary(files: PackageFiles): boolean {
  const document = readLoosely(files);
  const has = (key: string): boolean => Object.keys(valueAt(document?.value, [key]) ?? {}).length > 0;
  const isPackage =
    !document || hasDeployPlan(document) || (has('operatorVersion') && (has('plans') || has('tasks')));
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
  if (own.operatorFile) checkOperator(mergeOperator(own.operatorFile, layers, findings), findings);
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

function checkOperator(written: YamlDocument, findings: Findings): void {
  const file = expandShortForms(written, findings, { isLibrary: true });
  if (!file) return;
  const operator = file.value as unknown as OperatorFile;
  const fieldsOf = (section: 'health' | 'triggers' | 'roles', ...fields: string[]): Path[] =>
    (operator[section] ?? []).flatMap((_each, index) => fields.map((field) => [section, index, field]));
  const phases = Object.entries(operator.plans).flatMap(([name, plan]) =>
    plan.phases.map((_phase, index) => ['plans', name, 'phases', index]),
  );
  const paths: Path[] = [
    ...Object.keys(operator.variables ?? {}).map((name) => ['variables', name]),
    ...fieldsOf('health', 'healthy', 'failed'),
    ...fieldsOf('triggers', 'enabled', 'when'),
    ...fieldsOf('roles', 'role'),
    ...[...phases, ...allSteps(operator).map(({ path }) => path)].flatMap((path) => [
      [...path, 'when'],
      [...path, 'forEach'],
    ]),
    ...operator.tasks.flatMap((task, index) =>
      celTexts(task).map(({ path }) => ['tasks', index, 'spec', ...path]),
    ),
  ];
  for (const path of paths) if (typeof valueAt(file.value, path) === 'string') checkCel(file, path, findings);
}

function checkCel(file: YamlDocument, path: Path, findings: Findings): void {
  try {
    compileCel(valueAt(file.value, path) as string);
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    findings.error('cel', file.place(path, error.place), error.problem);
  }
}
