// Lists an Instance's runs, deletes the old ones, and deals with those that came back from a backup.
import { type Instance, isFinished, type PlanRun } from '../../api/kplan-objects.ts';
import { refOf } from '../../api/kube-object.ts';
import { Annotation, Label } from '../../api/labels.ts';
import { runsSinceCreation } from '../../instance/plan-results.ts';
import { belongsTo, hasStarted, newestFirst } from '../../instance/run-queue.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isConflict } from '../../kube/errors.ts';
import { isCompletedChartJob } from '../../objects/chart-jobs.ts';
import { isRestoredRun, markEnded, statusOfRestoredRun } from '../../records/restored-runs.ts';
import { writeIdle } from '../../records/runs.ts';
import type { ReconcileContext } from '../context.ts';

const RUNS_KEPT = 10;

/** The runs that kplan created, beyond the last ten of each plan. */
function surplusRuns(runs: PlanRun[]): PlanRun[] {
  const counts = new Map<string, number>();
  const own = runs.filter(
    ({ metadata, status }) => metadata.labels?.[Label.cause] && isFinished(status?.state),
  );
  return newestFirst(own).filter(({ spec, status }) => {
    // Firings that did nothing must not push out the runs that did something.
    const key = `${spec.plan}/${status?.state === 'SKIPPED'}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return (counts.get(key) ?? 0) > RUNS_KEPT;
  });
}

/** Returns the Instance's runs. What this reconcile has seen replaces what a cache may still hold. */
export async function currentRuns(context: ReconcileContext): Promise<PlanRun[]> {
  const listed = await context.executor.runsOf(context.instance.metadata);
  const runs = new Map([...listed.map((run) => [run.metadata.name, run] as const), ...context.runs]);
  return [...runs.values()].filter(
    (run) => belongsTo(context.instance, run) && !context.deletedRuns.has(run.metadata.name),
  );
}

function ignoreConflict(error: unknown): void {
  if (!isConflict(error)) throw error;
}

/** Deletes the surplus runs and their Jobs. */
export async function trimHistory(context: ReconcileContext): Promise<void> {
  const { cluster } = await context.account();
  const runs = await currentRuns(context);
  context.apply({ type: 'ResultsSeen', runs: runsSinceCreation(context.instance, runs) });
  for (const run of surplusRuns(runs)) {
    if (run.metadata.name === context.status.failedRun) continue;
    for (const { name, uid, namespace = run.metadata.namespace } of run.status?.jobs ?? []) {
      const job = await cluster.get({ apiVersion: 'batch/v1', kind: 'Job', namespace, name });
      if (job && !isCompletedChartJob(job)) await cluster.delete(refOf(job), { uid }).catch(ignoreConflict);
    }
    context.deletedRuns.add(run.metadata.name);
    await context.records.delete(refOf(run), { uid: run.metadata.uid }).catch(ignoreConflict);
  }
}

/**
 * Whether kplan created the run and a restore brought it back. It may already have a pending status, because an
 * executor can see it before it sees the restored Instance.
 */
function isOwnRestoredRun(instance: Instance, run: PlanRun): boolean {
  const { labels, annotations, ownerReferences = [] } = run.metadata;
  // A run that still has its first owner is not a copy, though it may look like one beside an outdated Instance.
  const isOriginal = ownerReferences.some(({ uid }) => uid === annotations?.[Annotation.instanceUid]);
  if (!instance.status?.firstUid || !labels?.[Label.cause] || isOriginal) return false;
  return !hasStarted(run) && !belongsTo(instance, run);
}

/**
 * Marks finished runs as ended if they lack the mark, and deals with the runs that a restore brought back with no status:
 * kplan's own are removed, and the others are ended.
 */
export async function tidyRuns(cluster: Cluster, instance: Instance, runs: PlanRun[]): Promise<void> {
  for (const run of runs) {
    if (isOwnRestoredRun(instance, run)) {
      await cluster.delete(refOf(run), { uid: run.metadata.uid }).catch(ignoreConflict);
    } else if (isRestoredRun(run) && !hasStarted(run)) {
      await writeIdle(cluster, run, statusOfRestoredRun(run, cluster.now()));
    } else {
      await markEnded(cluster, run);
    }
  }
}
