// This module checks each CEL expression of a package: its syntax, its names, and its result with the default values.
import {
  CelTypeError,
  evaluate,
  evaluateCondition,
  evaluateList,
  readsSecret,
  tryVariable,
} from '../../../template/cel/evaluate.ts';
import { compileCel, type Program, type Read } from '../../../template/cel/program.ts';
import { withGuards } from '../../../template/cel/variables.ts';
import { valueAt } from '../../../template/data.ts';
import { undeclared, unknownVariable } from '../../../template/references.ts';
import { isScopeName, readsPlaceholder, SCOPE_NAMES, type Scope } from '../../../template/scope.ts';
import { SourceError } from '../../../template/source.ts';
import { InputError } from '../../../util/errors.ts';
import type { JsonObject } from '../../../util/json.ts';
import { didYouMean } from '../../../util/suggest.ts';
import type { Verification } from '../context.ts';
import { checkRead } from './reads.ts';
import { LOCAL_NAMES, type CelSite } from './sites.ts';
import { unknownStates } from './step-reads.ts';

const EVALUATORS = { condition: evaluateCondition, list: evaluateList, value: evaluate };

export function checkConditions(verification: Verification, sites: CelSite[]): void {
  const { variables } = verification.pkg;
  for (const site of sites) {
    let program: Program;
    try {
      program = compileCel(site.text);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      verification.findings.error('cel', site.file.place(site.path, error.place), error.problem);
      continue;
    }
    const scope = verification.sampleScope(site.uses[0]?.plan);
    const named = program.reads.filter(({ name }) => name === 'variables');
    const declared = named.map((read) => checkVariable(verification, site, read)).every(Boolean);
    const reads = site.variable === undefined ? variables.readsOf(site.text) : program.reads;
    const sound = withGuards(reads.filter(({ name }) => name !== 'variables'))
      .map((read) => checkName(verification, site, read, variableAt(named, read)))
      .every(Boolean);
    checkSecrets(verification, site, program, scope);
    const step = program.reads.find(({ name }) => name === 'steps');
    for (const problem of step ? unknownStates(site.text) : [])
      verification.findings.error('cel', site.file.place(site.path, step?.place), problem);
    if (declared && sound) tryOut(verification, site, scope);
  }
}

/** Returns the variable through which the read is made, if any. */
function variableAt(named: Read[], read: Read): string | undefined {
  return named.find(({ place }) => place === read.place)?.path[0];
}

/** Returns whether the variable is declared. */
function checkVariable(verification: Verification, site: CelSite, read: Read): boolean {
  const [name] = read.path;
  const always =
    read.optional && read.path.length === 1 ? `has(variables.${name}) is always true` : undefined;
  const problem = unknownVariable(name, verification.pkg) ?? always;
  if (problem) verification.findings.error('name', site.file.place(site.path, read.place), problem);
  else if (name !== undefined && site.variable === undefined)
    verification.variablesRead.push({ name, names: site.names });
  return !problem;
}

/** Returns whether the name is one of the scope's, and declared. A wrong name in a variable is reported there. */
function checkName(
  verification: Verification,
  site: CelSite,
  read: Read,
  through: string | undefined,
): boolean {
  const { findings, pkg } = verification;
  const { name, path, optional, guarded } = read;
  const place = site.file.place(site.path, read.place);
  if (site.names.includes(name)) return false;
  if (!isScopeName(name)) {
    if (through === undefined && !hyphenated(verification, site))
      findings.error('cel', place, `unknown name ${name}${nameHint(verification, site, name)}`);
    else if (through !== undefined && LOCAL_NAMES.includes(name))
      findings.error('cel', place, `variable ${through} reads ${name}, which has no value here`);
    return false;
  }
  const reference = { root: name, path, place, optional, guarded };
  const problem = undeclared(reference, pkg.templates.declared);
  if (!problem) checkRead(verification, reference, site.uses);
  if (through !== undefined) return !problem;
  if (problem) findings.error('name', place, hyphenated(verification, site) ?? problem.problem);
  else if (name === 'outputs' && optional && path.length === 1) {
    const always = `has(outputs.${path[0]}) is always true, because a task that has not run has an empty map: ask for one of its keys, as in has(outputs.${path[0]}.KEY)`;
    findings.error('output', place, always);
  }
  return !problem;
}

function nameHint({ pkg }: Verification, site: CelSite, name: string): string {
  if (pkg.variables.texts.has(name)) return ` (did you mean variables.${name}?)`;
  if (pkg.templates.declared.params.has(name)) return ` (did you mean params.${name}?)`;
  return didYouMean(name, [...SCOPE_NAMES, 'variables', ...site.names]);
}

function checkSecrets({ findings }: Verification, site: CelSite, { reads }: Program, scope: Scope): void {
  // What a parameter's `generate` gives is stored only in Secrets.
  if (site.gives === 'condition' || site.variable !== undefined || site.path[0] === 'parameters') return;
  for (const { name, place } of reads.filter((read) => readsSecret(read, scope))) {
    // An author who writes the secret's name out can see that, say, only its length is used. A variable hides it.
    findings.report(name === 'variables' ? 'error' : 'warning', 'secret', {
      place: site.file.place(site.path, place),
      problem: "this value is recorded in the run's status, so it must not be made from a secret",
    });
  }
}

/** CEL reads `outputs.my-task` as a subtraction. */
function hyphenated({ pkg }: Verification, { text }: CelSite): string | undefined {
  const { tasks, params } = pkg.templates.declared;
  for (const [, root, name = ''] of text.matchAll(/\b(outputs|params)\.(\w+(?:-\w+)+)/g)) {
    if ((root === 'outputs' ? tasks : params).has(name))
      return `a name with a hyphen needs brackets in CEL: write ${root}["${name}"]`;
  }
  return undefined;
}

/**
 * Evaluates the expression with the defaults. Only a type error is an error, because other values might fix the rest.
 */
function tryOut({ findings, pkg }: Verification, site: CelSite, scope: Scope): void {
  const reads = pkg.variables.readsOf(site.text);
  if (reads.some((read) => !isScopeName(read.name) || readsPlaceholder(read, scope))) return;
  try {
    if (site.variable === undefined) EVALUATORS[site.gives](site.text, scope);
    else tryVariable(site.variable, scope);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const values = reads.map(({ name, path }) =>
      valueAt(scope as unknown as JsonObject, [name, ...path.slice(0, 1)]),
    );
    const place = site.file.place(site.path);
    if (error instanceof CelTypeError && values.every((value) => typeof value !== 'object'))
      findings.error('cel', place, error.message);
    // A rule, or a step's own condition, may keep an unset value from ever getting here.
    else if (!values.includes(null) && !values.includes(undefined))
      findings.warn('cel', place, `with the default values: ${error.message}`);
  }
}
