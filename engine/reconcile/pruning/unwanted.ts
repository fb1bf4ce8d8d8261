// Picks the entries of the inventory that the package no longer wants. Pruning and `diff` both use it.
import type { InstanceStatus } from '../../api/kplan-objects.ts';
import { entriesOf, type Entry, isJob } from '../../objects/inventory.ts';
import type { Wanted } from '../../package/prediction/wanted.ts';

/** The entries that are no longer wanted, grouped by what happens to them. */
export interface Unwanted {
  /** These are pruned. */
  due: Entry[];
  /** kplan 0.1.0 had left these in place, and people may have come to rely on them. They are only reported. */
  leftBehind: Entry[];
  /** The values no longer yield these, but some run might. They stay, and are reported once. */
  doubted: Entry[];
  /** These are wanted entries that 0.1.0 recorded, with their `namedBy` filled in. */
  learnt: Entry[];
}

/**
 * 0.1.0 did not record `namedBy`, so it is inferred from the last rollout. Returns undefined if that rollout did not
 * want the object either.
 */
function inferNaming(entry: Entry, wanted: Wanted, before: Wanted | undefined): Entry['namedBy'] {
  if (before?.names(entry)) return 'values';
  if (before?.has({ ...entry, namedBy: 'values' })) return entry.prunable ? 'lifecycleRun' : 'triggeredRun';
  // 0.1.0 too pruned what a rollout had made, unless the step of its template was skipped.
  const isSkipped = wanted.lists(entry.template) && !wanted.applies(entry.template);
  return entry.prunable && !isSkipped ? 'lifecycleRun' : undefined;
}

/** `now` and `before` are called only if they are needed, as they take requests and rendering. */
export async function unwantedEntries(
  status: Pick<InstanceStatus, 'inventory' | 'revision'>,
  now: () => Promise<Wanted>,
  before: () => Promise<Wanted | undefined>,
): Promise<Unwanted> {
  const found: Unwanted = { due: [], leftBehind: [], doubted: [], learnt: [] };
  // Objects of this revision are wanted. An object that a triggered run named, such as a backup, belongs to the user.
  const earlier = entriesOf(status.inventory).filter(
    (entry) => !isJob(entry) && entry.revision !== status.revision && entry.namedBy !== 'triggeredRun',
  );
  if (earlier.length === 0) return found;
  const wanted = await now();
  const doubtful = earlier.filter((entry) => !wanted.names(entry));
  const last = doubtful.some(({ namedBy }) => !namedBy) ? await before() : undefined;
  for (const recorded of doubtful) {
    const entry = { ...recorded, namedBy: recorded.namedBy ?? inferNaming(recorded, wanted, last) };
    if (entry.namedBy !== 'triggeredRun' && !wanted.has(entry))
      (entry.namedBy ? found.due : found.leftBehind).push(entry);
    else if (entry.namedBy === 'values' && entry.prunable) found.doubted.push(entry);
    else if (entry.namedBy !== recorded.namedBy) found.learnt.push(entry);
  }
  return found;
}
