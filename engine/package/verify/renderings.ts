import { OverBudgetError } from '../../template/budget.ts';
import { SecretLeakError, type Manifest } from '../../template/manifests.ts';
import { isPlaceholder, type Scope } from '../../template/scope.ts';
import { MalformedError, positionOf, type SourceError } from '../../template/source.ts';
import type { Survey } from '../../template/survey.ts';
import { valueAt } from '../../template/data.ts';
import type { JsonObject } from '../../values/json.ts';
import type { Task } from '../package.ts';
import { resourcesOf } from '../task-fields.ts';
import type { Verification } from './context.ts';
import { explore, type Outcome } from './explore.ts';
import { checkRead } from './reads.ts';
import { usesOf } from './sites.ts';
import { mayReadSecret } from './spec-texts.ts';

/** An object that a template can yield. */
export interface Rendering extends Manifest {
  /** The tasks that list its template. */
  tasks: Task[];
  /** Whether the default values yield it, and no branch had to be forced. */
  natural: boolean;
}

export function tasksByTemplate({ pkg }: Verification): Map<string, Task[]> {
  const tasks = new Map(pkg.templates.names.map((name): [string, Task[]] => [name, []]));
  for (const task of pkg.operator.tasks) for (const name of resourcesOf(task)) tasks.get(name)?.push(task);
  return tasks;
}

/** Checks the names in one template, and renders it to see what it yields. */
export function checkTemplate(verification: Verification, name: string, tasks: Task[]): Rendering[] {
  const { findings, pkg, warnings } = verification;
  const survey = pkg.templates.survey(name);
  const uses = tasks.flatMap((task) => usesOf(verification, task));
  for (const problem of survey.problems)
    findings.report(tasks.length > 0 ? 'error' : 'warning', 'template', problem);
  if (tasks.length === 0) return [];
  for (const reference of survey.references) checkRead(verification, reference, uses);
  const scope = verification.sampleScope(uses[0]?.plan);
  const outcomes = explore(
    (probe) => pkg.templates.renderManifests(name, scope, probe),
    warnings || mayReadSecret(survey, scope),
  );
  return outcomes.flatMap((outcome) => {
    reportOutcome(verification, outcome, survey, scope);
    return (outcome.result ?? []).map((manifest) => ({ ...manifest, tasks, natural: outcome.natural }));
  });
}

function reportOutcome(
  { findings }: Verification,
  outcome: Outcome<Manifest[]>,
  survey: Survey,
  scope: Scope,
): void {
  const { natural, failures, result = [], error } = outcome;
  for (const { leaks, place } of result) {
    // A forced branch may be one that is taken only when the kind is Secret.
    const certain = natural || !positionOf(place(['kind'])).lineText.includes('{{');
    for (const leak of leaks) findings.report(certain ? 'error' : 'warning', 'secret', leak);
  }
  if (error instanceof SecretLeakError) return findings.report('error', 'secret', error);
  if (survey.problems.length > 0) return undefined;
  const trustworthy = natural && failures.length === 0;
  if (error instanceof MalformedError) {
    // Forced branches may exclude each other, and so give a key twice.
    if (trustworthy || error.problem.startsWith('invalid YAML'))
      findings.report(trustworthy ? 'error' : 'warning', 'yaml', error);
  }
  const problem = failures[0] ?? (error instanceof MalformedError ? undefined : error);
  if (natural && problem) reportFailure(findings, problem, survey, scope);
  return undefined;
}

/** The user's values may mend what fails with the defaults. */
function reportFailure(
  findings: Verification['findings'],
  error: SourceError,
  survey: Survey,
  scope: Scope,
): void {
  const variable = survey.references.filter(({ root }) => root !== 'instance' && root !== 'operator');
  if (variable.length === 0) return findings.report('error', 'template', error);
  const unset = variable.some(({ root, path }) => {
    const value = valueAt(scope as unknown as JsonObject, [root, ...path.slice(0, 1)]) ?? null;
    return value === null || value === '' || isPlaceholder(value);
  });
  if (
    unset &&
    !(error instanceof OverBudgetError) &&
    !/cannot compare a (string|number|boolean) with a /.test(error.problem)
  )
    return undefined;
  return findings.warn('template', error.place, `with the default values: ${error.problem}`);
}
