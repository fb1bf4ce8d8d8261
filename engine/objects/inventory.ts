import { sameJson } from '../values/json.ts';
import type { InstanceStatus, InventoryGroup } from '../values/kplan-objects.ts';
import { groupKind, keyOf, type KubeObject, type ObjectRef, refOf } from '../values/kube-object.ts';
import { isKept } from './owner.ts';

/** An object that is about to be written, and the template that yielded it. */
export interface Yielded {
  template: string;
  object: KubeObject;
}

export interface Inventory {
  entries(): Entry[];
  entriesLike(yielded: Yielded[]): Entry[];
  /** Resolves once it is stored. `templates` are all that were rendered, also those that yielded nothing. */
  add(yielded: Yielded[], options: { templates: string[]; prunable: boolean }): Promise<void>;
  /** Forgets objects that are gone. It is stored with the next write. */
  remove(refs: ObjectRef[]): void;
}

export type Entry = Omit<InventoryGroup, 'names'> & { name: string };

export function isJob(object: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return groupKind(object) === 'Job.batch';
}

/** Each run's Jobs have new names, so one nameless entry stands for all Jobs in a namespace. */
export function entriesOf(groups: InventoryGroup[] = []): Entry[] {
  return groups.flatMap(({ names, ...group }) =>
    (isJob(group) ? [''] : names).map((name) => ({ ...group, name })),
  );
}

/** Those with the name of a yielded object: a loop must not take the whole inventory apart for each item. */
export function entriesLike(groups: InventoryGroup[] | undefined, yielded: Yielded[]): Entry[] {
  const names = new Set(yielded.map(({ object }) => object.metadata.name));
  return entriesOf(
    groups?.map((group) => ({ ...group, names: group.names.filter((name) => names.has(name)) })),
  );
}

function merged(groups: InventoryGroup[]): InventoryGroup[] {
  const byTraits = new Map<string, InventoryGroup>();
  for (const each of groups) {
    const { apiVersion, kind, namespace, template, revision, prunable, needsFinalizer } = each;
    const key = JSON.stringify([apiVersion, kind, namespace, template, revision, prunable, needsFinalizer]);
    const group = byTraits.get(key) ?? { ...each, names: [] };
    byTraits.set(key, group);
    group.names.push(...each.names);
  }
  return [...byTraits.values()];
}

/** It is to go with the Instance, but garbage collection will not see to that. */
export function escapesCollection(object: KubeObject): boolean {
  return !object.metadata.ownerReferences?.some(({ kind }) => kind === 'Instance') && !isKept(object);
}

export function withYielded(status: InstanceStatus, yielded: Yielded[], prunable: boolean): InventoryGroup[] {
  const before = new Map(entriesLike(status.inventory, yielded).map((entry) => [keyOf(entry), entry]));
  const changed = new Map<string, Entry>();
  for (const { template, object } of yielded) {
    const job = isJob(object);
    const ref = { ...refOf(object), ...(job ? { name: '' } : {}) };
    const known = before.get(keyOf(ref));
    const entry = {
      ...ref,
      template: job ? '' : template,
      revision: job ? 0 : (status.revision ?? 0),
      prunable: (!job && (prunable || known?.prunable)) || undefined,
      needsFinalizer: escapesCollection(object) || undefined,
    };
    if (!known || !sameJson(entry, known)) changed.set(keyOf(ref), entry);
  }
  const added = [...changed.values()].map(({ name, ...traits }) => ({
    ...traits,
    names: name ? [name] : [],
  }));
  return merged([...without(status.inventory, [...changed.values()]), ...added]);
}

/** Notes templates as rendered by the first owed plan, in this revision. */
export function withRendered(status: InstanceStatus, templates: string[]): InstanceStatus['rendered'] {
  const { rendered = [], revision = 0, owed: [plan = ''] = [] } = status;
  const others = rendered.filter(({ template }) => !templates.includes(template));
  return [...others, ...[...new Set(templates)].map((template) => ({ template, plan, revision }))];
}

export function without(groups: InventoryGroup[] | undefined, refs: ObjectRef[]): InventoryGroup[] {
  const names = new Set(refs.map(({ name }) => name));
  const keys = new Set(refs.map(keyOf));
  return (groups ?? []).flatMap((group) => {
    const stays = (name: string): boolean => !names.has(name) || !keys.has(keyOf({ ...group, name }));
    const left = group.names.filter(stays);
    return (isJob(group) ? stays('') : left.length > 0) ? [{ ...group, names: left }] : [];
  });
}

/**
 * What may be pruned once nothing is owed: objects whose template no task lists any more, and those that
 * a template no longer yielded when a lifecycle run last rendered it.
 */
export function staleEntries(status: InstanceStatus, listedTemplates: ReadonlySet<string>): Entry[] {
  const rendered = new Map(status.rendered?.map(({ template, revision }) => [template, revision]));
  return entriesOf(status.inventory).filter(
    ({ prunable, template, revision }) =>
      prunable && (!listedTemplates.has(template) || revision < (rendered.get(template) ?? 0)),
  );
}
