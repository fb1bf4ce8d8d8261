// This module lists the steps of a package's plans, with their positions.
import type { Path } from '../template/data.ts';
import { parseDuration } from '../util/duration.ts';
import type { OperatorFile, Phase, Plan, Step, Task } from './package.ts';

/** This is a step together with its plan and phase. A `finally` step has no phase. */
export interface PlacedStep {
  planName: string;
  plan: Plan;
  phase?: Phase;
  step: Step;
  /** For a step in an `undo` list, the step that it undoes. */
  undoes?: Step;
  /** In operator.yaml. */
  path: Path;
}

/** Each step is followed by its `undo` steps. */
export function stepsOfPlan(planName: string, plan: Plan): PlacedStep[] {
  const at = ['plans', planName];
  return [
    ...plan.phases.flatMap((phase, phaseIndex) =>
      phase.steps.map((step, index) => ({
        planName,
        plan,
        phase,
        step,
        path: [...at, 'phases', phaseIndex, 'steps', index],
      })),
    ),
    ...(plan.finally ?? []).map((step, index) => ({ planName, plan, step, path: [...at, 'finally', index] })),
  ].flatMap(withUndo);
}

function withUndo(placed: PlacedStep): PlacedStep[] {
  const undo = (placed.step.undo ?? []).flatMap((step, index) =>
    withUndo({ ...placed, step, undoes: placed.step, path: [...placed.path, 'undo', index] }),
  );
  return [placed, ...undo];
}

/** The tasks that the steps of a plan can name: the package's, and those written in its own steps. */
export function tasksOfPlan({ tasks }: Pick<OperatorFile, 'tasks'>, planName: string): Task[] {
  return tasks.filter(({ plan = planName }) => plan === planName);
}

export function allSteps({ plans }: OperatorFile): PlacedStep[] {
  return Object.entries(plans).flatMap(([name, plan]) => stepsOfPlan(name, plan));
}

export function isInLoop({ phase, step, undoes }: PlacedStep): boolean {
  return (phase?.forEach ?? undoes?.forEach ?? step.forEach) !== undefined;
}

/** The steps that list each task. A step that lists a task twice appears twice. */
export function stepsByTask(operator: OperatorFile): Map<Task, PlacedStep[]> {
  const steps = new Map<Task, PlacedStep[]>();
  const key = (plan: string | undefined, name: string): string => `${plan ?? ''}/${name}`;
  const byKey = new Map(operator.tasks.map((task) => [key(task.plan, task.name), task]));
  for (const placed of allSteps(operator)) {
    for (const name of placed.step.tasks) {
      const task = byKey.get(key(placed.planName, name)) ?? byKey.get(key(undefined, name));
      if (!task) continue;
      if (!steps.has(task)) steps.set(task, []);
      steps.get(task)?.push(placed);
    }
  }
  return steps;
}

const DEFAULT_STEP_TIMEOUT = 15 * 60_000;

/** In milliseconds. */
export function stepTimeout(step: Step): number {
  return parseDuration(step.timeout ?? '') ?? DEFAULT_STEP_TIMEOUT;
}
