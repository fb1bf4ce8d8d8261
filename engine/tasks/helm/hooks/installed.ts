// This module runs the hooks that need no new rendering: the tests of an installed release, and those of its removal.
import { type KubeObject, refOf } from '../../../api/kube-object.ts';
import { Annotation, Label } from '../../../api/labels.ts';
import type { HookEvent } from '../../../helm/rendering.ts';
import { secretTextsOf } from '../../../helm/secret-texts.ts';
import { prunableJobsOf } from '../../../objects/chart-jobs.ts';
import { decideRemovals, fullNameOf } from '../../../objects/dependencies/removal-decision.ts';
import { owns } from '../../../objects/owner.ts';
import { ifServed } from '../../../objects/removing/remove.ts';
import { placed } from '../../../objects/stamp.ts';
import { inRemovalOrder } from '../../../objects/write-order.ts';
import { chartTemplate, releaseIdOf, releaseSpecOf } from '../../../package/chart-tasks/releases.ts';
import { counted } from '../../../util/counted.ts';
import { InputError } from '../../../util/errors.ts';
import type { JsonObject } from '../../../util/json.ts';
import type { TaskChart } from '../../definitions/definition.ts';
import { chartAppliedBy } from '../../definitions/queries.ts';
import type { TaskContext, TaskResult } from '../../task.ts';
import { deleteAndAwait } from '../jobs.ts';
import { hooksOf, isAmong } from '../objects.ts';
import { recordFor } from '../record.ts';
import { type Release, storedRelease } from '../release.ts';
import { runHooks } from './events.ts';
import { runsToCompletion } from './hook.ts';

/** Returns the values that tasks give the release, as far as this plan can render them. A hook may print one. */
function valuesOf({ chart, releaseName }: TaskChart, { package: pkg, scope }: TaskContext): JsonObject {
  const all = pkg.operator.tasks.flatMap((task) => {
    const applied = chartAppliedBy(task);
    if (applied?.chart !== chart || applied.releaseName !== releaseName) return [];
    try {
      return [releaseSpecOf(pkg, applied, scope).values];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return [];
    }
  });
  return { all };
}

async function installedRelease(chart: TaskChart, context: TaskContext): Promise<Release | undefined> {
  const { cluster, owner, package: pkg, scope, run } = context;
  const id = releaseIdOf(pkg, chart, scope);
  // The rendering of a step that was switched off stays stored after its objects have been pruned.
  if (!run.instance.isTemplateWanted(chartTemplate(id))) return undefined;
  const release = await storedRelease(id, { cluster, owner, records: run.instance.releases(cluster) });
  if (release) context.secrets.mask(secretTextsOf({ values: valuesOf(chart, context) }, release.rendering));
  return release;
}

/** These hooks run anew each time. The run's own records of their Jobs and Pods keep a crash from repeating them. */
function runAnew(release: Release, event: HookEvent, context: TaskContext): Promise<void> {
  const record = recordFor(release.record.revision, undefined);
  const nonce = context.run.executionId;
  return runHooks({ release: { ...release, record }, event, nonce, store: async () => {} }, context);
}

export async function runTests(chart: TaskChart, context: TaskContext): Promise<TaskResult> {
  const release = await installedRelease(chart, context);
  if (!release) return { message: 'the chart is not installed' };
  await runAnew(release, 'test', context);
  const tests = hooksOf(release.rendering, 'test').filter(({ object }) => runsToCompletion(object));
  return { message: tests.length > 0 ? `${counted(tests.length, 'test')} passed` : 'the chart has no tests' };
}

/** Deletes the release's objects by the rules of pruning, so what is kept, or needed by what is kept, stays. */
async function removeObjects(release: Release, context: TaskContext): Promise<void> {
  const { cluster, owner, run } = context;
  const { inventory } = run.instance;
  const template = chartTemplate(release.id);
  const entries = inventory.entries();
  const own = entries.filter((entry) => entry.template === template);
  const decisions = await decideRemovals(own, { cluster, owner, entries });
  const leaving = [
    ...decisions.flatMap((decision) => (decision.is === 'deleted' ? decision.live : [])),
    ...(await prunableJobsOf(template, { cluster, owner, entries })),
  ];
  for (const stage of inRemovalOrder(leaving)) {
    await deleteAndAwait(stage, context);
    await run.instance.noteRemovals(
      stage.map((each) => `deleted ${fullNameOf(refOf(each), owner.namespace)}`),
    );
  }
}

/** What the delete policies have not removed outlasts the release in Helm, so it must not go with the Instance. */
async function leaveBehind(written: KubeObject, { cluster, owner }: TaskContext): Promise<void> {
  const object = await ifServed(placed(written, cluster, owner.namespace));
  const live = object && (await cluster.get(refOf(object)));
  if (!live || !owns(owner, live) || live.metadata.deletionTimestamp) return;
  const labels = { [Label.instance]: null, [Label.instanceNamespace]: null, [Label.operator]: null };
  const metadata = { labels, annotations: { [Annotation.keep]: null }, ownerReferences: null };
  await cluster.patch(refOf(live), { metadata }, { fieldManager: owner.fieldManager });
}

export async function runDeleteHooks(chart: TaskChart, context: TaskContext): Promise<TaskResult> {
  const { cluster, owner, run } = context;
  // A cleanup that someone has triggered by hand must not remove a release that is still wanted.
  if (!run.instance.isBeingDeleted())
    return { message: 'delete hooks run only when the Instance is deleted' };
  const release = await installedRelease(chart, context);
  if (!release) return { message: 'the chart is not installed' };
  const { id, rendering, record } = release;
  const store = (): Promise<void> => run.instance.releases(cluster).write(id, record);
  const [before, after] = [hooksOf(rendering, 'pre-delete'), hooksOf(rendering, 'post-delete')];
  await runHooks({ release, event: 'pre-delete', store }, context);
  if (after.length > 0 && !record.passed.includes('post-delete')) await removeObjects(release, context);
  await runHooks({ release, event: 'post-delete', store }, context);
  const isOrdinary = isAmong(rendering.objects, owner.namespace);
  for (const { object } of [...before, ...after])
    if (!isOrdinary(refOf(object))) await leaveBehind(object, context);
  return { message: counted(before.length + after.length, 'hook') };
}
