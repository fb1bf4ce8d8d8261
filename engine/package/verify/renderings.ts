// This module renders each template with sample values, and reports its errors and leaked secrets.
import { appliedBy, listedTemplates } from '../../tasks/definitions/queries.ts';
import { OverBudgetError } from '../../template/budget.ts';
import { valueAt } from '../../template/data.ts';
import type { Survey } from '../../template/handlebars/survey.ts';
import { SecretLeakError, type Manifest } from '../../template/manifests.ts';
import { isPlaceholder, type Scope } from '../../template/scope.ts';
import {
  MalformedError,
  positionOf,
  type SourceError,
  TypeClashError,
  YamlSyntaxError,
} from '../../template/source.ts';
import type { JsonObject } from '../../util/json.ts';
import type { Findings } from '../findings.ts';
import type { Task } from '../package.ts';
import type { Verification } from './context.ts';
import { explore, type Outcome } from './explore.ts';
import { checkParameterRead } from './expressions/parameter-reads.ts';
import { checkRead } from './expressions/reads.ts';
import { mayReadSecret } from './expressions/spec-texts.ts';
import { isGuard, usesOf } from './expressions/uses.ts';

/** This is one object that a template can yield. */
export interface Rendering extends Manifest {
  template: string;
  /** The tasks that list its template. */
  tasks: Task[];
  /** Whether the default values yield it, and no branch had to be forced. */
  natural: boolean;
}

export function tasksByTemplate({ pkg }: Verification): Map<string, Task[]> {
  const tasks = new Map(pkg.templates.names.map((name): [string, Task[]] => [name, []]));
  for (const task of pkg.operator.tasks)
    for (const name of listedTemplates(task)) tasks.get(name)?.push(task);
  return tasks;
}

/** Checks the names in one template, and renders it to see what it yields. */
export function checkTemplate(verification: Verification, name: string, tasks: Task[]): Rendering[] {
  const { findings, pkg, warnings } = verification;
  const survey = pkg.templates.survey(name);
  const uses = tasks.flatMap((task) => {
    const guarded = isGuard(verification, appliedBy(task)?.when);
    return usesOf(verification, task).map((use) => ({ ...use, guarded: use.guarded || guarded }));
  });
  for (const problem of survey.problems)
    findings.report(tasks.length > 0 ? 'error' : 'warning', 'template', problem);
  if (tasks.length === 0) return [];
  const hidden = pkg.templates.pathOf(name) !== name && name.startsWith('manifests/') && pkg.files[name];
  if (hidden) {
    const problem = `${name} could mean this file or templates/${name}: rename one`;
    findings.error('template', { source: { name, text: hidden }, offset: 0 }, problem);
  }
  for (const reference of survey.references) checkRead(verification, reference, uses);
  for (const reference of survey.indirect) checkParameterRead(verification, reference, uses);
  const scope = verification.sampleScope(uses[0]?.plan);
  const outcomes = explore(
    (probe) => pkg.templates.renderManifests(name, scope, probe),
    warnings || mayReadSecret(survey, scope),
  );
  return outcomes.flatMap((outcome) => {
    reportLeaks(findings, outcome);
    if (survey.problems.length === 0) reportErrors(findings, outcome, survey, scope);
    return (outcome.result ?? []).map((manifest) => ({
      ...manifest,
      template: name,
      tasks,
      natural: outcome.natural,
    }));
  });
}

function reportLeaks(findings: Findings, { natural, result = [], error }: Outcome<Manifest[]>): void {
  if (error instanceof SecretLeakError) findings.report('error', 'secret', error);
  for (const { leaks, place } of result.filter((manifest) => manifest.leaks.length > 0)) {
    // A forced branch may be one that is taken only when the kind is Secret.
    const certain = natural || !positionOf(place(['kind'])).lineText.includes('{{');
    for (const leak of leaks) findings.report(certain ? 'error' : 'warning', 'secret', leak);
  }
}

function reportErrors(findings: Findings, outcome: Outcome<Manifest[]>, survey: Survey, scope: Scope): void {
  const { natural, failures, error } = outcome;
  if (error instanceof MalformedError) {
    if (natural && failures.length === 0) findings.report('error', 'yaml', error);
    // Forced branches may exclude each other, and so give a key twice: only syntax counts there.
    else if (error instanceof YamlSyntaxError) findings.report('warning', 'yaml', error);
  }
  const problem =
    failures[0] ?? (error instanceof MalformedError || error instanceof SecretLeakError ? undefined : error);
  if (natural && problem) reportFailure(findings, problem, survey, scope);
}

/** The user's values may fix what fails with the defaults. */
function reportFailure(findings: Findings, error: SourceError, survey: Survey, scope: Scope): void {
  const variable = survey.references.filter(({ root }) => root !== 'instance' && root !== 'operator');
  if (variable.length === 0) return findings.report('error', 'template', error);
  const unset = variable.some(({ root, path }) => {
    const value = valueAt(scope as unknown as JsonObject, [root, ...path.slice(0, 1)]) ?? null;
    return value === null || value === '' || isPlaceholder(value);
  });
  if (unset && !(error instanceof OverBudgetError) && !(error instanceof TypeClashError)) return undefined;
  return findings.warn('template', error.place, `with the default values: ${error.problem}`);
}
