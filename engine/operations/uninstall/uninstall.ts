// Uninstalls an Instance: checks what may be deleted, requests the deletion, and reports what happened to each object.
import type { Instance } from '../../api/kplan-objects.ts';
import { refOf } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { derivedObjects } from '../../removal/find/custom-objects.ts';
import { deleteInStages } from '../../removal/delete-in-stages.ts';
import { allObjectsOf } from '../../removal/find/family.ts';
import { markForUninstall } from '../../removal/mark-for-uninstall.ts';
import { runRef } from '../../records/runs.ts';
import { removeUnusedVersions } from '../../records/unused-versions.ts';
import { versionsInUse } from '../../records/versions-in-use.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isNotFound } from '../../kube/errors.ts';
import { ignoreRetryable } from '../../kube/retry.ts';
import { isTerminating, releaseWithoutCleanup } from '../../reconcile/deletion/terminating-namespace.ts';
import { messageOf } from '../../util/errors.ts';
import { historyOf } from '../lookup.ts';
import type { Outcome, RunOptions, UninstallOutcome } from '../outcome.ts';
import { runAgain, placeholderFor, sweepLeases } from '../resume.ts';
import { planUninstall, type UninstallPlan, type UninstallRequest } from './uninstall-plan.ts';
import { membersOf, reportOn } from './uninstall-report.ts';
import { removalGoal } from '../waiting/goals.ts';
import { heldByOthers } from '../waiting/obstacles.ts';
import { Operation } from '../waiting/operation.ts';

export async function uninstall(
  cluster: Cluster,
  request: UninstallRequest,
  options: RunOptions = {},
): Promise<UninstallOutcome> {
  const note = (text: string): void => options.onNote?.(text);
  const plan = await planUninstall(cluster, request);
  const { instance, family, staying } = plan;
  const members = membersOf(plan).filter((member) => !staying.has(member));
  const derived = await derivedObjects(cluster, family, staying);
  const outcome = await (instance
    ? remove(cluster, members, request, options)
    : purgeLeftovers(cluster, plan, request, options));
  if (outcome.state !== 'complete') {
    const leaving = [...allObjectsOf(family).filter((object) => !staying.has(object)), ...derived];
    return { ...outcome, deleted: outcome.state === 'failed' ? [] : leaving.map(refOf), kept: [], left: [] };
  }
  const { purge } = request;
  const [{ keptObjects, ...report }, versions] = await Promise.all([
    reportOn(cluster, plan, derived),
    removeUnusedVersions(cluster, cluster.namespace, {
      released: members.flatMap(versionsInUse),
      purge,
    }).catch((error: unknown) => {
      ignoreRetryable(error);
      note(`old packages were not removed: ${messageOf(error)}`);
      return [];
    }),
  ]);
  const keepers = new Set(keptObjects.map(({ metadata }) => metadata.labels?.[Label.instance]));
  const children = members
    .map(({ metadata }) => metadata.name)
    .filter((name) => name !== request.instance && keepers.has(name));
  // A child's kept objects do not name its parent, so a later purge of the parent cannot find them.
  if (children.length > 0)
    note(`what a child Instance has kept is purged under its own name: ${children.join(', ')}`);
  return { ...outcome, ...report, deleted: [...report.deleted, ...versions] };
}

/** Deletes what an earlier uninstall kept. With no Instance there is no executor, so the command does it itself. */
async function purgeLeftovers(
  cluster: Cluster,
  { family, staying }: UninstallPlan,
  { force }: UninstallRequest,
  options: RunOptions,
): Promise<Outcome> {
  const { signal, wait } = options;
  const stopWaiting = force || wait === false ? AbortSignal.abort() : undefined;
  try {
    await deleteInStages(cluster.with({ signal }), family, staying, {
      home: cluster.namespace,
      async removeChildren(children) {
        for (const child of children) await remove(cluster, [child], { purge: true, force }, options);
      },
      report: (text) => options.onNote?.(text),
      stopWaiting,
      onError(error) {
        if (!stopWaiting || error !== stopWaiting.reason) throw error;
      },
    });
  } catch (error) {
    if (signal?.aborted) return { state: 'unfinished', runs: [] };
    throw error;
  }
  return { state: wait === false ? 'started' : 'complete', runs: [] };
}

/** `members` are the Instance, and then the children that go with it. */
async function remove(
  cluster: Cluster,
  members: Instance[],
  request: Pick<UninstallRequest, 'purge' | 'force'>,
  options: RunOptions,
): Promise<Outcome> {
  const [instance] = members;
  const done: Outcome = { state: 'complete', runs: [] };
  if (!instance) return done;
  const { namespace, uid } = instance.metadata;
  if (await isTerminating(cluster, namespace)) {
    for (const member of members)
      await releaseWithoutCleanup(
        cluster,
        member,
        async () => cluster,
        (text) => options.onNote?.(text),
      );
    const message = heldByOthers(instance);
    return message ? { state: 'unfinished', message, runs: [] } : done;
  }
  const operation = new Operation(cluster, namespace, options);
  try {
    const annotations = await operation.begin(instance);
    const marked = await markForUninstall(cluster, instance, { ...request, annotations });
    const leaving = marked?.metadata.deletionTimestamp
      ? marked
      : marked && ((await cluster.delete(refOf(marked), { uid })) as Instance | undefined);
    if (!leaving) return done;
    for (const member of members)
      await retryOrCancelCleanup(cluster, member, request.force === true, annotations);
    const retried = instance.status?.deleting && !request.force ? instance.status.failedRun : undefined;
    await sweepLeases(cluster);
    return await operation.waitFor(leaving, removalGoal(uid, retried));
  } finally {
    await operation.close();
  }
}

/** When an uninstall is repeated, this retries a failed cleanup, or with `force` cancels a running one. */
async function retryOrCancelCleanup(
  cluster: Cluster,
  instance: Instance,
  force: boolean,
  annotations: Record<string, string> | undefined,
): Promise<void> {
  const { deleting, failedRun, activeRun } = instance.status ?? {};
  if (!deleting) return;
  if (force && activeRun) {
    const cancel = cluster.patch(runRef(cluster.namespace, activeRun), { spec: { cancel: 'abandon' } });
    await cancel.catch((error: unknown) => isNotFound(error) || Promise.reject(error));
  }
  if (force || !failedRun) return;
  const history = await historyOf(cluster, instance);
  await runAgain(cluster, instance, placeholderFor(failedRun, instance), { history, annotations });
}
