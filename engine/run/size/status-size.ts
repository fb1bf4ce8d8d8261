// Keeps a run's status below its size limit, by dropping logs first.
import type { PlanRunStatus } from '../../api/kplan-objects.ts';
import { Limits } from '../../api/limits.ts';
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
  return excess <= 0;
}

/**
 * Shrinks the status of a run that failed because of its size. It keeps the states, and drops outputs and applied
 * objects.
 */
export function dropBulk(status: PlanRunStatus): void {
  for (const step of allSteps(status)) for (const task of step.tasks) delete task.outputs;
  for (const job of status.jobs ?? []) delete job.outputs;
  delete status.applied;
  if (sizeOf(status) > BUDGET) delete status.outputs;
}
