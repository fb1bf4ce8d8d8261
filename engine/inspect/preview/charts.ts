// This module adds what Helm tasks would do to the intents of a preview. It renders their charts, and stores nothing.
import { type KubeObject, nameOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import type { HookEvent } from '../../helm/rendering.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { type JobHolder, prunableJobsOf } from '../../objects/chart-jobs.ts';
import { entriesOf, isJob } from '../../objects/inventory.ts';
import { isKept, type Owner, ownerOf } from '../../objects/owner.ts';
import { type ChartChange, predictRelease } from '../../operations/changes/predict-releases.ts';
import { chartTemplate, dependsOnUnknown, releaseIdOf } from '../../package/chart-tasks/releases.ts';
import type { PredictedTask } from '../../package/prediction/tasks.ts';
import { releaseRecords } from '../../parameters/release-records.ts';
import { describeAdoption, objectsToTake } from '../../takeover/adoption.ts';
import { chartAppliedBy } from '../../tasks/definitions/queries.ts';
import { missingCrds } from '../../tasks/helm/crds.ts';
import { hooksToRun, isAmong, objectsOfRelease } from '../../tasks/helm/objects.ts';
import { deployedObjects, eventsOwed, type Release, storedRelease } from '../../tasks/helm/release.ts';
import { type Resize, resizingOf } from '../../tasks/helm/volumes.ts';
import { bytesOf } from '../../tasks/expand-volumes/grow-claims.ts';
import type { Intents } from './intents.ts';

/** This is what the rest of a preview needs to know of the charts. */
export interface RenderedCharts {
  /** The objects of each release, by `chartTemplate`. */
  refs: Map<string, ObjectRef[]>;
  secretTexts: string[];
  /** What is pruned although the inventory does not name it: Jobs, and the objects of a release that is taken over. */
  dropped: KubeObject[];
}

function describeResize({ set, claim, size, present }: Resize): string {
  const claims = `the claims ${claim} of ${nameOf(set)} from ${present} to ${size}`;
  return bytesOf(size) > bytesOf(present)
    ? `grow ${claims}`
    : `shrink ${claims}, which fails if a volume is larger than that`;
}

/** Adds the release's objects to `intents`, and returns its actions. */
async function addRelease(
  intents: Intents,
  release: Release,
  { task, certain }: PredictedTask,
  reader: { cluster: Cluster; owner: Owner },
): Promise<string[]> {
  const { rendering, change, adoption } = release;
  const { pre, post } = eventsOwed(release);
  const hooks = (event: HookEvent | undefined): string[] =>
    hooksToRun(release, event).map(({ object }) => `run the ${event} hook ${nameOf(object)}`);
  const crds = await missingCrds(rendering.crds, reader.cluster, reader.owner.namespace);
  const actions = [
    ...(adoption ? describeAdoption(adoption, rendering) : []),
    ...crds.map((crd) => `create ${nameOf(crd)}`),
    ...hooks(pre),
  ];
  for (const { template, object: given } of objectsOfRelease(release)) {
    if (isJob(given)) {
      if (change) actions.push(`run ${nameOf(given)}, unless it has succeeded as it is`);
      continue;
    }
    const { object, resizes } = await resizingOf(given, reader, deployedObjects(release, reader));
    actions.push(...resizes.map(describeResize));
    const how = { task: task.name, certain, guessed: false, remade: resizes.length > 0 };
    intents.objects.push({
      template,
      object,
      unknown: [],
      verb: 'apply',
      helmRelease: adoption?.release.releaseName,
      ...how,
    });
  }
  return [...actions, ...hooks(post)];
}

async function droppedBy(
  { id, rendering, adoption, change }: Release,
  holder: JobHolder,
): Promise<KubeObject[]> {
  const isYielded = isAmong(rendering.objects, holder.owner.namespace);
  const helms = adoption ? objectsToTake(adoption) : [];
  const jobs = change ? await prunableJobsOf(chartTemplate(id), holder) : [];
  return [...helms, ...jobs].filter((each) => !isYielded(refOf(each)) && !isKept(each));
}

/** With `stored`, no plan would run, so each release is taken as it was last rendered. */
export async function addCharts(
  intents: Intents,
  cluster: Cluster,
  change: ChartChange,
  stored: boolean,
): Promise<RenderedCharts> {
  const { package: pkg, instance } = change;
  const owner = ownerOf(instance, pkg.operator);
  const found: RenderedCharts = { refs: new Map(), secretTexts: [], dropped: [] };
  for (const { predicted, isFirst } of intents.charts) {
    const { task, scope, certain } = predicted;
    const chart = chartAppliedBy(task);
    if (!chart || (stored && dependsOnUnknown(pkg, { ...chart, values: {} }, scope))) continue;
    const records = releaseRecords(cluster, owner);
    const release = stored
      ? await storedRelease(releaseIdOf(pkg, chart, scope), { cluster, owner, records })
      : await predictRelease(cluster, change, predicted, isFirst);
    if (stored && (!release || found.refs.has(chartTemplate(release.id)))) continue;
    const actions = release
      ? await addRelease(intents, release, predicted, { cluster, owner })
      : [`apply the objects of chart ${chart.chart}, which only the run can render`];
    if (!stored)
      intents.actions.push(...actions.map((description) => ({ task: task.name, description, certain })));
    if (!release) continue;
    const template = chartTemplate(release.id);
    const refs = release.rendering.objects
      .map(({ object }) => refOf(object))
      .map((ref) => ({ ...ref, namespace: ref.namespace || owner.namespace }));
    found.refs.set(template, [...(found.refs.get(template) ?? []), ...refs]);
    const entries = entriesOf(instance.status?.inventory);
    found.dropped.push(...(await droppedBy(release, { cluster, owner, entries })));
    found.secretTexts.push(...release.secretTexts);
  }
  return found;
}
