// Records in a run's status that it is paused, and what the preempting runs changed meanwhile. It does no I/O.
import type { PlanRun, PlanRunStatus } from '../../api/kplan-objects.ts';
import { startedCheck } from '../../plan/advance.ts';
import { isRunning, timestamp } from '../../plan/pass.ts';
import { type JsonObject, sameJson } from '../../util/json.ts';

/** These fields hold users' data, in which a key such as `deadline` means nothing to kplan. */
const USERS_DATA = new Set([
  'inputs',
  'args',
  'outputs',
  'outputsBefore',
  'progress',
  'applied',
  'jobs',
  'secretArgs',
  'stepStates',
]);

export function markPaused(status: PlanRunStatus, by: string, message: string, now: number): void {
  status.pause = { by, since: status.pause?.since ?? timestamp(now) };
  status.message = message;
}

/** Returns a part of a run's status and all the parts inside it, however deep plans call each other. */
export function partsOf(node: object): object[] {
  const inner = (Object.entries(node) as [string, unknown][]).flatMap(([key, value]) =>
    typeof value === 'object' && value !== null && !USERS_DATA.has(key) ? partsOf(value) : [],
  );
  return [node, ...inner];
}

function postpone(status: PlanRunStatus, delay: number): void {
  for (const part of partsOf(status) as { state?: string; deadline?: string; attempt?: number }[]) {
    // A step that awaits approval gets the whole wait back when it is approved.
    const isStopped = part.state === 'AWAITING_APPROVAL' && part.attempt !== undefined;
    if (part.deadline && !isStopped) part.deadline = timestamp(Date.parse(part.deadline) + delay);
  }
}

/** Ends the pause, if there is one. No deadline has come closer during it. */
export function endPause(status: PlanRunStatus, now: number): void {
  const { pause, finalCheck } = status;
  if (!pause) return;
  delete status.pause;
  delete status.message;
  postpone(status, Math.max(now - Date.parse(pause.since), 0));
  if (finalCheck && isRunning(finalCheck))
    status.finalCheck = startedCheck(status, now, finalCheck.afterFinally === true);
}

/** What a preempting run has done. `run` is absent if its PlanRun was deleted. */
export interface Preempted {
  name: string;
  run?: PlanRun;
  stateBefore?: JsonObject;
  stateAfter?: JsonObject;
}

/** Makes the paused run expect its objects as the preempting run left them. It is safe to repeat. */
export function acceptChanges(status: PlanRunStatus, preempted: Preempted, now: number): void {
  const { name: by, run, stateBefore = {}, stateAfter = {} } = preempted;
  const applied = run?.status?.appliedByPaused;
  if (applied) status.applied = structuredClone(applied);
  const keys = Object.keys({ ...stateBefore, ...stateAfter });
  const changed = keys.filter((key) => !sameJson(stateBefore[key], stateAfter[key]));
  if (changed.length === 0) return;
  const others = (status.stateChanges ?? []).filter(({ key }) => !changed.includes(key));
  status.stateChanges = [...others, ...changed.map((key) => ({ key, by, at: timestamp(now) }))];
}
