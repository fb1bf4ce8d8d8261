// This module reads operator.yaml and params.yaml, of a package or a library, and checks them against their schemas.
import type { ValidateFunction } from 'ajv';
import validateOperator from '../../schemas/generated/operator-validator.cjs';
import validateParams from '../../schemas/generated/params-validator.cjs';
import { definitionOfKind } from '../tasks/definitions/registry.ts';
import { valueAt } from '../template/data.ts';
import { SourceError, type Source } from '../template/source.ts';
import { readYamlDocuments, type YamlDocument } from '../template/yaml/read.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject, type JsonObject } from '../util/json.ts';
import type { Findings } from './findings.ts';
import type { PackageFiles } from './package.ts';
import { findYamlFile } from './package-files.ts';
import { checkSchema } from './schema-check.ts';

/** These are the two YAML files. One that is missing or empty is undefined. */
export interface OwnFiles {
  operatorFile?: YamlDocument;
  paramsFile?: YamlDocument;
  /** What was imported as a library is a whole package. */
  isPackage?: boolean;
}

type Reading = YamlDocument | undefined | 'broken';

/** Returns undefined if either file is too broken for further checks. */
export function readPackageYaml(
  files: PackageFiles,
  findings: Findings,
): (OwnFiles & { operatorFile: YamlDocument }) | undefined {
  const source = findYamlFile(files, 'operator');
  if (!source) throw new InputError('the package has no operator.yaml');
  const operatorFile = readFile(source, validateOperator, findings, addOptionalSpecs);
  const paramsFile = readFile(findYamlFile(files, 'params'), validateParams, findings);
  if (!operatorFile) findings.error('schema', { source, offset: 0 }, 'the file is empty');
  return typeof operatorFile === 'object' && paramsFile !== 'broken'
    ? { operatorFile, paramsFile }
    : undefined;
}

/** `folder` goes before the file names in messages. Returns undefined if either file is too broken. */
export function readLibraryFiles(
  files: PackageFiles,
  folder: string,
  findings: Findings,
): OwnFiles | undefined {
  const [operator, params] = (['operator', 'params'] as const).map((stem) => {
    const file = findYamlFile(files, stem);
    return file && { ...file, name: folder + file.name };
  });
  let isPackage = false;
  const written = readFile(operator, validateOperator, findings, (document) => {
    isPackage = hasDeployPlan(document);
    return asPackage(document);
  });
  const paramsFile = readFile(params, validateParams, findings);
  if (written === 'broken' || paramsFile === 'broken') return undefined;
  return { operatorFile: written && withoutDeploy(written), paramsFile, isPackage };
}

/** Reads operator.yaml without checking it. Returns undefined for a mistake, which the full parse reports. */
export function readLoosely(files: PackageFiles): YamlDocument | undefined {
  const file = findYamlFile(files, 'operator');
  try {
    return file && readYamlDocuments(file.text, file.name)[0];
  } catch (error) {
    if (error instanceof SourceError) return undefined;
    throw error;
  }
}

/** A package has a deploy plan, and a library has none. */
export function hasDeployPlan({ value }: YamlDocument): boolean {
  return valueAt(value, ['plans', 'deploy']) !== undefined;
}

/** The schema is a package's, so a library gets the name, version and deploy plan that it does not need. */
function asPackage(document: YamlDocument): YamlDocument {
  if (!isJsonObject(document.value)) return document;
  const { plans = {} } = document.value;
  const header = { apiVersion: 'kplan.dev/v1', name: 'library', operatorVersion: '0.0.0' };
  const value = {
    ...header,
    ...document.value,
    plans: isJsonObject(plans) ? { deploy: {}, ...plans } : plans,
  };
  return addOptionalSpecs(document.rearranged(value, (path) => [document, path]));
}

function withoutDeploy(document: YamlDocument): YamlDocument {
  const { deploy: _deploy, ...plans } = valueAt(document.value, ['plans']) as JsonObject;
  return document.rearranged({ ...(document.value as JsonObject), plans }, (path) => [document, path]);
}

function readFile(
  source: Required<Source> | undefined,
  validate: ValidateFunction,
  findings: Findings,
  prepare = (document: YamlDocument): YamlDocument => document,
): Reading {
  if (!source) return undefined;
  const { name, text } = source;
  try {
    const [first, second] = readYamlDocuments(text, name);
    if (!first) return undefined;
    if (second)
      throw new SourceError(second.place([]), `${name} must be one YAML document, but a second begins here`);
    if (first.spelling(['apiVersion'])?.startsWith('kudo.dev/')) {
      throw new SourceError(
        first.place(['apiVersion']),
        'this is a KUDO package: convert it with kplan package import-kudo',
      );
    }
    const document = prepare(first);
    return checkSchema(document, validate, findings) ? document : 'broken';
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    findings.report('error', 'yaml', error);
    return 'broken';
  }
}

/** The schema requires `spec` of every task, so that code can rely on it. Some kinds let the author leave it out. */
function addOptionalSpecs(document: YamlDocument): YamlDocument {
  const tasks = valueAt(document.value, ['tasks']);
  for (const task of Array.isArray(tasks) ? tasks : []) {
    if (isJsonObject(task) && definitionOfKind(task.kind)?.specIsOptional) task.spec ??= {};
  }
  return document;
}
