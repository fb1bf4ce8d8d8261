import type { Path } from '../template/data.ts';
import type { OperatorFile, Phase, Plan, Step } from './package.ts';

/** A step with what surrounds it. `finally` steps have no phase. */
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
