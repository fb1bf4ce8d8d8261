// This module lists the steps in a run's status, with those of called plans and of undo.
import type { CallStatus, PlanRunStatus, StepStatus } from './kplan-objects.ts';

/** This is the part of the status that a run and a called plan have in common. */
export type PlanStatus = Pick<
  PlanRunStatus,
  'state' | 'message' | 'startedAt' | 'finishedAt' | 'deadline' | 'phases' | 'finally' | 'stop' | 'outputs'
>;

/** A step with its path, such as `main/app`, `main/check/main/probe` or `main/migrate/undo/down`. */
export type StepAt = [path: string, step: StepStatus];

/** Returns the plans that a step or its tasks have called, each with the start of its steps' paths. */
export function callsOf(path: string, { call, tasks }: StepStatus): [prefix: string, call: CallStatus][] {
  if (call) return [[`${path}/`, call]];
  return tasks.flatMap(({ calls = [] }) =>
    calls.map((each): [string, CallStatus] => [`${path}/${each.id}/`, each]),
  );
}

/** Returns a plan's own steps, without those of the plans that it calls. */
export function ownSteps(status: PlanStatus): StepStatus[] {
  return [...(status.phases ?? []).flatMap(({ steps }) => steps), ...(status.finally ?? [])];
}

function within(prefix: string, steps: StepStatus[] = []): StepAt[] {
  return steps.flatMap((step): StepAt[] => {
    const path = prefix + step.name;
    return [[path, step], ...callsOf(path, step).flatMap(([inner, call]) => stepsIn(call, inner))];
  });
}

/** Returns every step. A step comes before the steps that it calls. */
export function stepsIn(status: PlanStatus & Pick<PlanRunStatus, 'undo'>, prefix = ''): StepAt[] {
  return [
    ...(status.phases ?? []).flatMap(({ name, steps }) => within(`${prefix}${name}/`, steps)),
    ...(status.undo ?? []).toReversed().flatMap(({ step, steps }) => within(`${step}/undo/`, steps)),
    ...within(`${prefix}finally/`, status.finally),
  ];
}
