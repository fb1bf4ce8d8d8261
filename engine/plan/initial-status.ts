// Makes the status of a new run, and resets parts of it for a retry or the next forEach item.
import type { PlanRunStatus, StepStatus } from '../api/kplan-objects.ts';
import type { OperatorFile, Plan, Step } from '../package/package.ts';
import { parseDuration } from '../util/duration.ts';
import { timestamp } from './pass.ts';

export function planTimeout(plan: Plan): number | undefined {
  return parseDuration(plan.timeout ?? '');
}

/** The status of a run that begins now. Its tree mirrors the plan, index for index. */
export function initialStatus(plan: Plan, tasks: OperatorFile['tasks'], now: number): PlanRunStatus {
  const kinds = new Map(tasks.map(({ name, kind }) => [name, kind]));
  const pendingStep = (step: Step): StepStatus => ({
    name: step.name,
    state: 'PENDING',
    tasks: step.tasks.map((name) => ({ name, kind: kinds.get(name), state: 'PENDING' })),
  });
  const timeout = planTimeout(plan);
  return {
    state: 'IN_PROGRESS',
    startedAt: timestamp(now),
    ...(timeout === undefined ? {} : { deadline: timestamp(now + timeout) }),
    phases: plan.phases.map(({ name, steps }) => ({ name, state: 'PENDING', steps: steps.map(pendingStep) })),
    ...(plan.finally?.length ? { finally: plan.finally.map(pendingStep) } : {}),
  };
}

function keepOnly(node: object, keys: string[]): void {
  for (const key of Object.keys(node)) if (!keys.includes(key)) Reflect.deleteProperty(node, key);
}

export function resetTasks(step: StepStatus): void {
  step.tasks = step.tasks.map(({ name, kind }) => ({ name, kind, state: 'PENDING' }));
}

/** Readies a step for its own next forEach item. */
export function resetAttempts(step: StepStatus): void {
  keepOnly(step, ['name', 'state', 'tasks', 'startedAt', 'loop']);
  resetTasks(step);
}

/** Readies a step for its phase's next forEach item. */
export function resetStep(step: StepStatus): void {
  keepOnly(step, ['name', 'tasks']);
  step.state = 'PENDING';
  resetTasks(step);
}
