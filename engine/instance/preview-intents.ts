// What plans would do, worked out from the package alone. Pure.
import { entriesOf, isJob, type Yielded } from '../objects/inventory.ts';
import { plannedTasks, planOf, readsUnknown } from '../package/offline-scope.ts';
import { type PlacedStep, stepsOfPlan } from '../package/outline.ts';
import type { ApplyTask, Package, Task } from '../package/package.ts';
import { evaluateCondition } from '../template/cel.ts';
import { placeholder, type Scope } from '../template/scope.ts';
import { InputError } from '../values/errors.ts';
import type { InstanceStatus } from '../values/kplan-objects.ts';
import { groupKind, nameOf } from '../values/kube-object.ts';
import { updatePlan } from './owed-plans.ts';

export interface Intent extends Yielded {
  /** `switchOff` is an Apply whose condition is false: it spares kept objects. */
  verb: 'apply' | 'delete' | 'switchOff';
  preserve?: string[];
  /** An earlier task makes way for it, so the server's refusal today means nothing. */
  remade?: boolean;
}

export interface Action {
  task: string;
  description: string;
  /** False if it depends on what earlier tasks find. */
  certain: boolean;
}

export interface Intents {
  /** In order. */
  objects: Intent[];
  /** What no diff can show, such as Jobs and restarts. */
  actions: Action[];
  /** The templates whose objects may be pruned if they are no longer yielded. */
  rendered: Set<string>;
  /** Templates that are switched off, and cannot be rendered any more. */
  dropped: Set<string>;
}

export function hasUnknown(text: string): boolean {
  return /<unknown [^<>]+>/.test(text);
}

function scopeFor(base: Scope, plan: string, pkg: Package): Scope {
  const declarations = pkg.operator.plans[plan]?.parameters ?? [];
  const args = Object.fromEntries(declarations.map(({ name, default: value = null }) => [name, value]));
  return { ...base, args, run: { id: placeholder('run.id'), plan }, placeholders: true };
}

function yieldsOf(pkg: Package, template: string, scope: Scope): Yielded[] {
  return pkg.templates.renderObjects(template, scope).map((object) => ({ template, object }));
}

/** Undefined if the template needs what this scope does not have. */
function yieldsIfPossible(pkg: Package, template: string, scope: Scope): Yielded[] | undefined {
  try {
    return yieldsOf(pkg, template, scope);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function actionOf(task: Task, pkg: Package, scope: Scope): string | undefined {
  const text = (value: string | number): string => pkg.templates.renderText(String(value), scope);
  switch (task.kind) {
    case 'Scale':
      return `scale StatefulSet ${text(task.spec.statefulSet)} to ${text(task.spec.replicas)}`;
    case 'Roll':
      return `replace the outdated pods of StatefulSet ${text(task.spec.statefulSet)}`;
    case 'ExpandVolumes':
      return `bring the claims of StatefulSet ${text(task.spec.statefulSet)} to ${text(task.spec.size)}`;
    case 'Exec':
      return `run a command in Pod ${text(task.spec.pod)}`;
    case 'Approve':
      return 'wait for approval';
    case 'Operator':
      return `roll out a child Instance of ${task.spec.package}, whose objects are not shown`;
    default:
      return undefined;
  }
}

/** Returns its actions: the Jobs, and the objects whose names only a run can know. */
function addApply(intents: Intents, task: ApplyTask, pkg: Package, scope: Scope): string[] {
  const { when, resources, preserve } = task.spec;
  const holds = when === undefined || readsUnknown(when, scope) || evaluateCondition(when, scope);
  const verb = holds ? 'apply' : 'switchOff';
  return resources.flatMap((template) => {
    const yielded = holds ? yieldsOf(pkg, template, scope) : yieldsIfPossible(pkg, template, scope);
    if (!yielded) intents.dropped.add(template);
    const others = (yielded ?? []).filter((each) => holds && !isNamed(each));
    intents.objects.push(
      ...(yielded ?? []).filter(isNamed).map((each): Intent => ({ ...each, verb, preserve })),
    );
    if (scope.item === undefined && others.every(({ object }) => isJob(object)))
      intents.rendered.add(template);
    return others.map(({ object }) => `${isJob(object) ? 'run' : 'apply'} ${nameOf(object)}`);
  });
}

function isNamed({ object }: Yielded): boolean {
  return !isJob(object) && !hasUnknown(object.metadata.name);
}

/** The tasks that only steps with an unknown `when` or `forEach` list. */
function uncertainTasks(pkg: Package, scope: Scope): Set<string> {
  const steps = stepsOfPlan(scope.run.plan, planOf(pkg, scope.run.plan));
  const isUncertain = ({ phase, step }: PlacedStep): boolean =>
    [phase?.when, phase?.forEach, step.when, step.forEach].some((each) => each && readsUnknown(each, scope));
  const tasks = new Set(steps.filter(isUncertain).flatMap(({ step }) => step.tasks));
  for (const name of steps.filter((each) => !isUncertain(each)).flatMap(({ step }) => step.tasks))
    tasks.delete(name);
  return tasks;
}

export function intentsOfPlans(pkg: Package, base: Scope, plans: string[]): Intents {
  const intents: Intents = { objects: [], actions: [], rendered: new Set(), dropped: new Set() };
  let expands = false;
  for (const planScope of plans.map((plan) => scopeFor(base, plan, pkg))) {
    const uncertain = uncertainTasks(pkg, planScope);
    for (const { task, scope } of plannedTasks(pkg, planScope)) {
      const first = intents.objects.length;
      const certain = !uncertain.has(task.name);
      const actions =
        task.kind === 'Apply'
          ? addApply(intents, task, pkg, scope)
          : [actionOf(task, pkg, scope) ?? []].flat();
      intents.actions.push(...actions.map((description) => ({ task: task.name, description, certain })));
      const doomed =
        task.kind === 'Delete' ? task.spec.resources.flatMap((each) => yieldsOf(pkg, each, scope)) : [];
      intents.objects.push(...doomed.filter(isNamed).map((each): Intent => ({ ...each, verb: 'delete' })));
      expands ||= task.kind === 'ExpandVolumes';
      for (const intent of intents.objects.slice(first))
        intent.remade = expands && intent.object.kind === 'StatefulSet';
    }
  }
  return intents;
}

/** The objects that the rollouts have made, as the spec says that they should be now. */
export function intentsOfInventory(pkg: Package, base: Scope, status: InstanceStatus | undefined): Intents {
  const entries = entriesOf(status?.inventory).filter(({ prunable }) => prunable);
  const made = new Set(entries.map((entry) => `${entry.template}/${groupKind(entry)}/${entry.name}`));
  const scope = scopeFor(base, updatePlan(pkg), pkg);
  const applies = pkg.operator.tasks.flatMap((task) => (task.kind === 'Apply' ? task.spec : []));
  const objects = [...new Set(entries.map(({ template }) => template))].flatMap((template) => {
    const users = applies.filter(({ resources }) => resources.includes(template));
    const preserve = users.flatMap((spec) => spec.preserve ?? []);
    return ((users.length > 0 && yieldsIfPossible(pkg, template, scope)) || [])
      .filter(({ object }) => made.has(`${template}/${groupKind(object)}/${object.metadata.name}`))
      .map((each): Intent => ({ ...each, verb: 'apply', preserve }));
  });
  return { objects, actions: [], rendered: new Set(), dropped: new Set() };
}
