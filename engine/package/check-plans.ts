// What the schema cannot say of tasks and plans.
import { Limits } from '../api/limits.ts';
import { parseQuantity } from '../api/quantity.ts';
import type { Path } from '../template/data.ts';
import { parseDuration } from '../util/duration.ts';
import { didYouMean } from '../util/suggest.ts';
import type { Definition } from './definition.ts';
import type { Findings } from './findings.ts';
import { allSteps, stepsOfPlan } from './outline.ts';
import type { Plan, Task, WaitTask } from './package.ts';

type Refuse = (path: Path, problem: string) => void;

/** Fields that take a template or a value of some form, and that form. */
const FORMS: Record<string, [string, (text: string) => boolean]> = {
  wait: ['true or false, without quotes', () => false],
  optional: ['true or false, without quotes', () => false],
  all: ['true or false, without quotes', () => false],
  replicas: ['a whole number', (text) => /^\d+$/.test(text)],
  parameters: ['a map', () => false],
  interval: ['a duration such as 5s', (text) => Boolean(parseDuration(text))],
  size: ['a quantity such as 20Gi', (text) => parseQuantity(text) !== undefined],
};

export function checkPlans(
  { operator, operatorFile }: Definition,
  templateNames: readonly string[],
  findings: Findings,
): void {
  const refuse: Refuse = (path, problem) => findings.error('plan', operatorFile.place(path), problem);
  const taskNames = checkUnique(operator.tasks, ['tasks'], 'task', refuse);
  const templates = new Set(templateNames);
  for (const [index, task] of operator.tasks.entries()) {
    checkTask(task, templates, (path, problem) => refuse(['tasks', index, 'spec', ...path], problem));
  }
  for (const [name, plan] of Object.entries(operator.plans)) checkPlan(name, plan, refuse);
  for (const { phase, step, path } of allSteps(operator)) {
    for (const [index, name] of step.tasks.entries()) {
      if (!taskNames.has(name))
        refuse([...path, 'tasks', index], `unknown task ${name}${didYouMean(name, taskNames)}`);
    }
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
  checkTimeout(plan, path, refuse);
  checkUnique(plan.phases, [...path, 'phases'], 'phase', refuse);
  checkUnique(plan.finally ?? [], [...path, 'finally'], 'step', refuse);
  for (const [index, { steps }] of plan.phases.entries())
    checkUnique(steps, [...path, 'phases', index, 'steps'], 'step', refuse);
}

function checkTask(task: Task, templates: ReadonlySet<string>, refuse: Refuse): void {
  for (const [field, value] of Object.entries(task.spec)) {
    const form = Object.hasOwn(FORMS, field) ? FORMS[field] : undefined;
    if (form && typeof value === 'string' && !value.includes('{{') && !form[1](value)) {
      refuse([field], `${field} must be ${form[0]}, or a template such as "{{params.X}}"`);
    }
  }
  if (task.kind === 'Wait') checkWait(task, refuse);
  if (task.kind !== 'Apply' && task.kind !== 'Delete') return;
  const { resources } = task.spec;
  for (const [index, name] of resources.entries()) {
    if (!templates.has(name))
      refuse(['resources', index], `unknown template ${name}${templateHint(name, templates)}`);
    else if (resources.indexOf(name) < index) refuse(['resources', index], `duplicate template ${name}`);
  }
}

function templateHint(name: string, templates: ReadonlySet<string>): string {
  if (name.includes('{{')) return ': resources are not templated; use when, or #if inside the file';
  const isManifest = name.startsWith('manifests/');
  if (!isManifest && /(^|\/)_[^/]*$/.test(name)) return ': a file whose name begins with _ is a partial';
  const bare = name.replace(/^(\.\/)?(templates\/|manifests\/)?/, '');
  const meant = [bare, `manifests/${bare}`, `${name}.yaml`].find((other) => templates.has(other));
  return meant
    ? ` (did you mean ${meant}?)`
    : didYouMean(name, templates) || `: there is no ${isManifest ? '' : 'templates/'}${name}`;
}

function checkWait({ spec }: WaitTask, refuse: Refuse): void {
  if (spec.name === undefined && spec.selector === undefined) refuse([], 'a Wait needs name or selector');
  if (spec.name !== undefined && spec.selector !== undefined)
    refuse(['selector'], 'a Wait takes name or selector, not both');
}
