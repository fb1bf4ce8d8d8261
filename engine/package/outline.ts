// This module lists the steps of a package's plans, with their positions.
import type { Path } from '../template/data.ts';
import { parseDuration } from '../util/duration.ts';
import type { OperatorFile, Phase, Plan, Step } from './package.ts';

/** This is a step together with its plan and phase. A `finally` step has no phase. */
export interface PlacedStep {
  planName: string;
  plan: Plan;
  phase?: Phase;
  step: Step;
  /** In operator.yaml. */
  path: Path;
}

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
  ];
}

export function allSteps({ plans }: OperatorFile): PlacedStep[] {
  return Object.entries(plans).flatMap(([name, plan]) => stepsOfPlan(name, plan));
}

export function isInLoop({ phase, step }: PlacedStep): boolean {
  return (phase?.forEach ?? step.forEach) !== undefined;
}

/** The steps that list each task. A step that lists a task twice appears twice. */
export function stepsByTask(operator: OperatorFile): Map<string, PlacedStep[]> {
  const steps = new Map<string, PlacedStep[]>();
  for (const placed of allSteps(operator)) {
    for (const name of placed.step.tasks) {
      if (!steps.has(name)) steps.set(name, []);
      steps.get(name)?.push(placed);
    }
  }
  return steps;
}

const DEFAULT_STEP_TIMEOUT = 15 * 60_000;

/** In milliseconds. */
export function stepTimeout(step: Step): number {
  return parseDuration(step.timeout ?? '') ?? DEFAULT_STEP_TIMEOUT;
}
