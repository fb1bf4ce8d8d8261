// This module checks each CEL expression of a package: its syntax, its names, and its result with the default values.
import {
  CelTypeError,
  evaluate,
  evaluateCondition,
  evaluateList,
  readsSecret,
} from '../../template/cel/evaluate.ts';
import { compileCel, type Program, type Read } from '../../template/cel/program.ts';
import { valueAt } from '../../template/data.ts';
import { undeclared } from '../../template/references.ts';
import { isScopeName, SCOPE_NAMES, type Scope } from '../../template/scope.ts';
import { SourceError } from '../../template/source.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { didYouMean } from '../../util/suggest.ts';
import { readsUnknown } from '../offline-scope.ts';
import type { Verification } from './context.ts';
import { checkRead } from './reads.ts';
import { celSites, type CelSite } from './sites.ts';
import { canGuard } from './uses.ts';

const EVALUATORS = { condition: evaluateCondition, list: evaluateList, value: evaluate };

export function checkConditions(verification: Verification): void {
  for (const site of celSites(verification)) {
    let program: Program;
    try {
      program = compileCel(site.text);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      verification.findings.error('cel', site.file.place(site.path, error.place), error.problem);
      continue;
    }
    const scope = verification.sampleScope(site.uses[0]?.plan);
    const sound = program.reads
      .map((read) =>
        checkName(
          verification,
          site,
          { ...read, guarded: program.reads.some((other) => other !== read && canGuard(other)) },
          scope,
        ),
      )
      .every(Boolean);
    if (sound) tryOut(verification, site, program, scope);
  }
}

/** Returns whether the name is one of the scope's, and declared. */
function checkName(
  verification: Verification,
  site: CelSite,
  read: Read & { guarded: boolean },
  scope: Scope,
): boolean {
  const { findings, pkg } = verification;
  const { name, path, optional, guarded } = read;
  const place = site.file.place(site.path, read.place);
  if (site.names.includes(name)) return false;
  if (!isScopeName(name)) {
    if (!hyphenated(verification, site)) {
      const isParameter = pkg.templates.declared.params.has(name);
      const hint = isParameter
        ? ` (did you mean params.${name}?)`
        : didYouMean(name, [...SCOPE_NAMES, ...site.names]);
      findings.error('cel', place, `unknown name ${name}${hint}`);
    }
    return false;
  }
  const reference = { root: name, path, place, optional, guarded };
  const problem = undeclared(reference, pkg.templates.declared);
  if (problem) findings.error('name', place, hyphenated(verification, site) ?? problem.problem);
  else checkRead(verification, reference, site.uses);
  if (!problem && name === 'outputs' && optional && path.length === 1) {
    const always = `has(outputs.${path[0]}) is always true, because a task that has not run has an empty map: ask for one of its keys, as in has(outputs.${path[0]}.KEY)`;
    findings.error('output', place, always);
  }
  if (site.gives !== 'condition' && readsSecret(read, scope)) {
    findings.warn(
      'secret',
      place,
      "this value is recorded in the run's status, so it must not be made from a secret",
    );
  }
  return !problem;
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
function tryOut({ findings }: Verification, site: CelSite, program: Program, scope: Scope): void {
  if (readsUnknown(site.text, scope)) return;
  try {
    EVALUATORS[site.gives](site.text, scope);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const values = program.reads.map(({ name, path }) =>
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
