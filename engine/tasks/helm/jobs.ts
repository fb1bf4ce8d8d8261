// This module runs the Jobs among a chart's objects. They keep their names, and one that has succeeded stays as it is.
import { shortHash } from '../../api/derived-name.ts';
import { type KubeObject, nameOf, refOf } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { conditionOf } from '../../health/status/conditions.ts';
import { droppingToleratedFields } from '../../objects/applying/tolerated-fields.ts';
import { prunableJobsOf, SPEC_HASH } from '../../objects/chart-jobs.ts';
import { fullNameOf } from '../../objects/dependencies/removal-decision.ts';
import type { Yielded } from '../../objects/inventory.ts';
import { owns } from '../../objects/owner.ts';
import { awaitGone, deleteObjects } from '../../objects/removing/remove.ts';
import { placed, stampYielded } from '../../objects/stamp.ts';
import { canonicalJson, isJsonObject } from '../../util/json.ts';
import { isRecorded, markForExecution, startJob } from '../jobs/job.ts';
import { type TaskContext, TaskFailure } from '../task.ts';
import { isAmong, withAnnotations } from './objects.ts';

export async function deleteAndAwait(objects: KubeObject[], context: TaskContext): Promise<void> {
  const { cluster } = context;
  await awaitGone(cluster, await deleteObjects(cluster, objects), (reason) => context.report(reason));
}

export function startChartJob(job: KubeObject, context: TaskContext): Promise<void> {
  return droppingToleratedFields(
    job,
    () => startJob(job, context),
    (text) => context.warn(text),
  );
}

/** Returns the Job if the task has to wait for it. */
async function startIfNeeded(given: Yielded, context: TaskContext): Promise<KubeObject[]> {
  const { cluster, owner, run } = context;
  const hash = shortHash([canonicalJson(isJsonObject(given.object.spec) ? given.object.spec : {})], 16);
  const object = await placed(withAnnotations(given.object, { [SPEC_HASH]: hash }), cluster, owner.namespace);
  const job = { ...given, object: stampYielded({ ...given, object }, owner) };
  markForExecution(job, context);
  if (isRecorded(job.object, context)) return [job.object];
  await run.beforeApply([job]);
  const live = await cluster.get(refOf(object));
  if (live && !owns(owner, live))
    throw new TaskFailure(`${nameOf(live)} already exists and is not this Instance's`, { permanent: true });
  if (live && live.metadata.labels?.[Label.execution] !== run.executionId) {
    // A Job that Helm made has no hash.
    const isSame = (live.metadata.annotations?.[SPEC_HASH] ?? hash) === hash;
    if (isSame && conditionOf(live, 'Complete')) return [];
    if (isSame && !conditionOf(live, 'Failed') && !live.metadata.deletionTimestamp)
      return awaitEarlier(live, context).then(() => startIfNeeded(given, context));
    await deleteAndAwait([live], context);
  }
  await startChartJob(job.object, context);
  return [job.object];
}

/** A Job that is still running is never run beside itself, or cut off. */
export async function awaitEarlier(job: KubeObject, context: TaskContext): Promise<void> {
  await context.cluster.until(
    async (view) => {
      const live = await view.get(refOf(job));
      if (!live || conditionOf(live, 'Complete') || conditionOf(live, 'Failed')) return true;
      context.report(`${nameOf(job)}: it began before this run, and has not ended`);
      return undefined;
    },
    { confirm: true },
  );
}

/** Starts the Jobs that have not succeeded yet, and returns them. */
export async function startJobs(jobs: Yielded[], context: TaskContext): Promise<KubeObject[]> {
  const started: KubeObject[] = [];
  for (const job of jobs) started.push(...(await context.retrying(() => startIfNeeded(job, context))));
  return started;
}

/** The inventory does not name Jobs, so pruning cannot find those that the chart no longer yields. */
export async function pruneJobs(template: string, wanted: Yielded[], context: TaskContext): Promise<void> {
  const { cluster, owner, run } = context;
  const isWanted = isAmong(wanted, owner.namespace);
  const all = await prunableJobsOf(template, { cluster, owner, entries: run.instance.inventory.entries() });
  const dropped = all.filter((job) => !isWanted(refOf(job)) && !isRecorded(job, context));
  await deleteObjects(cluster, dropped);
  await run.instance.noteRemovals(dropped.map((job) => `pruned ${fullNameOf(refOf(job), owner.namespace)}`));
}
