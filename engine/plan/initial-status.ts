// Makes the status of a new run, and resets parts of it for a retry or the next forEach item.
import type { CallStatus, PlanRunStatus, StepStatus } from '../api/kplan-objects.ts';
import { tasksOfPlan } from '../package/outline.ts';
import type { OperatorFile, Plan, Step } from '../package/package.ts';
import { parseDuration } from '../util/duration.ts';
import type { CalledPlan } from './frame.ts';
import { planNamed, type Plans, timestamp } from './pass.ts';

export function planTimeout(plan: Plan): number | undefined {
  return parseDuration(plan.timeout ?? '');
}

/** The time limit of a called plan: its own, or that of the calling step if that is shorter. */
export function callTimeout(plan: Plan, ofStep: number | undefined): number | undefined {
  const limit = Math.min(planTimeout(plan) ?? Infinity, ofStep ?? Infinity);
  return limit === Infinity ? undefined : limit;
}

export function pendingSteps(steps: Step[], tasks: OperatorFile['tasks']): StepStatus[] {
  const kinds = new Map(tasks.map(({ name, kind }) => [name, kind]));
  return steps.map((step) => ({
    name: step.name,
    state: 'PENDING',
    ...(step.plan === undefined ? {} : { plan: step.plan }),
    tasks: step.tasks.map((name) => ({ name, kind: kinds.get(name), state: 'PENDING' })),
  }));
}

/** The status of a plan that begins now. Its tree mirrors the plan, index for index. */
export function initialStatus(
  plan: Plan,
  tasks: OperatorFile['tasks'],
  now: number,
  timeout = planTimeout(plan),
): PlanRunStatus {
  return {
    state: 'IN_PROGRESS',
    startedAt: timestamp(now),
    ...(timeout === undefined ? {} : { deadline: timestamp(now + timeout) }),
    phases: plan.phases.map(({ name, steps }) => ({
      name,
      state: 'PENDING',
      steps: pendingSteps(steps, tasks),
    })),
    ...(plan.finally?.length ? { finally: pendingSteps(plan.finally, tasks) } : {}),
  };
}

/** `timeout` is the calling step's own. */
export function initialCall(called: CalledPlan, operator: Plans, now: number, timeout?: number): CallStatus {
  const plan = planNamed(operator, called.plan);
  return {
    ...called,
    ...initialStatus(plan, tasksOfPlan(operator, called.plan), now, callTimeout(plan, timeout)),
  };
}

function keepOnly(node: object, keys: string[]): void {
  for (const key of Object.keys(node)) if (!keys.includes(key)) Reflect.deleteProperty(node, key);
}

export function resetTasks(step: StepStatus): void {
  delete step.call;
  step.tasks = step.tasks.map(({ name, kind }) => ({ name, kind, state: 'PENDING' }));
}

/** Readies a step for its own next forEach item. */
export function resetAttempts(step: StepStatus): void {
  keepOnly(step, ['name', 'state', 'plan', 'tasks', 'startedAt', 'loop']);
  resetTasks(step);
}

/** Readies a step for its phase's next forEach item. */
export function resetStep(step: StepStatus): void {
  keepOnly(step, ['name', 'plan', 'tasks']);
  step.state = 'PENDING';
  resetTasks(step);
}
