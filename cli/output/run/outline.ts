// This module turns a run's status into the phases and steps that the tree, the log and the timeline draw.
import {
  isActive,
  isFinished,
  type PlanRun,
  type State,
  type StepStatus,
} from '../../../engine/api/kplan-objects.ts';
import { FINAL_CHECK } from '../../../engine/api/explain/run-cause.ts';
import type { Timed } from '../states.ts';
import type { View } from './detail-level.ts';
import { describeLoop, describePosition, type Detail, stepDetails, waitDetail } from './step-details.ts';

/** A part is a phase, a step, the final check or `finally`, as every view of a run shows it. */
export interface Part extends Timed {
  name: string;
  /** Such as `main/app`. */
  path: string;
  state: State;
  /** The forEach position and the attempt. */
  position: string[];
  /** A phase, and `finally`, are shown through their steps. */
  isGroup?: boolean;
  details: Detail[];
  steps: Part[];
}

function stepPart(run: PlanRun, parent: string, step: StepStatus, view: View): Part {
  const { name, state, startedAt, finishedAt } = step;
  const path = `${parent}/${name}`;
  const details = stepDetails(run, path, step, view);
  return { name, path, state, startedAt, finishedAt, position: describePosition(step), details, steps: [] };
}

function finalCheckPart({ status }: PlanRun, view: View): Part[] {
  const check = status?.finalCheck;
  if (!check || check.state === 'PENDING' || check.state === 'SKIPPED') return [];
  const { state, message, startedAt, finishedAt } = check;
  if (state === 'COMPLETE' && !view.verbose) return [];
  const ending: Detail[] = message
    ? [{ text: message, log: check.log, style: state === 'FAILED' ? 'red' : undefined }]
    : [];
  const details = isActive(state) ? waitDetail(check, '', view) : ending;
  return [
    { name: FINAL_CHECK, path: FINAL_CHECK, state, startedAt, finishedAt, position: [], details, steps: [] },
  ];
}

function finallyPart(run: PlanRun, view: View): Part[] {
  const steps = (run.status?.finally ?? []).map((step) => stepPart(run, 'finally', step, view));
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
      isGroup: true,
      details: [],
      steps,
    },
  ];
}

/** The default output leaves out what has not run, and a phase in which nothing has. */
function withoutUnrun(parts: Part[]): Part[] {
  return parts
    .filter(({ state }) => state !== 'SKIPPED' && state !== 'PENDING')
    .flatMap((part) => {
      const steps = withoutUnrun(part.steps);
      const isEmpty =
        part.state === 'COMPLETE' && part.steps.length > 0 && steps.length + part.position.length === 0;
      return isEmpty ? [] : [{ ...part, steps }];
    });
}

export function outlineOf(run: PlanRun, view: View): Part[] {
  const phases = (run.status?.phases ?? []).map((phase): Part => {
    const { name, state, message, startedAt, finishedAt } = phase;
    const steps = (state === 'SKIPPED' ? [] : phase.steps).map((step) => stepPart(run, name, step, view));
    // A phase repeats the message of the step that ended as it did. It has its own only if no step has.
    const hasOwnMessage =
      isFinished(state) && state !== 'SKIPPED' && !steps.some((step) => step.state === state);
    const details = message && hasOwnMessage ? [{ text: message }] : [];
    const position = [describeLoop(phase.loop, state === 'COMPLETE')].filter(Boolean);
    return { name, path: name, state, startedAt, finishedAt, position, isGroup: true, details, steps };
  });
  const parts = [...phases, ...finalCheckPart(run, view), ...finallyPart(run, view)];
  return view.verbose ? parts : withoutUnrun(parts);
}
