// Keeps the run's list of completed steps that have an undo. An entry holds all that its undo steps can read,
// because the status of the step itself is replaced by the next item or attempt.
import type { PlanRunStatus, UndoStatus } from '../api/kplan-objects.ts';
import { ownSteps } from '../api/run-steps.ts';
import type { Plan, Step } from '../package/package.ts';
import { sameJson } from '../util/json.ts';
import {
  type Frame,
  itemOf,
  outputsAfter,
  positionsOf,
  statesOf,
  undoEntriesOf,
  visibleOutputs,
} from './frame.ts';
import { type Pass, type Plans, planNamed } from './pass.ts';

/** Notes that a step with an undo, or one item of it, has completed. */
export function noteCompleted(
  { path, key, position }: { path: string; key: string; position: number[] },
  frame: Frame,
  pass: Pass,
): void {
  const { run } = pass;
  const called = frame.calls.at(-1);
  const call = called && frame.prefix.key;
  const earlier = undoEntriesOf(run, call);
  const [before, now] = [outputsAfter(earlier), visibleOutputs(run, frame)];
  const changed = Object.keys({ ...before, ...now }).filter(
    (name) => !sameJson(before[name] ?? {}, now[name] ?? {}),
  );
  const item = itemOf(frame);
  (run.undo ??= []).push({
    step: path,
    key,
    position,
    state: 'PENDING',
    call,
    plan: called?.plan,
    ...(earlier.length === 0 && { args: called?.args, secretArgs: called?.secretArgs }),
    item: item === undefined ? undefined : JSON.stringify(item),
    items: positionsOf(frame) || undefined,
    ...(changed.length > 0 && {
      outputsBefore: Object.fromEntries(changed.map((name) => [name, now[name] ?? {}])),
    }),
  });
  pass.mustStore = true;
}

/** Notes how a plan's steps ended, for the undo steps that read `steps`. */
export function noteStepStates(frame: Frame, { run, status }: Pick<Pass, 'run' | 'status'>): void {
  const [first] = undoEntriesOf(run, frame.prefix.key || undefined);
  if (first) first.stepStates ??= statesOf(ownSteps(status));
}

/** Removes the entries under a key that were never needed. */
export function forgetUnneeded(run: PlanRunStatus, prefix: string): void {
  run.undo = run.undo?.filter(({ key, state }) => state !== 'PENDING' || !key.startsWith(prefix));
  if (!run.undo?.length) delete run.undo;
}

/** `own` is the run's own plan. */
export function undoStepsOf(
  { plan, position: [phase = 0, step = 0] }: UndoStatus,
  own: Plan,
  plans: Plans,
): Step[] {
  return (plan === undefined ? own : planNamed(plans, plan)).phases[phase]?.steps[step]?.undo ?? [];
}
