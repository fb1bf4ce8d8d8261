// Removes the objects that the rolled-out spec no longer wants.
import type { Instance, InstanceStatus, InventoryGroup } from '../../api/kplan-objects.ts';
import { keyOf, type KubeObject, nameOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { jobsOfDroppedReleases } from '../../objects/chart-jobs.ts';
import { hasCustomFinalizer } from '../../objects/dependencies/dependencies.ts';
import {
  type RemovalDecision,
  decideRemovals,
  fullNameOf,
  whyItStays,
} from '../../objects/dependencies/removal-decision.ts';
import { entriesOf, type Entry, withEntries, without } from '../../objects/inventory.ts';
import { type Owner, owns } from '../../objects/owner.ts';
import { awaitGone, deleteObjects, isInstance, PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { hasFieldsToWithdraw, withdrawFields } from '../../objects/removing/withdraw.ts';
import { isChartTemplate } from '../../package/chart-tasks/releases.ts';
import type { Package } from '../../package/package.ts';
import { forgetReleases } from '../../parameters/release-records.ts';
import { markForUninstall } from '../../removal/mark-for-uninstall.ts';
import { messageOf } from '../../util/errors.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import { finishChildDeletion } from '../children/children.ts';
import type { ReconcileContext } from '../context.ts';
import { deletedWith } from './dropped-child.ts';
import { controlledLine, doubtedLines, leftBehindLines } from './reasons.ts';
import { reportRemovals } from './removal-log.ts';
import { withOnlyUsers, withoutUsers } from './sources.ts';
import { type Unwanted, unwantedEntries } from './unwanted.ts';
import { wantedBefore, wantedBy } from './wanted-by.ts';

// The rollout is already complete, so pruning waits at most this long for an operator to remove finalizers.
const FINALIZER_TIMEOUT_MS = 120_000;

/** An object that cannot be removed now stays in the inventory, and the next rollout tries again. */
export async function prune(context: ReconcileContext, pkg: Package): Promise<void> {
  const { status } = context;
  const { namespace } = context.instance.metadata;
  context.apply({
    type: 'ObjectsRecorded',
    records: {
      rendered: undefined,
      sources: withOnlyUsers(status.sources, entriesOf(status.inventory), namespace),
      inventory: withReplacedUnwatched(status),
    },
  });
  try {
    const unwanted = await context.retryTransient(() =>
      unwantedEntries(
        status,
        () => wantedBy(context, pkg),
        () => wantedBefore(context),
      ),
    );
    await removeUnwanted(context, context.owner(pkg), unwanted);
    if (unwanted.due.some(({ template }) => isChartTemplate(template)))
      await pruneReleases(context, pkg, unwanted.due);
  } catch (error) {
    context.signal.throwIfAborted();
    if (context.store.gone) throw error;
    reportRemovals(context, [`the objects that are no longer wanted were not pruned: ${messageOf(error)}`]);
  }
}

/** Removes what the inventory does not name of the charts' releases that are no longer wanted: Jobs and records. */
async function pruneReleases(context: ReconcileContext, pkg: Package, due: Entry[]): Promise<void> {
  const [{ cluster }, wanted] = await Promise.all([context.account(), wantedBy(context, pkg)]);
  const owner = context.owner(pkg);
  const isWanted = (template: string): boolean => wanted.applies(template);
  const entries = entriesOf(context.status.inventory);
  const jobs = await jobsOfDroppedReleases(due, isWanted, { cluster, owner, entries });
  await deleteObjects(cluster, jobs);
  reportRemovals(
    context,
    jobs.map((job) => `pruned ${fullNameOf(refOf(job), owner.namespace)}`),
  );
  await forgetReleases(cluster, owner, isWanted);
}

/**
 * Stops watching the objects. No plan will apply them again, so neither drift nor a changed source could be repaired.
 */
function stopWatching(context: ReconcileContext, unwanted: Unwanted): void {
  const { status, instance } = context;
  const { namespace } = instance.metadata;
  const all = [...unwanted.due, ...unwanted.leftBehind, ...unwanted.doubted];
  const unwatched = all.map((entry) => ({ ...entry, prunable: undefined }));
  const inventory = withEntries(status.inventory, [...unwanted.learnt, ...unwatched]);
  const sources = withoutUsers(status.sources, all, namespace);
  context.apply({ type: 'ObjectsRecorded', records: { inventory, sources } });
}

/**
 * An object whose name only a run knew is never pruned. Once its template has yielded a newer object, kplan stops
 * watching the old one, so that users may delete it.
 */
function withReplacedUnwatched({ inventory, revision }: InstanceStatus): InventoryGroup[] | undefined {
  const rendered = new Set(
    inventory?.filter((group) => group.revision === revision).map(({ template }) => template),
  );
  const isReplaced = (group: InventoryGroup): boolean =>
    group.namedBy === 'lifecycleRun' && group.revision !== revision && rendered.has(group.template);
  return inventory?.map((group) => (isReplaced(group) ? { ...group, prunable: undefined } : group));
}

async function removeUnwanted(context: ReconcileContext, owner: Owner, unwanted: Unwanted): Promise<void> {
  const { status } = context;
  if (Object.values(unwanted).flat().length === 0) return;
  stopWatching(context, unwanted);
  // After a crash, the lock may not be stored yet.
  await context.save();
  const { cluster } = await context.account();
  const isOutdated = ({ revision }: Entry): boolean => revision !== status.revision;
  const wasMade = (entry: Entry): boolean => status.fingerprints?.[keyOf(entry)] !== undefined;
  const surroundings = { cluster, owner, entries: entriesOf(status.inventory), isOutdated, wasMade };
  const decisions = await decideRemovals(unwanted.due, surroundings);
  const wasWatched = new Set(unwanted.due.filter(({ prunable }) => prunable).map(keyOf));
  const pruneOne = async (decision: RemovalDecision): Promise<ObjectRef[]> => {
    const reason = whyItStays(decision, owner.namespace);
    // A kept PersistentVolumeClaim is reported once, not after every rollout.
    if (reason && (decision.is !== 'kept' || wasWatched.has(keyOf(decision.ref))))
      reportRemovals(context, [reason]);
    return !reason && (await applyDecision(decision, context, owner)) ? [decision.ref] : [];
  };
  const { first, awaited, last } = inOrder(decisions);
  const forgotten = (await mapBounded(first, PARALLEL_REQUESTS, pruneOne)).flat();
  const stuck = await stuckAmong(awaited, context);
  if (stuck) {
    const names = last.map(({ ref }) => fullNameOf(ref, owner.namespace)).join(', ');
    reportRemovals(context, [`not pruned until a later rollout: ${names}, which may be needed by ${stuck}`]);
  } else forgotten.push(...(await mapBounded(last, PARALLEL_REQUESTS, pruneOne)).flat());
  // The next rollout must wait for these again.
  const remembered = new Set(stuck ? awaited.map((each) => keyOf(refOf(each))) : []);
  const left = await decideRemovals(unwanted.leftBehind, { ...surroundings, entries: [] });
  reportRemovals(context, [
    ...leftBehindLines(left, owner.namespace),
    ...doubtedLines(unwanted, owner.namespace),
  ]);
  const gone = left.filter(({ is }) => is === 'absent' || is === 'foreign' || is === 'controlled');
  const inventory = without(status.inventory, [
    ...forgotten.filter((ref) => !remembered.has(keyOf(ref))),
    ...gone.map(({ ref }) => ref),
  ]);
  context.apply({ type: 'ObjectsRecorded', records: { inventory } });
}

/** An operator is deleted `last`, after the `awaited` objects, whose finalizers it may have to remove. */
function inOrder(decisions: RemovalDecision[]): {
  first: RemovalDecision[];
  awaited: KubeObject[];
  last: RemovalDecision[];
} {
  const toDelete = new Set(decisions.flatMap((decision) => (decision.is === 'deleted' ? decision.live : [])));
  const awaitedBy = (decision: RemovalDecision): KubeObject[] =>
    decision.is === 'deleted' ? (decision.deleteAfter ?? []).filter((each) => toDelete.has(each)) : [];
  const last = decisions.filter((decision) => awaitedBy(decision).length > 0);
  return {
    first: decisions.filter((decision) => !last.includes(decision)),
    awaited: [...new Set(last.flatMap(awaitedBy))],
    last,
  };
}

/** Waits until the objects are gone. If one takes too long, returns its name and the reason. */
async function stuckAmong(objects: KubeObject[], context: ReconcileContext): Promise<string | undefined> {
  const [first] = objects;
  if (!first) return undefined;
  const { cluster } = await context.account();
  const signal = AbortSignal.timeout(FINALIZER_TIMEOUT_MS);
  let reason = nameOf(first);
  try {
    await awaitGone(cluster.with({ signal }), objects, (text) => {
      if (text !== reason) context.note(`waiting for ${text}`);
      reason = text;
    });
    return undefined;
  } catch (error) {
    context.signal.throwIfAborted();
    return signal.aborted ? reason : `${reason}: ${messageOf(error)}`;
  }
}

/** Returns whether the inventory can forget the object. */
async function applyDecision(
  decision: RemovalDecision,
  context: ReconcileContext,
  owner: Owner,
): Promise<boolean> {
  const name = fullNameOf(decision.ref, owner.namespace);
  const { cluster } = await context.account();
  try {
    if (decision.is === 'unreadable') throw decision.error;
    if (decision.is === 'controlled' && hasFieldsToWithdraw(decision.live, owner)) {
      await withdrawFields(cluster, decision.live, owner);
      reportRemovals(context, [`took back what was applied to ${name}`]);
    } else if (decision.is === 'controlled' && owns(owner, decision.live))
      reportRemovals(context, [controlledLine(name)]);
    if (decision.is !== 'deleted') return true;
    const contents = await deletedWith(cluster, decision.live);
    // Garbage collection would delete the child's operator together with the objects whose finalizers need it.
    if (contents.some(hasCustomFinalizer)) await markForUninstall(cluster, decision.live as Instance, {});
    const leaving = await deleteObjects(cluster, [decision.live]);
    const names = [name, ...contents.map((each) => fullNameOf(refOf(each), owner.namespace))];
    reportRemovals(
      context,
      names.map((each) => `pruned ${each}`),
    );
    if (leaving.some(isInstance))
      await finishChildDeletion(decision.ref, context.signal, context.executor.runChild);
    return true;
  } catch (error) {
    context.signal.throwIfAborted();
    reportRemovals(context, [`${name} is no longer needed, but was not pruned: ${messageOf(error)}`]);
    return false;
  }
}
