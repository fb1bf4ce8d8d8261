// This module sets up what all the checks of one package share.
import type { Reference } from '../../template/references.ts';
import { placeholder, secretPlaceholder, type Scope } from '../../template/scope.ts';
import type { Place } from '../../template/source.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import type { Findings } from '../findings.ts';
import { bareScope, planOf } from '../offline-scope.ts';
import { type PlacedStep, stepsByTask } from '../outline.ts';
import type { Package, Parameter, Task } from '../package.ts';
import { isRequired, isSecretParameter } from '../parameters/parameters.ts';
import type { ParsedPackage } from '../parse.ts';

/** A verification holds the package, its findings and the sample values. */
export interface Verification extends ParsedPackage {
  findings: Findings;
  /** False when only errors are wanted, and checks that give none can be skipped. */
  warnings: boolean;
  /** The steps that list each task. */
  stepsByTask: ReadonlyMap<Task, PlacedStep[]>;
  /** Everything that the package reads, gathered as it is checked. */
  references: Reference[];
  /** The variables that CEL expressions name, outside other variables, each with the local names there. */
  variablesRead: { name: string; names: readonly string[] }[];
  /** A scope with the defaults, and made-up values where there are none. */
  sampleScope(plan?: string): Scope;
}

const SAMPLES: Partial<Record<string, Json>> = {
  integer: 1,
  number: 1,
  boolean: false,
  quantity: '1Gi',
  duration: '1m',
};

export function startVerification(
  parsed: ParsedPackage,
  findings: Findings,
  warnings: boolean,
): Verification {
  const params = sampleValues(parsed.pkg.parameters);
  return {
    ...parsed,
    findings,
    warnings,
    stepsByTask: stepsByTask(parsed.pkg.operator),
    references: [],
    variablesRead: [],
    sampleScope: (plan = 'deploy') => sampleScope(parsed.pkg, params, plan),
  };
}

/** Whether a place is in the package itself, and not in one of its libraries. */
export function isOwn({ pkg }: Verification, { source }: Place): boolean {
  return source.name === undefined || Object.hasOwn(pkg.files, source.name);
}

function sampleScope(pkg: Package, params: JsonObject, plan: string): Scope {
  const scope = bareScope(pkg, {
    plan,
    params,
    previous: params,
    args: sampleValues(planOf(pkg, plan).parameters ?? []),
  });
  return { ...scope, run: { ...scope.run, failed: false }, item: placeholder('item') };
}

export function sampleValues(declarations: Parameter[]): JsonObject {
  return Object.fromEntries(declarations.map((declaration) => [declaration.name, sample(declaration)]));
}

function sample(declaration: Parameter): Json {
  const { name, type = 'string', minimum } = declaration;
  if (isSecretParameter(declaration)) return secretPlaceholder(name);
  if (!isRequired(declaration)) return declaration.default ?? null;
  return declaration.enum?.[0] ?? minimum ?? SAMPLES[type] ?? placeholder(name);
}
