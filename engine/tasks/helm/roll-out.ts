// This module installs, upgrades or rolls back a release: CRDs, hooks, objects, health, and hooks again.
import type { Problem } from '../../api/kplan-objects.ts';
import { type KubeObject, refOf } from '../../api/kube-object.ts';
import { Annotation } from '../../api/labels.ts';
import type { HookEvent } from '../../helm/rendering.ts';
import { labelClaims } from '../../objects/applying/from-helm.ts';
import { isJob, type Yielded } from '../../objects/inventory.ts';
import { chartTemplate, releaseIdOf, releaseSpecOf } from '../../package/chart-tasks/releases.ts';
import { takeOverRelease } from '../../takeover/adoption.ts';
import { counted } from '../../util/counted.ts';
import { applyObjects, awaitAll } from '../apply/run.ts';
import type { TaskChart } from '../definitions/definition.ts';
import { finishRecreation } from '../expand-volumes/recreate-stateful-set.ts';
import { expandClaims, stopExpanding } from '../expand-volumes/run.ts';
import { stopJobs } from '../jobs/job.ts';
import { type StopResult, type TaskContext, TaskFailure, type TaskResult } from '../task.ts';
import type { Report } from '../tools.ts';
import { createCrds } from './crds.ts';
import { runHooks, stopHooks, withoutHookRecords } from './hooks/events.ts';
import { awaitTimeForHooks } from './hooks/post-install.ts';
import { pruneJobs, startJobs } from './jobs.ts';
import { hooksOf, isAmong, objectsOfRelease } from './objects.ts';
import type { ReleaseRecords } from './record.ts';
import { deployedObjects, eventsOwed, type Release, releaseOf, storedRelease } from './release.ts';
import { resizingOf } from './volumes.ts';

async function releaseToApply(
  chart: TaskChart,
  records: ReleaseRecords,
  context: TaskContext,
): Promise<Release> {
  const { cluster, owner, package: pkg, scope } = context;
  const { instance } = context.run;
  const options = { cluster, owner, records };
  if (!instance.hasRolloutReached) {
    const spec = releaseSpecOf(pkg, chart, scope);
    return releaseOf(spec, { ...options, isRollback: instance.isRollback(), store: true });
  }
  // A trigger's run in the middle of a rollout puts back what is there, and leaves the change to the rollout.
  const id = releaseIdOf(pkg, chart, scope);
  const which = instance.hasRolloutReached(chartTemplate(id)) ? 'newest' : 'deployed';
  const release = await storedRelease(id, options, which);
  if (!release) throw new TaskFailure(`release ${id.releaseName} is not installed yet`, { permanent: true });
  return release;
}

/** Leaves the objects that the chart no longer yields to the pruning at the end of the rollout. */
function markDropped(release: Release, { run, owner }: TaskContext): void {
  const isYielded = isAmong(release.rendering.objects, owner.namespace);
  const template = chartTemplate(release.id);
  const own = run.instance.inventory.entries().filter((entry) => entry.template === template);
  run.instance.inventory.markDropped(own.filter((entry) => !isYielded(entry) && !run.applied.has(entry)));
}

async function withClaimsResized(
  yielded: Yielded[],
  release: Release,
  context: TaskContext,
): Promise<Yielded[]> {
  const all: Yielded[] = [];
  for (const each of yielded) {
    const { object, resizes } = await resizingOf(each.object, context, deployedObjects(release, context));
    for (const { set, claim, size } of resizes) await expandClaims(refOf(set), { claim, size }, context);
    all.push({ ...each, object });
  }
  return all;
}

/** A StatefulSet from Helm makes its claims without kplan's labels, also those of the replicas that are added later. */
async function labelNewClaims(written: KubeObject[], { cluster, owner }: TaskContext): Promise<void> {
  for (const object of written.filter(({ metadata }) => metadata.annotations?.[Annotation.fromHelm]))
    await labelClaims(cluster, object, owner);
}

export async function rollOut(chart: TaskChart, context: TaskContext): Promise<TaskResult> {
  const { run, cluster } = context;
  await finishRecreation(context);
  const records = run.instance.releases(cluster);
  const release = await releaseToApply(chart, records, context);
  const { id, rendering, record, change } = release;
  context.secrets.mask(release.secretTexts);
  const store = (): Promise<void> => records.write(id, record);
  const hooks = (event: HookEvent | undefined): Promise<void> => runHooks({ release, event, store }, context);
  const { pre, post } = eventsOwed(release);

  if (release.adoption) {
    await store();
    const { inventory } = run.instance;
    const taker = { cluster, owner: context.owner, inventory, template: chartTemplate(id), rendering };
    await takeOverRelease(release.adoption, taker);
  }
  await createCrds(rendering.crds, context);
  await hooks(pre);
  if (run.prunable) markDropped(release, context);
  const all = objectsOfRelease(release);
  const jobs = all.filter(({ object }) => isJob(object));
  const others = await withClaimsResized(
    all.filter(({ object }) => !isJob(object)),
    release,
    context,
  );
  const written: KubeObject[] = await applyObjects(others, context);
  const ofJobs = withoutHookRecords(record, context);
  // A repair must not run a Job again that its TTL has removed.
  if (change) written.push(...(await startJobs(jobs, ofJobs)));
  let problem: Problem | undefined;
  const report: Report = (reason, found) => context.report(reason, (problem = found));
  const healthy = awaitAll(written, { ...ofJobs, report }, { outputs: false });
  // After an upgrade, a hook may remove what the old pods need, so it never begins early.
  if (post !== 'post-install' || hooksOf(rendering, post).length === 0) await healthy;
  else if (await awaitTimeForHooks(healthy, () => problem))
    context.warn('the post-install hooks began before the objects were healthy, in case those wait for them');
  const [{ message }] = await Promise.all([healthy, hooks(post)]);
  await labelNewClaims(written, context);

  if (change) {
    if (run.prunable) await pruneJobs(chartTemplate(id), jobs, context);
    record.deployed = record.revision;
    await store();
  }
  run.addNotes(rendering.notes);
  const ran = change ? [...hooksOf(rendering, `pre-${change}`), ...hooksOf(rendering, `post-${change}`)] : [];
  const parts = [`revision ${rendering.revision}`, message, ran.length > 0 && counted(ran.length, 'hook')];
  return { message: parts.filter(Boolean).join(', ') };
}

export async function stop(context: TaskContext): Promise<StopResult> {
  await stopExpanding(context);
  const result = await stopJobs(context);
  await stopHooks(context);
  return result;
}
