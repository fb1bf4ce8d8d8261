// Decides whether a deletion may end though its account may not look at some kind of the inventory. Pure.
import type { Instance } from '../../api/kplan-objects.ts';
import { groupKind, keyOf, nameOf } from '../../api/kube-object.ts';
import { type Entry, entriesOf } from '../../objects/inventory.ts';
import type { ListedKind } from './owned-objects.ts';

/**
 * What to tell the user if nothing of that kind needs us; undefined if something does. The inventory is written
 * before the objects are, so it also names those that were refused. Only one that was made has a fingerprint.
 */
export function reasonToPassOver(
  { metadata, status }: Instance,
  listed: ListedKind,
  purge: boolean,
): string | undefined {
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
    ? ''
    : `there is no record that ${names.join(', ')} was ever made, and it cannot be checked`;
}
