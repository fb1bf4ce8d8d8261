// Keeps a run's status below its size limit, by dropping logs first.
import type { PlanRunStatus } from '../../api/kplan-objects.ts';
import { Limits } from '../../api/limits.ts';
import { callsOf } from '../../api/run-steps.ts';
import { allSteps } from '../../plan/conclude.ts';

// The last 16 KiB are kept free for the final messages and conditions.
export const BUDGET = Limits.runStatusBytes - 16 * 1024;

export function sizeOf(value: unknown): number {
  return value === undefined ? 0 : Buffer.byteLength(JSON.stringify(value));
}

/** Drops log tails, the oldest successes' first, until the status fits. False if it still does not. */
export function shrinkToFit(status: PlanRunStatus): boolean {
  let excess = sizeOf(status) - BUDGET;
  if (excess <= 0) return true;
  const jobs = status.jobs ?? [];
  const succeeded = jobs.filter(({ result }) => result === 'Succeeded');
  for (const job of [...succeeded, ...jobs]) {
    if (excess <= 0) return true;
    if (!job.log) continue;
    excess -= sizeOf(job.log) - ',"logDropped":true'.length;
    delete job.log;
    job.logDropped = true;
  }
  for (const task of allSteps(status).flatMap(({ tasks }) => tasks)) {
    if (excess <= 0) return true;
    excess -= sizeOf(task.log);
    delete task.log;
  }
  return dropDetails(status, excess) <= 0;
}

/**
 * There is an undo for each item, and a task may ask for a plan for each pod. Of one that went well, only the state is
 * needed. Returns the excess that is left.
 */
function dropDetails(status: PlanRunStatus, over: number): number {
  const calls = allSteps(status).flatMap(({ tasks }) => tasks.flatMap((task) => task.calls ?? []));
  let excess = over;
  for (const node of [...calls, ...(status.undo ?? [])].filter(({ state }) => state === 'COMPLETE')) {
    if (excess <= 0) break;
    excess -= sizeOf(node);
    for (const field of ['steps', 'phases', 'finally', 'outputs']) Reflect.deleteProperty(node, field);
    excess += sizeOf(node);
  }
  return excess;
}

/**
 * Shrinks the status of a run that failed because of its size. It keeps the states, and drops outputs and applied
 * objects. The outputs that undo steps read are kept.
 */
export function dropBulk(status: PlanRunStatus): void {
  for (const step of allSteps(status)) for (const task of step.tasks) delete task.outputs;
  for (const job of status.jobs ?? []) delete job.outputs;
  delete status.applied;
  if (sizeOf(status) <= BUDGET) return;
  delete status.outputs;
  for (const step of allSteps(status)) for (const [, call] of callsOf('', step)) delete call.outputs;
}
