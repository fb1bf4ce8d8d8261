// Deletes an Instance. First its cleanup plan becomes owed, then its objects are removed, and last its finalizer.
import { type Instance, isFinished, type PlanRun } from '../../api/kplan-objects.ts';
import { refOf } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { isForced, isPurged } from '../../instance/uninstall-flags.ts';
import { isForbidden } from '../../kube/errors.ts';
import { isRetryable, retrying } from '../../kube/retry.ts';
import { awaitGone, deleteObjects, ifServed } from '../../objects/removing/remove.ts';
import { endUnexecuted } from '../../records/runs.ts';
import { deleteInStages } from '../../removal/delete-in-stages.ts';
import { type Family, readFamily } from '../../removal/find/family.ts';
import { ownedObjects } from '../../removal/find/owned-objects.ts';
import { maySkipKind } from '../../removal/find/unseen-objects.ts';
import { markForUninstall } from '../../removal/mark-for-uninstall.ts';
import { reasonToOrphan } from '../../removal/orphaning.ts';
import { operatorOfInstance, planPurge } from '../../removal/purge.ts';
import { isKeptByUninstall, type Staying, stayingIn } from '../../removal/removal-plan.ts';
import { disown } from '../../removal/spare-kept.ts';
import { messageOf } from '../../util/errors.ts';
import { finishChildDeletion } from '../children/children.ts';
import type { ReconcileContext } from '../context.ts';
import { keepFinalizer } from '../finalizer.ts';
import { currentRuns } from '../runs/history.ts';

export async function beginDeletion(context: ReconcileContext): Promise<void> {
  const runsCleanup = context.status.target?.cleanup === true && !(await whyOrphaned(context));
  context.apply({ type: 'DeletionStarted', runsCleanup });
}

function whyOrphaned(context: ReconcileContext): Promise<string | undefined> {
  return context.retryTransient(() => reasonToOrphan(context.records, context.instance));
}

export async function removeInstance(context: ReconcileContext): Promise<void> {
  await context.save();
  const report = (message: string): void => {
    if (conditionOf(context.status, 'Ready')?.message === message) return;
    context.apply({ type: 'RemovalWaiting', message });
    context.note(message);
    context.save().catch(() => {});
  };
  const forcing = new AbortController();
  const checkForced = (): void => {
    if (isForced(context.instance)) forcing.abort(new Error('forced'));
  };
  const unlisten = context.listen({ instance: checkForced });
  try {
    checkForced();
    const remove = async (): Promise<void> => {
      const reason = await whyOrphaned(context);
      if (reason) await orphanObjects(context, reason);
      else await removeObjects(context, { report, forced: forcing.signal });
    };
    await retrying(remove, {
      signals: [context.signal],
      report,
      when: (error) => isRetryable(error) && !forcing.signal.aborted,
    });
  } catch (error) {
    if (!forcing.signal.aborted || !isRetryable(error)) throw error;
    context.note(`left behind: ${messageOf(error)}`);
  } finally {
    unlisten();
  }
  await context.retryTransient(() => removeRuns(context));
  await keepFinalizer(context, false, { removed: true });
  await awaitGarbageCollector(context);
}

/** After `kubectl delete --cascade=foreground`, the Instance exists until the garbage collector has also finished. */
async function awaitGarbageCollector(context: ReconcileContext): Promise<void> {
  const { instance, records, signal } = context;
  if (!instance.metadata.finalizers?.includes('foregroundDeletion') || isForced(instance)) return;
  await awaitGone(records.with({ signal }), [instance], (reason) => context.note(reason));
}

/** A run that was still active may have given some objects their owner reference back. */
async function orphanObjects(context: ReconcileContext, reason: string): Promise<void> {
  const { instance } = context;
  context.note(`the objects of Instance ${instance.metadata.name} are left as they are, because ${reason}`);
  // With a cleanup plan no object has an owner reference, and the account may have been deleted with the Instance.
  if (instance.status?.target?.cleanup) return;
  const { cluster } = await context.account();
  const ignoreForbidden = (error: unknown): void => {
    if (!isForbidden(error)) throw error;
  };
  await disown(cluster, instance, await ownedObjects(cluster, instance, ignoreForbidden, { copies: true }));
}

/** The command has checked a purge already, but a cleanup takes time, and others may have begun to use something. */
async function chooseStaying(context: ReconcileContext, family: Family): Promise<Staying> {
  const { instance } = context;
  if (!isPurged(instance)) return stayingIn(family, isKeptByUninstall);
  const { cluster } = await context.account();
  const { staying, inUse } = await planPurge(cluster, family, {
    instance,
    operator: operatorOfInstance(instance),
  });
  for (const use of inUse) context.note(`not purged: ${use}`);
  return staying;
}

async function removeObjects(
  context: ReconcileContext,
  { report, forced }: { report: (message: string) => void; forced: AbortSignal },
): Promise<void> {
  const { instance } = context;
  const { cluster } = await context.account();
  const ignoreIfForced = (error: unknown): void => {
    if (!forced.aborted || context.signal.aborted) throw error;
    if (error !== forced.reason) context.note(`left behind: ${messageOf(error)}`);
  };
  const family = await readFamily(cluster, instance, (error, kind, member) => {
    const skip = isForbidden(error) ? maySkipKind(member, kind, isPurged(instance)) : undefined;
    if (!skip) ignoreIfForced(error);
    else if (skip.note && member === instance) context.note(`${skip.note}: ${messageOf(error)}`);
  });
  const staying = await chooseStaying(context, family).catch((error: unknown) => {
    ignoreIfForced(error);
    return stayingIn(family, isKeptByUninstall);
  });
  await disown(
    cluster,
    instance,
    family.objects.filter((object) => staying.has(object)),
  );
  const removeChildren = async (children: Instance[]): Promise<void> => {
    const flags = { purge: isPurged(instance), force: isForced(instance) };
    for (const child of children) await markForUninstall(cluster, child, flags);
    for (const child of (await deleteObjects(cluster, children, { forGood: true }).catch(ignoreIfForced)) ??
      [])
      await finishChildDeletion(refOf(child), context.signal, context.executor.runChild);
  };
  await deleteInStages(cluster, family, staying, {
    home: instance.metadata.namespace,
    removeChildren,
    report,
    stopWaiting: forced,
    onError: ignoreIfForced,
  });
}

/** Runs that others created are ended but not deleted, because a GitOps tool would only create them again. */
async function removeRuns(context: ReconcileContext): Promise<void> {
  const { records } = context;
  const remove = async (run: PlanRun): Promise<unknown> => {
    if (run.metadata.labels?.[Label.cause]) return deleteObjects(records, [run], { forGood: true });
    return (
      isFinished(run.status?.state) || endUnexecuted(records, run, 'CANCELLED', 'its Instance was deleted')
    );
  };
  await Promise.all(((await ifServed(currentRuns(context))) ?? []).map(remove));
}
