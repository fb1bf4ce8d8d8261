// This module makes the checks of tasks and plans that the schema cannot express.
import { Limits } from '../api/limits.ts';
import type { CheckContext } from '../tasks/definitions/definition.ts';
import { definitionOf } from '../tasks/definitions/registry.ts';
import { givenFields } from '../tasks/definitions/spec-texts.ts';
import type { Path } from '../template/data.ts';
import { parseDuration } from '../util/duration.ts';
import type { Definition } from './definition.ts';
import type { Findings } from './findings.ts';
import { allSteps, stepsByTask, stepsOfPlan, stepTimeout } from './outline.ts';
import type { Plan, Task } from './package.ts';

type Refuse = (path: Path, problem: string) => void;

export function checkPlans(
  { operator, operatorFile }: Definition,
  templateNames: readonly string[],
  findings: Findings,
): void {
  const refuse: Refuse = (path, problem) => findings.error('plan', operatorFile.place(path), problem);
  // The tasks that are written in steps come last, and their names have been checked.
  const shared = operator.tasks.filter(({ plan }) => plan === undefined);
  checkUnique(shared, ['tasks'], 'task', refuse);
  const templates = new Set(templateNames);
  const steps = stepsByTask(operator);
  for (const [index, task] of operator.tasks.entries()) {
    checkTask(task, {
      refuse: (path, problem) => refuse(['tasks', index, 'spec', ...path], problem),
      templateNames: templates,
      steps: (steps.get(task) ?? []).map(({ step }) => ({
        name: step.name,
        timeout: stepTimeout(step),
      })),
    });
  }
  for (const [name, plan] of Object.entries(operator.plans)) checkPlan(name, plan, refuse);
  for (const { phase, step, path } of allSteps(operator)) {
    checkUnique(step.undo ?? [], [...path, 'undo'], 'step', refuse);
    if (phase?.forEach !== undefined && step.forEach !== undefined) {
      refuse([...path, 'forEach'], `phase ${phase.name} already has forEach: loops cannot be nested`);
    }
    checkTimeout(step, path, refuse);
  }
  const kinds = (operator.health ?? []).map(({ apiVersion, kind }) => ({ name: `${apiVersion} ${kind}` }));
  checkUnique(kinds, ['health'], 'health rule for', refuse);
}

function checkUnique(
  items: readonly { name: string }[],
  path: Path,
  what: string,
  refuse: Refuse,
): Set<string> {
  const names = new Set<string>();
  for (const [index, { name }] of items.entries()) {
    if (names.has(name)) refuse([...path, index, 'name'], `duplicate ${what} ${name}`);
    names.add(name);
  }
  return names;
}

function checkTimeout({ timeout }: { timeout?: string }, path: Path, refuse: Refuse): void {
  const milliseconds = parseDuration(timeout ?? '');
  if (milliseconds === 0) refuse([...path, 'timeout'], 'timeout must be more than zero');
  if ((milliseconds ?? 0) > Limits.timeoutDays * 86_400_000)
    refuse([...path, 'timeout'], `timeout must be at most ${Limits.timeoutDays}d`);
}

function checkPlan(name: string, plan: Plan, refuse: Refuse): void {
  const path = ['plans', name];
  const tasks = stepsOfPlan(name, plan).reduce((sum, { step }) => sum + step.tasks.length, 0);
  if (tasks > Limits.tasksPerPlan)
    refuse(path, `the steps of plan ${name} list ${tasks} tasks, and the limit is ${Limits.tasksPerPlan}`);
  if (plan.internal && ['deploy', 'update', 'upgrade'].includes(name))
    refuse([...path, 'internal'], `${name} cannot be internal, because users run it to repair an Instance`);
  checkTimeout(plan, path, refuse);
  checkUnique(plan.phases, [...path, 'phases'], 'phase', refuse);
  checkUnique(plan.finally ?? [], [...path, 'finally'], 'step', refuse);
  for (const [index, { steps }] of plan.phases.entries())
    checkUnique(steps, [...path, 'phases', index, 'steps'], 'step', refuse);
}

function checkTask(task: Task, context: CheckContext): void {
  for (const { name, field, value } of givenFields(task)) {
    const form = field.type === 'template' ? field.form : undefined;
    if (form && typeof value === 'string' && !value.includes('{{') && !form.accepts(value))
      context.refuse([name], `${name} must be ${form.description}, or a template such as "{{params.X}}"`);
  }
  definitionOf(task).check(task, context);
}
