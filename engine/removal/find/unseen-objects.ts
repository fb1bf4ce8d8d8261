// Decides whether a deletion may finish although its account may not list some kind in the inventory.
import type { Instance } from '../../api/kplan-objects.ts';
import { groupKind, keyOf, nameOf } from '../../api/kube-object.ts';
import { type Entry, entriesOf } from '../../objects/inventory.ts';
import type { ListedKind } from './owned-objects.ts';

/**
 * Returns undefined if the kind may hold an object that must be deleted. Otherwise it may be skipped, and `note` is
 * what to tell the user, if anything. The inventory is written before the objects are, so it also names those that
 * were refused. Only an object that was created has a fingerprint.
 */
export function maySkipKind(
  { metadata, status }: Instance,
  listed: ListedKind,
  purge: boolean,
): { note?: string } | undefined {
  const isClaim = groupKind(listed) === 'PersistentVolumeClaim';
  const isHome = listed.namespace === metadata.namespace;
  // No inventory names kplan's own Secrets, or the claims of StatefulSets.
  if (isHome && (isClaim || groupKind(listed) === 'Secret')) return undefined;
  const entries = entriesOf(status?.inventory).filter(
    (entry) =>
      entry.namespace === listed.namespace &&
      (groupKind(entry) === groupKind(listed) || (isClaim && entry.kind === 'StatefulSet')),
  );
  const wasMade = (entry: Entry): boolean => status?.fingerprints?.[keyOf(entry)] !== undefined;
  // The others are kept, or left to garbage collection.
  const toDelete = entries.filter(({ needsFinalizer }) => needsFinalizer === true || purge);
  if (toDelete.some(wasMade)) return undefined;
  const names = toDelete.map((entry) =>
    entry.name ? nameOf(entry) : `the Jobs in namespace ${entry.namespace}`,
  );
  return names.length === 0
    ? {}
    : { note: `there is no record that ${names.join(', ')} was ever made, and it cannot be checked` };
}
