// Implements InstanceServices: what the tasks of a run may read and record about their Instance.
import { assertInstanceName, instanceRef } from '../../api/instance-name.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import { keyOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { isRollingBack } from '../../api/rollback-mark.ts';
import { fingerprintOf, fingerprintsInUse, pathsLeftToOthers } from '../../objects/fields/fingerprint.ts';
import {
  entriesLike,
  entriesOf,
  type Entry,
  entryFor,
  escapesCollection,
  type Inventory,
  type Naming,
  withEntries,
  without,
  withYielded,
  type Yielded,
} from '../../objects/inventory.ts';
import { isInstance } from '../../objects/removing/remove.ts';
import { DROPPED_BY_CHART } from '../../package/chart-tasks/releases.ts';
import type { Package } from '../../package/package.ts';
import { runRoots } from '../../package/prediction/rendering.ts';
import { Wanted } from '../../package/prediction/wanted.ts';
import { releaseRecords } from '../../parameters/release-records.ts';
import type { ChildSpec, InstanceServices } from '../../tasks/run-services.ts';
import type { TaskContext } from '../../tasks/task.ts';
import type { Scope } from '../../template/scope.ts';
import { sameJson } from '../../util/json.ts';
import { rollOutChildConfig } from '../children/child-config.ts';
import { cancelChild, finishChildDeletion, rollOutChild } from '../children/children.ts';
import type { Account, ReconcileContext } from '../context.ts';
import { keepFinalizer } from '../finalizer.ts';
import { expireRemovals, recordRemovals, removalsSince, reportRemovals } from '../pruning/removal-log.ts';
import { withoutUsers, withSources } from '../pruning/sources.ts';
import { unwantedEntries } from '../pruning/unwanted.ts';
import { wantedBefore } from '../pruning/wanted-by.ts';
import { StoredState } from './stored-state.ts';

function namingOf({ template, object }: Yielded, pkg: Package, wanted: Wanted): Naming {
  // A child Instance has no template, and neither has an object that was moved from one.
  // Most templates read only values, and those need no prediction.
  const reads = pkg.templates.names.includes(template) ? runRoots(pkg, template) : undefined;
  if (reads?.length === 0 || wanted.names({ ...refOf(object), template })) return 'values';
  return !reads || reads.includes('item') ? 'item' : 'run';
}

function inventoryOf(reconciling: ReconcileContext, pkg: Package, wanted: Wanted): Inventory {
  const { status } = reconciling;
  return {
    entries: () => entriesOf(status.inventory),
    entriesLike: (yielded) => entriesLike(status.inventory, yielded),
    async add(yielded, { prunable }) {
      if (yielded.some(({ object }) => escapesCollection(object))) await keepFinalizer(reconciling, true);
      const inventory = withYielded(status, yielded, prunable, (each) => namingOf(each, pkg, wanted));
      reconciling.apply({ type: 'ObjectsRecorded', records: { inventory } });
      await reconciling.save();
    },
    remove(refs) {
      const inventory = without(status.inventory, refs);
      const sources = withoutUsers(status.sources, refs, reconciling.instance.metadata.namespace);
      reconciling.apply({ type: 'ObjectsRecorded', records: { inventory, sources } });
    },
    markDropped(entries) {
      if (entries.length === 0) return;
      const dropped = entries.map((entry) => ({ ...entry, template: DROPPED_BY_CHART, revision: 0 }));
      const inventory = withEntries(status.inventory, dropped);
      reconciling.apply({ type: 'ObjectsRecorded', records: { inventory } });
    },
  };
}

function removalServices(
  reconciling: ReconcileContext,
  wanted: Wanted,
): Pick<
  InstanceServices,
  'isWanted' | 'isSurelyWanted' | 'isUnwanted' | 'isTemplateWanted' | 'wasMade' | 'noteRemovals'
