// The end of an Instance: cleanup is owed, then its objects go, then its finalizer.
import type { Cluster } from '../kube/cluster.ts';
import { awaitGone, deleteObjects, isInstance } from '../objects/remove.ts';
import { canHeal, retrying } from '../objects/retry.ts';
import { inRemovalOrder } from '../objects/write-order.ts';
import { messageOf } from '../values/errors.ts';
import { type Instance, isFinished, type PlanRun } from '../values/kplan-objects.ts';
import { type KubeObject, nameOf, refOf } from '../values/kube-object.ts';
import { Label } from '../values/labels.ts';
import { type ChildRunner, finishChildDeletion } from './children.ts';
import { rolloutReadiness } from './conditions.ts';
import { keepFinalizer } from './finalizer.ts';
import { currentRuns } from './history.ts';
import { isForced, isPurged, markForUninstall } from './mark-for-uninstall.ts';
import { beginRevision } from './owed-plans.ts';
import { outlives, ownedObjects } from './owned-objects.ts';
import { endUnexecuted } from './runs.ts';
import type { Session } from './session.ts';

export function beginDeletion(session: Session): void {
  const { status } = session;
  beginRevision(status, status.target?.cleanup ? ['cleanup'] : []);
  status.deleting = true;
  status.observedGeneration = session.instance.metadata.generation;
  delete status.specError;
  session.describe(rolloutReadiness(status));
}

export async function removeInstance(session: Session, runChild: ChildRunner): Promise<void> {
  await session.save();
  const report = (message: string): void => {
    if (session.status.conditions?.some((condition) => condition.message === message)) return;
    session.describe({ state: 'progressing', reason: 'Deleting', message });
    session.note(message);
    session.save().catch(() => {});
  };
  const forcing = new AbortController();
  const obey = (): void => {
    if (isForced(session.instance)) forcing.abort(new Error('forced'));
  };
  const unlisten = session.listen({ instance: obey });
  try {
    obey();
    const remove = (): Promise<void> => removeObjects(session, runChild, { report, forced: forcing.signal });
    await retrying(remove, {
      signals: [session.signal],
      report,
      when: (error) => canHeal(error) && !forcing.signal.aborted,
    });
  } catch (error) {
    if (!forcing.signal.aborted || !canHeal(error)) throw error;
    session.note(`left behind: ${messageOf(error)}`);
  } finally {
    unlisten();
  }
  await session.patiently(() => removeRuns(session));
  await keepFinalizer(session, false, { removed: true });
}

async function removeObjects(
  session: Session,
  runChild: ChildRunner,
  { report, forced }: { report: (message: string) => void; forced: AbortSignal },
): Promise<void> {
  const { instance } = session;
  const { cluster } = await session.account();
  const passIfForced = (error: unknown): void => {
    if (!forced.aborted || session.signal.aborted) throw error;
    if (error !== forced.reason) session.note(`left behind: ${messageOf(error)}`);
  };
  const objects = await ownedObjects(cluster, instance, passIfForced);
  const kept = isPurged(instance) ? [] : objects.filter((object) => outlives(instance, object));
  await releaseKept(cluster, instance, kept);
  for (const tier of inRemovalOrder(objects.filter((object) => !kept.includes(object)))) {
    const wishes = { purge: isPurged(instance), force: isForced(instance) };
    for (const child of tier.filter(isInstance)) await markForUninstall(cluster, child as Instance, wishes);
    const leaving = (await deleteObjects(cluster, tier).catch(passIfForced)) ?? [];
    for (const child of leaving.filter(isInstance))
      await finishChildDeletion(refOf(child), session.signal, runChild);
    // The Instance's own namespace waits for the Instance.
    const awaited = leaving.filter((each) => nameOf(each) !== `Namespace ${instance.metadata.namespace}`);
    await awaitGone(cluster.with({ signal: forced }), awaited, report).catch(passIfForced);
  }
}

/** An object that was marked to be kept after it was applied still names the Instance as its owner. */
async function releaseKept(cluster: Cluster, instance: Instance, kept: KubeObject[]): Promise<void> {
  for (const object of kept) {
    const { ownerReferences: all = [], resourceVersion } = object.metadata;
    const ownerReferences = all.filter(({ uid }) => uid !== instance.metadata.uid);
    if (ownerReferences.length < all.length)
      await cluster.patch(refOf(object), { metadata: { ownerReferences, resourceVersion } });
  }
}

/** Runs that others created stay, as whoever created them would only create them again. */
async function removeRuns(session: Session): Promise<void> {
  const { records } = session;
  const remove = async (run: PlanRun): Promise<unknown> => {
    if (run.metadata.labels?.[Label.cause]) return deleteObjects(records, [run]);
    return (
      isFinished(run.status?.state) || endUnexecuted(records, run, 'CANCELLED', 'its Instance was deleted')
    );
  };
  await Promise.all((await currentRuns(session)).map(remove));
}
