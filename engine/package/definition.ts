// This module reads operator.yaml and params.yaml, and checks them against their schemas.
import type { ValidateFunction } from 'ajv';
import validateOperator from '../../schemas/generated/operator-validator.cjs';
import type { ParamsFile } from '../../schemas/generated/params.ts';
import validateParams from '../../schemas/generated/params-validator.cjs';
import { definitionOfKind } from '../tasks/definitions/registry.ts';
import { valueAt } from '../template/data.ts';
import { SourceError, type Source } from '../template/source.ts';
import { readYamlDocuments, type YamlDocument } from '../template/yaml/read.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject } from '../util/json.ts';
import type { Findings } from './findings.ts';
import type { OperatorFile, PackageFiles, Parameter, Rule } from './package.ts';
import { findYamlFile } from './package-files.ts';
import { checkSchema } from './schema-check.ts';
import { expandShortForms } from './short-forms.ts';

/** This holds operator.yaml and params.yaml, with the positions of their parts. */
export interface Definition {
  operator: OperatorFile;
  parameters: Parameter[];
  rules: Rule[];
  operatorFile: YamlDocument;
  /** If the package has no params.yaml, this is operator.yaml. */
  paramsFile: YamlDocument;
}

/** Returns undefined if either file is too broken for further checks. */
export function readDefinition(files: PackageFiles, findings: Findings): Definition | undefined {
  const operatorText = findYamlFile(files, 'operator');
  if (!operatorText) throw new InputError('the package has no operator.yaml');
  const paramsText = findYamlFile(files, 'params');
  const writtenFile = readFile(operatorText, validateOperator, findings);
  const paramsFile = paramsText ? readFile(paramsText, validateParams, findings) : 'empty';
  if (writtenFile === 'empty')
    findings.error('schema', { source: operatorText, offset: 0 }, 'the file is empty');
  if (typeof writtenFile === 'string') return undefined;
  const operatorFile = expandShortForms(writtenFile, findings);
  if (!operatorFile || paramsFile === 'broken') return undefined;
  const operator = operatorFile.value as unknown as OperatorFile;
  if (paramsFile === 'empty')
    return { operator, parameters: [], rules: [], operatorFile, paramsFile: operatorFile };
  const { parameters = [], rules = [] } = paramsFile.value as unknown as ParamsFile;
  return { operator, parameters, rules, operatorFile, paramsFile };
}

function readFile(
  { name, text }: Required<Source>,
  validate: ValidateFunction,
  findings: Findings,
): YamlDocument | 'empty' | 'broken' {
  try {
    const [document, second] = readYamlDocuments(text, name);
    if (!document) return 'empty';
    if (second)
      throw new SourceError(second.place([]), `${name} must be one YAML document, but a second begins here`);
    if (document.spelling(['apiVersion'])?.startsWith('kudo.dev/')) {
      throw new SourceError(
        document.place(['apiVersion']),
        'this is a KUDO package: convert it with kplan package import-kudo',
      );
    }
    addOptionalSpecs(document);
    return checkSchema(document, validate, findings) ? document : 'broken';
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    findings.report('error', 'yaml', error);
    return 'broken';
  }
}

/** The schema requires `spec` of every task, so that code can rely on it. Some kinds let the author leave it out. */
function addOptionalSpecs({ value }: YamlDocument): void {
  const tasks = valueAt(value, ['tasks']);
  for (const task of Array.isArray(tasks) ? tasks : []) {
    if (isJsonObject(task) && definitionOfKind(task.kind)?.specIsOptional) task.spec ??= {};
  }
}
