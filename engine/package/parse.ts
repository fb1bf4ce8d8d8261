// This module turns the files of a package into a Package, and checks operator.yaml and params.yaml on the way.
import { Limits } from '../api/limits.ts';
import { childInstanceOf, rememberedBy } from '../tasks/definitions/queries.ts';
import { Variables } from '../template/cel/variables.ts';
import { Templates } from '../template/templates.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject } from '../util/json.ts';
import { checkCalls } from './calls/check-calls.ts';
import { checkDeclarations, type DeclarationList } from './check-declarations.ts';
import { checkPlans } from './check-plans.ts';
import { readDefinition, type Definition } from './definition.ts';
import { Findings } from './findings.ts';
import { allSteps } from './outline.ts';
import type { Package, PackageFiles } from './package.ts';
import { checkFilesSize, digestOf, embeddedFiles } from './package-files.ts';
import { valuesAsSpelt } from './parameters/given-values.ts';
import { checkScheduledPlans } from './schedules/check-schedules.ts';
import { checkTriggers } from './triggers/check-triggers.ts';

/** This is a package together with the positions of its parts, which error messages need. */
export interface ParsedPackage {
  pkg: Package;
  definition: Definition;
  /** By the Operator task's `package` text. */
  children: ReadonlyMap<string, ParsedPackage>;
}

/** Parses a stored package. Its templates are checked when they are first rendered. */
export function parsePackage(files: PackageFiles): Package {
  const findings = new Findings();
  const parsed = inspectPackage(files, findings);
  // A package that is installed must keep running with the values that it has.
  const error = findings.toError('spelling');
  if (error || !parsed) throw error ?? new InputError('the package is not valid');
  return parsed.pkg;
}

/** Adds each error to `findings`, and continues as long as the files have the right shape. */
export function inspectPackage(
  files: PackageFiles,
  findings: Findings,
  depth = 0,
): ParsedPackage | undefined {
  checkFilesSize(files);
  if (depth > Limits.childDepth)
    throw new InputError(`packages are nested more than ${Limits.childDepth} deep`);
  const definition = readDefinition(files, findings);
  if (!definition) return undefined;
  const { operator, parameters, rules, templateFiles } = definition;
  const names = (items: readonly { name: string }[]): Set<string> => new Set(items.map(({ name }) => name));
  const args = Object.values(operator.plans).flatMap((plan) => plan.parameters ?? []);
  const calls = allSteps(operator).flatMap(({ step }) => (step.plan === undefined ? [] : [step]));
  const variables = new Variables(operator.variables);
  const declared = {
    variables,
    hasState: operator.tasks.some((task) => Object.keys(rememberedBy(task)).length > 0),
    params: names(parameters),
    args: names(args),
    tasks: names([...operator.tasks, ...calls]),
  };
  const templates = new Templates(templateFiles.texts, declared, templateFiles.folders);
  for (const list of declarationLists(definition))
    checkDeclarations(list, Object.keys(operator.plans), findings);
  checkPlans(definition, templates.names, findings);
  if (!checkCalls(definition, findings)) return undefined;
  checkTriggers(definition, findings);
  checkScheduledPlans(definition, findings);
  const children = inspectChildren(files, definition, findings, depth);
  spellChildParameters(definition, children, findings);
  const pkg: Package = {
    files,
    digest: digestOf(files),
    operator,
    parameters,
    rules,
    templates,
    variables,
    children: new Map([...children].map(([reference, child]) => [reference, child.pkg])),
    usesPlatform: definition.allFiles
      .flatMap((each) => Object.entries(each))
      .some(([path, text]) => !/^(files|manifests|embedded)\//.test(path) && /\bplatform\b/.test(text)),
  };
  return { pkg, definition, children };
}

/** Returns the package's list of parameters, and then each plan's. */
export function declarationLists({
  operator,
  parameters,
  operatorFile,
  paramsFile,
}: Definition): DeclarationList[] {
  return [
    { declarations: parameters, file: paramsFile, path: ['parameters'] },
    ...Object.entries(operator.plans).map(([name, plan]) => ({
      declarations: plan.parameters ?? [],
      file: operatorFile,
      path: ['plans', name, 'parameters'],
    })),
  ];
}

function inspectChildren(
  files: PackageFiles,
  { operator, operatorFile }: Definition,
  findings: Findings,
  depth: number,
): Map<string, ParsedPackage> {
  const children = new Map<string, ParsedPackage>();
  for (const [index, task] of operator.tasks.entries()) {
    const reference = childInstanceOf(task)?.package;
    if (reference === undefined || children.has(reference)) continue;
    const embedded = embeddedFiles(files, reference);
    if (!embedded) {
      // The code that tried to read the child may already have reported the cause.
      const reported = findings.all.some(({ check }) => check === 'child');
      if (!reported)
        findings.error(
          'child',
          operatorFile.place(['tasks', index, 'spec', 'package']),
          `the package ${reference} is not embedded`,
        );
      continue;
    }
    const child = inspectPackage(embedded, findings.within(reference), depth + 1);
    if (child) children.set(reference, child);
  }
  return children;
}

/** Only the child's declarations tell whether `3.0` or `no` is meant as text. */
function spellChildParameters(
  { operator, operatorFile }: Definition,
  children: ParsedPackage['children'],
  findings: Findings,
): void {
  for (const [index, task] of operator.tasks.entries()) {
    const child = childInstanceOf(task);
    if (!child || !isJsonObject(child.parameters)) continue;
    const declarations = children.get(child.package)?.pkg.parameters ?? [];
    const parameters = valuesAsSpelt(
      declarations,
      operatorFile,
      ['tasks', index, 'spec', 'parameters'],
      (error) => findings.report('error', 'spelling', error),
    );
    Object.assign(task.spec, { parameters });
  }
}
