import { isActive, type PlanRun, type State, type StepStatus } from '../../../engine/api/kplan-objects.ts';
import type { Timed } from '../states.ts';
import { describeLoop, describePosition, type Detail, jobsOf, stepDetails } from './step-details.ts';

/** A phase, a step, the final check or `finally`, as every view of a run shows it. */
export interface Part extends Timed {
  name: string;
  /** Such as `main/app`. */
  path: string;
  state: State;
  /** The forEach position and the attempt. */
  position: string[];
  details: Detail[];
  steps: Part[];
}

export const FINAL_CHECK = 'final check';

function stepPart(run: PlanRun, parent: string, step: StepStatus): Part {
  const { name, state, startedAt, finishedAt } = step;
  const path = `${parent}/${name}`;
  const details = stepDetails(step, jobsOf(run, path));
  return { name, path, state, startedAt, finishedAt, position: describePosition(step), details, steps: [] };
}

function finalCheckPart({ status }: PlanRun): Part[] {
  const check = status?.finalCheck;
  if (!check || check.state === 'PENDING' || check.state === 'SKIPPED') return [];
  const { state, message, startedAt, finishedAt } = check;
  const waiting = isActive(state) ? { task: '', since: check.since ?? startedAt } : undefined;
  const style = state === 'FAILED' ? 'red' : undefined;
  const details: Detail[] = message ? [{ text: message, waiting, style }] : [];
  return [
    { name: FINAL_CHECK, path: FINAL_CHECK, state, startedAt, finishedAt, position: [], details, steps: [] },
  ];
}

function finallyPart(run: PlanRun): Part[] {
  const steps = (run.status?.finally ?? []).map((step) => stepPart(run, 'finally', step));
  if (steps.length === 0) return [];
  const state = (['FAILED', 'IN_PROGRESS', 'AWAITING_APPROVAL', 'PENDING', 'CANCELLED'] as const).find(
    (one) => steps.some((step) => step.state === one),
  );
  const times = { startedAt: steps[0]?.startedAt, finishedAt: steps.at(-1)?.finishedAt };
  return [
    {
      name: 'finally',
      path: 'finally',
      state: state ?? 'COMPLETE',
      ...times,
      position: [],
      details: [],
      steps,
    },
  ];
}

export function outlineOf(run: PlanRun): Part[] {
  const phases = (run.status?.phases ?? []).map((phase): Part => {
    const { name, state, message, startedAt, finishedAt } = phase;
    const steps = (state === 'SKIPPED' ? [] : phase.steps).map((step) => stepPart(run, name, step));
    const told = phase.steps.some((step) => step.message && message?.includes(step.message));
    const details = message && !told && !isActive(state) && state !== 'SKIPPED' ? [{ text: message }] : [];
    const position = [describeLoop(phase.loop, state === 'COMPLETE')].filter(Boolean);
    return { name, path: name, state, startedAt, finishedAt, position, details, steps };
  });
  return [...phases, ...finalCheckPart(run), ...finallyPart(run)];
}
