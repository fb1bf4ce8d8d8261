// The end of an Instance: cleanup is owed, then its objects go, then its finalizer.
import { type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { refOf } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import { rolloutReadiness } from '../instance/conditions.ts';
import { beginRevision } from '../instance/owed-plans.ts';
import { deleteInStages } from '../instance/removal/delete-in-stages.ts';
import { type Family, readFamily } from '../instance/removal/family.ts';
import { isForced, isPurged, markForUninstall } from '../instance/removal/mark-for-uninstall.ts';
import { reasonToOrphan } from '../instance/removal/orphaning.ts';
import { ownedObjects } from '../instance/removal/owned-objects.ts';
import { operatorOfInstance, planPurge } from '../instance/removal/purge.ts';
import { outlivesUninstall, type Staying, stayingIn } from '../instance/removal/removal-plan.ts';
import { disown } from '../instance/removal/spare-kept.ts';
import { reasonToPassOver } from '../instance/removal/unseen-objects.ts';
import { endUnexecuted } from '../instance/runs.ts';
import { isForbidden } from '../kube/errors.ts';
import { canHeal, retrying } from '../kube/retry.ts';
import { deleteObjects, ifServed } from '../objects/remove.ts';
import { messageOf } from '../util/errors.ts';
import { type ChildRunner, finishChildDeletion } from './children.ts';
import type { Session } from './context.ts';
import { keepFinalizer } from './finalizer.ts';
import { currentRuns } from './history.ts';

export async function beginDeletion(session: Session): Promise<void> {
  const { status } = session;
  const cleansUp = status.target?.cleanup && !(await whyOrphaned(session));
  beginRevision(status, cleansUp ? ['cleanup'] : []);
  status.deleting = true;
  status.observedGeneration = session.instance.metadata.generation;
  delete status.specError;
  session.describe(rolloutReadiness(status));
}

function whyOrphaned(session: Session): Promise<string | undefined> {
  return session.patiently(() => reasonToOrphan(session.records, session.instance));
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
    const remove = async (): Promise<void> => {
      const reason = await whyOrphaned(session);
      if (reason) await orphanObjects(session, reason);
      else await removeObjects(session, runChild, { report, forced: forcing.signal });
    };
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

/** A run that was still active may have given some objects their owner reference back. */
async function orphanObjects(session: Session, reason: string): Promise<void> {
  const { instance } = session;
  session.note(`the objects of Instance ${instance.metadata.name} are left as they are, because ${reason}`);
  // With a cleanup plan no object has one, and the account may have gone with whatever deleted the Instance.
  if (instance.status?.target?.cleanup) return;
  const { cluster } = await session.account();
  const passOver = (error: unknown): void => {
    if (!isForbidden(error)) throw error;
  };
  await disown(cluster, instance, await ownedObjects(cluster, instance, passOver, { copies: true }));
}

/** The command has checked a purge already, but a cleanup takes time, and others may have begun to use something. */
async function chooseStaying(session: Session, family: Family): Promise<Staying> {
  const { instance } = session;
  if (!isPurged(instance)) return stayingIn(family, outlivesUninstall);
  const { cluster } = await session.account();
  const { staying, inUse } = await planPurge(cluster, family, {
    instance,
    operator: operatorOfInstance(instance),
  });
  for (const use of inUse) session.note(`not purged: ${use}`);
  return staying;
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
  const family = await readFamily(cluster, instance, (error, kind, member) => {
    const reason = isForbidden(error) ? reasonToPassOver(member, kind, isPurged(instance)) : undefined;
    if (reason === undefined) passIfForced(error);
    else if (reason && member === instance) session.note(`${reason}: ${messageOf(error)}`);
  });
  const staying = await chooseStaying(session, family).catch((error: unknown) => {
    passIfForced(error);
    return stayingIn(family, outlivesUninstall);
  });
  await disown(
    cluster,
    instance,
    family.objects.filter((object) => staying.has(object)),
  );
  const removeChildren = async (children: Instance[]): Promise<void> => {
    const wishes = { purge: isPurged(instance), force: isForced(instance) };
    for (const child of children) await markForUninstall(cluster, child, wishes);
    for (const child of (await deleteObjects(cluster, children, { forGood: true }).catch(passIfForced)) ?? [])
      await finishChildDeletion(refOf(child), session.signal, runChild);
  };
  await deleteInStages(cluster, family, staying, {
    home: instance.metadata.namespace,
    removeChildren,
    report,
    stopWaiting: forced,
    onError: passIfForced,
  });
}

/** Runs that others created stay, as whoever created them would only create them again. */
async function removeRuns(session: Session): Promise<void> {
  const { records } = session;
  const remove = async (run: PlanRun): Promise<unknown> => {
    if (run.metadata.labels?.[Label.cause]) return deleteObjects(records, [run], { forGood: true });
    return (
      isFinished(run.status?.state) || endUnexecuted(records, run, 'CANCELLED', 'its Instance was deleted')
    );
  };
  await Promise.all(((await ifServed(currentRuns(session))) ?? []).map(remove));
}
