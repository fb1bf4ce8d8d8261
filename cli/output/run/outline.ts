// This module turns a run's status into the phases and steps that the tree, the log and the timeline draw.
import {
  type CallStatus,
  isActive,
  isFinished,
  type PlanRun,
  type State,
  type StepStatus,
} from '../../../engine/api/kplan-objects.ts';
import { FINAL_CHECK } from '../../../engine/api/explain/run-cause.ts';
import { describeLoop, describePosition, shortItem } from '../../../engine/api/explain/step-position.ts';
import { callsOf, type PlanStatus } from '../../../engine/api/run-steps.ts';
import { compareText } from '../../../engine/util/compare.ts';
import type { Timed } from '../states.ts';
import type { View } from './detail-level.ts';
import { type Detail, stepDetails, waitDetail } from './step-details.ts';

/** A part is a phase, a step, the final check or `finally`, as every view of a run shows it. */
export interface Part extends Timed {
  name: string;
  /** Such as `main/app`. */
  path: string;
  state: State;
  /** The forEach position and the attempt. */
  position: string[];
  /** A phase, `undo` and `finally` are shown through their steps. */
  isGroup?: boolean;
  details: Detail[];
  steps: Part[];
}

/** A called plan's only phase adds nothing to the step that calls it. */
function calledParts(run: PlanRun, prefix: string, call: CallStatus, view: View): Part[] {
  const phases = phaseParts(run, prefix, call, view);
  const [only] = phases;
  const isPlain = only && phases.length === 1 && only.position.length + only.details.length === 0;
  return [...(isPlain ? only.steps : phases), ...finallyPart(run, prefix, call, view)];
}

function stepPart(run: PlanRun, parent: string, step: StepStatus, view: View): Part {
  const { name, state, startedAt, finishedAt, plan } = step;
  const path = `${parent}/${name}`;
  const steps = callsOf(path, step).flatMap(([prefix, call]) => {
    const parts = calledParts(run, prefix, call, view);
    if (call.id === undefined) return parts;
    const times = { startedAt: call.startedAt, finishedAt: call.finishedAt };
    return groupPart(`plan ${call.plan}`, prefix.slice(0, -1), parts).map((group) => ({
      ...group,
      ...times,
      state: call.state,
    }));
  });
  const position = [
    ...(plan === undefined || plan === name ? [] : [`plan ${plan}`]),
    ...describePosition(step),
  ];
  return {
    name,
    path,
    state,
    startedAt,
    finishedAt,
    position,
    details: stepDetails(run, path, step, view),
    steps,
  };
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

function groupPart(name: string, path: string, steps: Part[]): Part[] {
  if (steps.length === 0) return [];
  const state = (['FAILED', 'IN_PROGRESS', 'AWAITING_APPROVAL', 'PENDING', 'CANCELLED'] as const).find(
    (one) => steps.some((step) => step.state === one),
  );
  const times = { startedAt: steps[0]?.startedAt, finishedAt: steps.at(-1)?.finishedAt };
  return [
    { name, path, state: state ?? 'COMPLETE', ...times, position: [], isGroup: true, details: [], steps },
  ];
}

function finallyPart(run: PlanRun, prefix: string, status: PlanStatus | undefined, view: View): Part[] {
  const path = `${prefix}finally`;
  return groupPart(
    'finally',
    path,
    (status?.finally ?? []).map((step) => stepPart(run, path, step, view)),
  );
}

/** Lists the undo steps in the order in which they began, each with the step and the item that it undoes. */
function undoPart(run: PlanRun, view: View): Part[] {
  const { status } = run;
  if (!status?.undo) return [];
  const entries = status.undo.toReversed().sort((a, b) => compareText(a.startedAt ?? '', b.startedAt ?? ''));
  const parts = entries.flatMap(({ step: undone, item, items, steps = [] }) => {
    const jobs = status.jobs?.filter((job) => items === undefined || `${job.item}.`.startsWith(`${items}.`));
    return steps.map((step) => {
      const part = stepPart({ ...run, status: { ...status, jobs } }, `${undone}/undo`, step, view);
      const position = [...(item === undefined ? [] : [`item ${shortItem(item)}`]), ...part.position];
      return { ...part, name: `${undone}: ${step.name}`, position };
    });
  });
  const begun = parts.filter(({ state }) => state !== 'PENDING');
  return groupPart('undo', 'undo', begun);
}

/** The default output leaves out what has not run, and a phase in which nothing has. */
function withoutUnrun(parts: Part[]): Part[] {
  return parts
    .filter(({ state }) => state !== 'SKIPPED' && state !== 'PENDING')
    .flatMap((part) => {
      const steps = withoutUnrun(part.steps);
      const isEmpty =
        part.isGroup &&
        part.state === 'COMPLETE' &&
        part.steps.length > 0 &&
        steps.length + part.position.length === 0;
      return isEmpty ? [] : [{ ...part, steps }];
    });
}

function phaseParts(run: PlanRun, prefix: string, status: PlanStatus | undefined, view: View): Part[] {
  return (status?.phases ?? []).map((phase): Part => {
    const { name, state, message, startedAt, finishedAt } = phase;
    const steps = (state === 'SKIPPED' ? [] : phase.steps).map((step) =>
      stepPart(run, prefix + name, step, view),
    );
    // A phase repeats the message of the step that ended as it did. It has its own only if no step has.
    const hasOwnMessage =
      isFinished(state) && state !== 'SKIPPED' && !steps.some((step) => step.state === state);
    const details = message && hasOwnMessage ? [{ text: message }] : [];
    const position = [describeLoop(phase.loop, state === 'COMPLETE')].filter(Boolean);
    return {
      name,
      path: prefix + name,
      state,
      startedAt,
      finishedAt,
      position,
      isGroup: true,
      details,
      steps,
    };
  });
}

export function outlineOf(run: PlanRun, view: View): Part[] {
  const parts = [
    ...phaseParts(run, '', run.status, view),
    ...finalCheckPart(run, view),
    ...undoPart(run, view),
    ...finallyPart(run, '', run.status, view),
  ];
  return view.verbose ? parts : withoutUnrun(parts);
}
