import { fingerprintOf, fingerprintsInUse, pathsLeftToOthers } from '../objects/fingerprint.ts';
import {
  entriesLike,
  entriesOf,
  escapesCollection,
  type Inventory,
  without,
  withRendered,
  withYielded,
} from '../objects/inventory.ts';
import type { Package } from '../package/package.ts';
import type { InstanceServices } from '../tasks/run-services.ts';
import type { Scope } from '../template/scope.ts';
import { compareText } from '../values/compare.ts';
import { sameJson } from '../values/json.ts';
import type { Source } from '../values/kplan-objects.ts';
import { keyOf, refOf } from '../values/kube-object.ts';
import { cancelChild, type ChildRunner, finishChildDeletion, rollOutChild } from './children.ts';
import { keepFinalizer } from './finalizer.ts';
import type { Account, Session } from './session.ts';

function inventoryOf(session: Session): Inventory {
  const { status } = session;
  return {
    entries: () => entriesOf(status.inventory),
    entriesLike: (yielded) => entriesLike(status.inventory, yielded),
    async add(yielded, { templates, prunable }) {
      if (yielded.some(({ object }) => escapesCollection(object))) await keepFinalizer(session, true);
      status.inventory = withYielded(status, yielded, prunable);
      if (prunable) status.rendered = withRendered(status, templates);
      await session.save();
    },
    remove(refs) {
      status.inventory = without(status.inventory, refs);
    },
  };
}

/** A digest stands until every workload that uses the source has been applied with a newer one. */
export function withSources(
  sources: Source[] = [],
  workload: string,
  used: Omit<Source, 'users'>[],
): Source[] | undefined {
  const same = (a: Omit<Source, 'users'>, b: Omit<Source, 'users'>): boolean =>
    a.kind === b.kind && a.name === b.name;
  const others = sources
    .map((source) => ({ ...source, users: source.users.filter((user) => user !== workload) }))
    .filter(({ users }) => users.length > 0);
  const merged = [
    ...others.filter((source) => !used.some((each) => same(each, source))),
    ...used.map((each) => {
      const shared = others.find((source) => same(each, source));
      return { ...(shared ?? each), users: [...(shared?.users ?? []), workload].sort() };
    }),
  ];
  merged.sort((a, b) => compareText(a.kind, b.kind) || compareText(a.name, b.name));
  return merged.length > 0 ? merged : undefined;
}

export function instanceServices(
  session: Session,
  account: Account,
  run: Package | { pkg: Package; scope: Scope },
  runChild: ChildRunner,
): InstanceServices {
  const pkg = 'pkg' in run ? run.pkg : run;
  const { status, executor } = session;
  status.fingerprints = fingerprintsInUse(status);
  return {
    inventory: inventoryOf(session),
    watchSelector: executor.watchSelector(session.instance.metadata),
    secretSalt: () => account.frozen.salt(session.owner(pkg)),
    async noteSources(workload, used) {
      const sources = withSources(status.sources, workload, used);
      if (sameJson(sources, status.sources)) return;
      status.sources = sources;
      await session.save();
    },
    noteApplied(object, { preserve, prunable }) {
      const key = keyOf(refOf(object));
      if (!prunable && !status.fingerprints?.[key]) return;
      (status.fingerprints ??= {})[key] = fingerprintOf(object, pathsLeftToOthers(object, preserve, pkg));
    },
    rollOutChild: (child, context) => rollOutChild(child, context, session.instance, runChild),
    cancelChild: (name, context) => cancelChild(name, context, runChild),
    finishChildDeletion: (child, signal) => finishChildDeletion(child, signal, runChild),
  };
}
