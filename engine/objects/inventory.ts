// Reads and updates an Instance's inventory: the list in its status of the objects that it has applied.
import type { InstanceStatus, InventoryGroup } from '../api/kplan-objects.ts';
import { groupKind, keyOf, type KubeObject, type ObjectRef, refOf } from '../api/kube-object.ts';
import { canonicalJson, sameJson } from '../util/json.ts';
import { isKept } from './owner.ts';

/** An object that is about to be written, and the template that yielded it. */
export interface Yielded {
  template: string;
  object: KubeObject;
}

/** The interface through which tasks record objects in the inventory. */
export interface Inventory {
  entries(): Entry[];
  entriesLike(yielded: Yielded[]): Entry[];
  /** Resolves once it is stored. `prunable` says that a lifecycle run applies them. */
  add(yielded: Yielded[], options: { prunable: boolean }): Promise<void>;
  /** Forgets objects that are gone. It is stored with the next write. */
  remove(refs: ObjectRef[]): void;
  /** Records that their chart no longer yields these, so that the rollout prunes them. It is stored with the next write. */
  markDropped(entries: Entry[]): void;
}

/** One object in the inventory. The status stores entries in groups, to save space. */
export type Entry = Omit<InventoryGroup, 'names'> & { name: string };

export function isJob(object: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return object.kind === 'Job' && groupKind(object) === 'Job.batch';
}

/** Each run's Jobs have new names, so one nameless entry stands for all Jobs in a namespace. */
export function entriesOf(groups: readonly InventoryGroup[] = []): Entry[] {
  return groups.flatMap(({ names, ...group }) =>
    (isJob(group) ? [''] : names).map((name) => ({ ...group, name })),
  );
}

/**
 * Returns only the entries named like a yielded object, so that a loop does not unpack the whole inventory for
 * each item.
 */
export function entriesLike(groups: readonly InventoryGroup[] | undefined, yielded: Yielded[]): Entry[] {
  const names = new Set(yielded.map(({ object }) => object.metadata.name));
  const isAsked = (name: string): boolean => names.has(name);
  const holders = groups?.filter((group) => isJob(group) || group.names.some(isAsked));
  return entriesOf(holders?.map((group) => ({ ...group, names: group.names.filter(isAsked) })));
}

export function entryFor(groups: readonly InventoryGroup[] = [], ref: ObjectRef): Entry | undefined {
  const { name } = ref;
  const holder = groups.find(
    (group) => group.names.includes(name) && keyOf({ ...group, name }) === keyOf(ref),
  );
  return holder && entriesOf([{ ...holder, names: [name] }])[0];
}

function merged(groups: readonly InventoryGroup[]): InventoryGroup[] {
  const byTraits = new Map<string, Omit<InventoryGroup, 'names'> & { names: string[] }>();
  for (const each of groups) {
    const key = canonicalJson({ ...each, names: undefined });
    const group = byTraits.get(key) ?? { ...each, names: [] };
    byTraits.set(key, group);
    group.names.push(...each.names);
  }
  return [...byTraits.values()];
}

/** Whether the object should be deleted with the Instance, but garbage collection will not delete it. */
export function escapesCollection(object: KubeObject): boolean {
  return !object.metadata.ownerReferences?.some(({ kind }) => kind === 'Instance') && !isKept(object);
}

/** What decided an object's name: the values alone, the run, or a forEach item that only the run knew. */
export type Naming = 'values' | 'run' | 'item';

export function withYielded(
  status: InstanceStatus,
  yielded: Yielded[],
  lifecycle: boolean,
  namingOf: (yielded: Yielded) => Naming = () => 'values',
): InventoryGroup[] {
  const before = new Map(entriesLike(status.inventory, yielded).map((entry) => [keyOf(entry), entry]));
  const changed = new Map<string, Entry>();
  for (const each of yielded) {
    const { template, object } = each;
    const ref = { ...refOf(object), ...(isJob(object) ? { name: '' } : {}) };
    const known = before.get(keyOf(ref));
    const traits = isJob(object)
      ? { template: '', revision: 0 }
      : { template, revision: status.revision ?? 0, ...originOf(namingOf(each), lifecycle, known) };
    const entry = { ...ref, ...traits, needsFinalizer: escapesCollection(object) || undefined };
    if (!known || !sameJson(entry, known)) changed.set(keyOf(ref), entry);
  }
  return withEntries(status.inventory, [...changed.values()]);
}

function originOf(naming: Naming, lifecycle: boolean, known?: Entry): Pick<Entry, 'namedBy' | 'prunable'> {
  const run = lifecycle || known?.prunable ? 'lifecycleRun' : 'triggeredRun';
  return {
    namedBy: naming === 'values' ? naming : run,
    // A later run may never have the same forEach item, so it could not repair the object.
    prunable: (lifecycle && naming !== 'item') || known?.prunable || undefined,
  };
}

/** Adds the entries, or replaces those of the same objects. */
export function withEntries(
  groups: readonly InventoryGroup[] | undefined,
  entries: Entry[],
): InventoryGroup[] {
  const added = entries.map(({ name, ...traits }) => ({ ...traits, names: name ? [name] : [] }));
  return merged([...without(groups, entries), ...added]);
}

export function without(groups: readonly InventoryGroup[] | undefined, refs: ObjectRef[]): InventoryGroup[] {
  const names = new Set(refs.map(({ name }) => name));
  const keys = new Set(refs.map(keyOf));
  return (groups ?? []).flatMap((group) => {
    const stays = (name: string): boolean => !names.has(name) || !keys.has(keyOf({ ...group, name }));
    const left = group.names.filter(stays);
    return (isJob(group) ? stays('') : left.length > 0) ? [{ ...group, names: left }] : [];
  });
}
