// Handles an active PlanRun that was deleted. That cancels it, and if no executor was driving it at the time,
// a new run is created for its undo and finally steps alone.
import { labelValue } from '../../api/derived-name.ts';
import { type Instance, isFinished, type PlanRun, type PlanRunStatus } from '../../api/kplan-objects.ts';
import { Label } from '../../api/labels.ts';
import type { PendingFinally } from '../../instance/events.ts';
import { owedRunName, runName } from '../../instance/run-queue.ts';
import { savedStateOf } from '../../instance/saved-state.ts';
import { isCompletedChartJob } from '../../objects/chart-jobs.ts';
import { entriesOf, isJob } from '../../objects/inventory.ts';
import { ownedSelector } from '../../objects/owner.ts';
import { awaitGone, deleteObjects } from '../../objects/removing/remove.ts';
import { end } from '../../plan/pass.ts';
import { createRun } from '../../records/runs.ts';
import { sameJson } from '../../util/json.ts';
import type { ReconcileContext } from '../context.ts';
import { needsProgress, progressOf, takeOverProgress } from './kept-progress.ts';
import { handBackToPausedRun } from './preempt.ts';

export function deletedRunMessage(name: string): string {
  return `run ${name} was deleted before it finished`;
}

/** Returns the name of the run that replaces a deleted one, if that had finally steps. */
export function replacementName(instance: Instance): string | undefined {
  const { pendingFinally: pending } = instance.status ?? {};
  return pending && runName(instance, pending.plan, `finally/${pending.uid}`);
}

/** Returns what is known of the deleted run that this run replaces. */
export function replacedBy({ instance, status }: ReconcileContext, run: PlanRun): PendingFinally | undefined {
  return run.metadata.name === replacementName(instance) ? status.pendingFinally : undefined;
}

/** Whether the active run had begun and its record is gone. `found` is the PlanRun that has its name now. */
export function wasDeleted(instance: Instance, found: PlanRun | undefined): boolean {
  const { activeRun, pendingFinally: pending } = instance.status ?? {};
  if (pending && pending.run === activeRun) return found?.metadata.uid !== pending.uid;
  if (found || !activeRun) return false;
  // The run of an owed plan is named as active before it is created.
  return activeRun !== owedRunName(instance) || savedStateOf(instance)?.status?.activeRun === activeRun;
}

/** Keeps in the Instance's status what a run's undo and finally steps need. Returns whether that has changed. */
export function notePendingFinally(
  context: ReconcileContext,
  { metadata, spec, status }: PlanRun,
  readsSteps: boolean,
): boolean {
  if (!status || metadata.name === replacementName(context.instance)) return false;
  const kept = context.status.pendingFinally;
  const keepsProgress =
    (kept?.uid === metadata.uid && kept?.progress !== undefined) || needsProgress(status, readsSteps);
  if (!status.finally && !keepsProgress) return false;
  const pending = {
    run: metadata.name,
    uid: metadata.uid ?? '',
    plan: spec.plan,
    args: spec.args,
    outputs: status.outputs,
    finishedSteps: status.finally?.filter(({ state }) => isFinished(state)).length,
    progress: keepsProgress ? progressOf(status) : undefined,
  };
  // The run's end is stored with the Instance's next write anyway.
  if (isFinished(status.state) || sameJson(pending, kept)) return false;
  context.apply({ type: 'FinallyChanged', pending: structuredClone(pending) });
  return true;
}

/** Makes a new run's status that of the cancelled run whose place it takes, so that only finally is left. */
export function continueAsCancelled(status: PlanRunStatus, pending: PendingFinally, now: number): void {
  status.stop = { reason: 'Cancelled', message: deletedRunMessage(pending.run) };
  status.outputs = pending.outputs;
  if (pending.progress) return takeOverProgress(status, pending.progress, status.stop);
  for (const step of status.finally?.slice(0, pending.finishedSteps ?? 0) ?? []) {
    end(step, 'SKIPPED', now, `it ended in run ${pending.run}`);
  }
}

/** Stops the deleted run's Jobs, and then hands its finally steps to a new run or records it as cancelled. */
export async function endDeletedRun(context: ReconcileContext, name: string): Promise<void> {
  const { instance, status, records } = context;
  await context.save();
  await removeJobsOf(context, name);
  const pending = status.pendingFinally?.run === name ? status.pendingFinally : undefined;
  const replacement = replacementName(instance);
  if (pending && replacement) {
    const wanted = { name: replacement, plan: pending.plan, args: pending.args, cause: 'resume' } as const;
    await context.retryTransient(() => createRun(records, instance, wanted));
    context.apply({ type: 'RunNamed', name: replacement });
  } else {
    await handBackToPausedRun(context, undefined);
    context.apply({ type: 'RunDeleted' });
  }
}

/** The Jobs of a run whose record was deleted must not keep running beside the next run's. */
export async function removeJobsOf(context: ReconcileContext, run: string): Promise<void> {
  const { cluster } = await context.account();
  const labelSelector = `${ownedSelector(context.instance.metadata)},${Label.run}=${labelValue(run)}`;
  for (const { apiVersion, kind, namespace } of entriesOf(context.status.inventory).filter(isJob)) {
    const all = await cluster.list({ apiVersion, kind, namespace, labelSelector });
    const jobs = all.filter((job) => !isCompletedChartJob(job));
    await awaitGone(cluster, await deleteObjects(cluster, jobs), (reason) => context.note(reason));
  }
}
