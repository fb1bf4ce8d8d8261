// This module lists which plans call which, from their steps or from their tasks.
import { plansCalledBy } from '../../tasks/definitions/queries.ts';
import type { Path } from '../../template/data.ts';
import type { JsonObject } from '../../util/json.ts';
import { stepsOfPlan, tasksOfPlan } from '../outline.ts';
import type { OperatorFile, Task } from '../package.ts';

type Plans = Pick<OperatorFile, 'plans' | 'tasks'>;

/** This is one place where a plan is called. */
export interface Call {
  plan: string;
  args?: JsonObject;
  /** The path in operator.yaml of the map that has `plan` and `args`. */
  path: Path;
}

function listedTasks(operator: Plans, name: string): Task[] {
  const plan = Object.hasOwn(operator.plans, name) ? operator.plans[name] : undefined;
  const names = new Set(plan && stepsOfPlan(name, plan).flatMap(({ step }) => step.tasks));
  return tasksOfPlan(operator, name).filter((task) => names.has(task.name));
}

export function callsOfTask({ tasks }: Plans, task: Task): Call[] {
  return plansCalledBy(task).map((call) => ({
    ...call,
    path: ['tasks', tasks.indexOf(task), 'spec', ...call.path],
  }));
}

export function callsOfSteps({ plans }: Plans, name: string): Call[] {
  const plan = Object.hasOwn(plans, name) ? plans[name] : undefined;
  return (plan ? stepsOfPlan(name, plan) : []).flatMap(({ step, path }) =>
    step.plan === undefined ? [] : { plan: step.plan, args: step.args, path },
  );
}

/** Returns the calls that the plan's own steps and tasks make. */
export function callsOfPlan(operator: Plans, name: string): Call[] {
  return [
    ...callsOfSteps(operator, name),
    ...listedTasks(operator, name).flatMap((task) => callsOfTask(operator, task)),
  ];
}

/** Returns the plan's name, and those of all the plans that a run of it can call. */
export function reachablePlans(operator: Plans, name: string): string[] {
  const found = new Set([name]);
  for (const each of found) for (const { plan } of callsOfPlan(operator, each)) found.add(plan);
  return [...found];
}

/** Returns every task that a run of the plan can execute, in called plans and in undo too. */
export function reachableTasks(operator: Plans, name: string): Task[] {
  return [...new Set(reachablePlans(operator, name).flatMap((plan) => listedTasks(operator, plan)))];
}

/** Returns the tasks that the plan's phases list, and those of the plans that their steps call. */
export function tasksOfPhases(operator: Plans, name: string): Task[] {
  const steps = operator.plans[name]?.phases.flatMap((phase) => phase.steps) ?? [];
  return [
    ...tasksOfPlan(operator, name).filter((task) => steps.some(({ tasks }) => tasks.includes(task.name))),
    ...steps.flatMap(({ plan }) => (plan === undefined ? [] : tasksOfPhases(operator, plan))),
  ];
}
