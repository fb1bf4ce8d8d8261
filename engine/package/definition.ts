// This module gathers what a package declares, in its own operator.yaml and params.yaml and in its libraries.
import validateOperator from '../../schemas/generated/operator-validator.cjs';
import type { ParamsFile } from '../../schemas/generated/params.ts';
import type { TemplateFiles } from '../template/templates.ts';
import type { YamlDocument } from '../template/yaml/read.ts';
import { withChartPlans } from './chart-tasks/implied-plans.ts';
import type { Findings } from './findings.ts';
import { readLayers } from './libraries/layers.ts';
import { mergeOperator, refuseImportedEmbeddings } from './libraries/merge-operator.ts';
import { mergeFiles, mergeParams } from './libraries/merge.ts';
import type { OperatorFile, PackageFiles, Parameter, Rule } from './package.ts';
import { readPackageYaml } from './read-yaml-files.ts';
import { checkSchema } from './schema-check.ts';
import { expandShortForms } from './short-forms.ts';

/** This holds operator.yaml and params.yaml, with the positions of their parts. Imported parts are among them. */
export interface Definition {
  operator: OperatorFile;
  parameters: Parameter[];
  rules: Rule[];
  operatorFile: YamlDocument;
  /** If the package has no params.yaml, this is operator.yaml. */
  paramsFile: YamlDocument;
  templateFiles: TemplateFiles;
  /** The files of the package, and then those of each library. */
  allFiles: PackageFiles[];
}

/** Returns undefined if a file is too broken for further checks. */
export function readDefinition(files: PackageFiles, findings: Findings): Definition | undefined {
  const own = readPackageYaml(files, findings);
  const layers = own && readLayers(files, own, findings);
  if (!layers) return undefined;
  const merged = mergeOperator(own.operatorFile, layers, findings);
  // Lists that are within their limits in each file may be too long together.
  if (layers.length > 1 && !checkSchema(merged, validateOperator, findings)) return undefined;
  const expanded = expandShortForms(merged, findings);
  if (!expanded) return undefined;
  refuseImportedEmbeddings(expanded, findings);
  const operatorFile = withChartPlans(expanded, files);
  const paramsFile = mergeParams(layers, findings);
  const { parameters = [], rules = [] } = (paramsFile?.value ?? {}) as Partial<ParamsFile>;
  return {
    operator: operatorFile.value as unknown as OperatorFile,
    parameters,
    rules,
    operatorFile,
    paramsFile: paramsFile ?? operatorFile,
    templateFiles: mergeFiles(layers, findings),
    allFiles: layers.map((layer) => layer.files),
  };
}