> {
  const { status } = reconciling;
  const recorded = (ref: ObjectRef): Entry | undefined => entryFor(status.inventory, ref);
  let due: Promise<Set<string>> | undefined;
  return {
    isWanted: (ref) => wanted.has(recorded(ref) ?? ref),
    isSurelyWanted: (ref) => wanted.names(ref),
    async isUnwanted(ref) {
      const entry = recorded(ref);
      if (!entry || entry.revision === status.revision || wanted.names(entry)) return false;
      due ??= unwantedEntries(
        status,
        async () => wanted,
        () => wantedBefore(reconciling),
      ).then(
        (found) => new Set(found.due.map(keyOf)),
        (error: unknown) => {
          due = undefined;
          throw error;
        },
      );
      return (await due).has(keyOf(ref));
    },
    isTemplateWanted: (template) => wanted.applies(template),
    wasMade: (ref) => status.fingerprints?.[keyOf(ref)] !== undefined,
    async noteRemovals(lines) {
      if (lines.length === 0) return;
      reportRemovals(reconciling, lines);
      await reconciling.save();
    },
  };
}

/** A command watches only its own Instance, so the objects that a child deleted are logged in the parent too. */
async function rollOutChildAndLog(
  reconciling: ReconcileContext,
  child: ChildSpec,
  context: TaskContext,
): Promise<void> {
  const { cluster, owner } = context;
  const read = (): Promise<Instance | undefined> =>
    cluster.get<Instance>(instanceRef({ namespace: owner.namespace, name: child.name }));
  assertInstanceName(child.name);
  const before = await read();
  await rollOutChild(child, context, reconciling.instance, reconciling.executor.runChild);
  const lines = before ? removalsSince(before.status, (await read())?.status) : [];
  recordRemovals(reconciling, lines);
}

export function instanceServices(
  reconciling: ReconcileContext,
  account: Account,
  { pkg, scope }: { pkg: Package; scope: Scope },
): InstanceServices {
  const { status, executor } = reconciling;
  const { runChild } = executor;
  reconciling.apply({ type: 'ObjectsRecorded', records: { fingerprints: fingerprintsInUse(status) } });
  // The run adds to one copy. A new copy for each object would take quadratic time.
  let fingerprints = { ...status.fingerprints };
  expireRemovals(reconciling);
  const wanted = new Wanted(pkg, scope);
  const removals = removalServices(reconciling, wanted);
  return {
    inventory: inventoryOf(reconciling, pkg, wanted),
    state: new StoredState(reconciling, pkg, scope),
    releases: (cluster) => releaseRecords(cluster, reconciling.owner(pkg)),
    isRollback: () => isRollingBack({ ...reconciling.instance, status }),
    isBeingDeleted: () => status.deleting === true,
    ...removals,
    watchSelector: executor.watchSelector(reconciling.instance.metadata),
    secretSalt: () => account.frozen.salt(reconciling.owner(pkg)),
    async noteSources(workload, used) {
      const sources = withSources(status.sources, workload, used);
      if (sameJson(sources, status.sources)) return;
      reconciling.apply({ type: 'ObjectsRecorded', records: { sources } });
      await reconciling.save();
    },
    noteApplied(object, { preserve, salt, prunable }) {
      const key = keyOf(refOf(object));
      if (!prunable && !escapesCollection(object) && !status.fingerprints?.[key]) return;
      // A preempting run may have replaced the copy with its own.
      if (status.fingerprints !== fingerprints) fingerprints = { ...status.fingerprints };
      fingerprints[key] = fingerprintOf(object, pathsLeftToOthers(object, preserve, pkg), salt);
      reconciling.apply({ type: 'ObjectsRecorded', records: { fingerprints } });
    },
    rollOutChild: (child, context) => rollOutChildAndLog(reconciling, child, context),
    async rollOutChildConfigs(context) {
      for (const entry of entriesOf(status.inventory).filter(isInstance))
        if (!(await removals.isUnwanted(entry))) await rollOutChildConfig(entry, context, runChild);
    },
    cancelChild: (name, context) => cancelChild(name, context, runChild),
    finishChildDeletion: (child, signal) => finishChildDeletion(child, signal, runChild),
  };
}
