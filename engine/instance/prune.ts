import { type Entry, staleEntries, without } from '../objects/inventory.ts';
import { isKept, owns } from '../objects/owner.ts';
import { deleteObjects, ifServed, isInstance, PARALLEL_REQUESTS } from '../objects/remove.ts';
import type { Package } from '../package/package.ts';
import { messageOf } from '../values/errors.ts';
import { nameOf } from '../values/kube-object.ts';
import { mapBounded } from '../values/map-bounded.ts';
import { type ChildRunner, childTemplate, finishChildDeletion } from './children.ts';
import { withSources } from './instance-services.ts';
import type { Session } from './session.ts';

/** All that can put an object into the inventory. */
export function listedTemplates({ operator }: Package): Set<string> {
  const sources = operator.tasks.flatMap((task) => {
    if (task.kind === 'Operator') return [childTemplate(task.name)];
    return task.kind === 'Apply' ? task.spec.resources : [];
  });
  return new Set(sources);
}

/** Removes what the rolled-out spec has dropped. What cannot be removed now stays on record for the next time. */
export async function prune(session: Session, pkg: Package, runChild: ChildRunner): Promise<void> {
  const { status } = session;
  const stale = staleEntries(status, listedTemplates(pkg));
  if (stale.length === 0) {
    delete status.rendered;
    return;
  }
  // After a crash, the claim may not be stored yet.
  await session.save();
  const outcomes = await mapBounded(stale, PARALLEL_REQUESTS, async (entry) => {
    try {
      return await pruneOne(session, entry, runChild);
    } catch (error) {
      session.signal.throwIfAborted();
      session.note(`${nameOf(entry)} is no longer needed, but was not pruned: ${messageOf(error)}`);
      return false;
    }
  });
  const forgotten = stale.filter((_entry, index) => outcomes[index]);
  status.inventory = without(status.inventory, forgotten);
  for (const { kind, name } of forgotten) status.sources = withSources(status.sources, `${kind}/${name}`, []);
}

/** Whether the inventory can forget the entry. */
async function pruneOne(session: Session, entry: Entry, runChild: ChildRunner): Promise<boolean> {
  const { cluster } = await session.account();
  const live = await ifServed(cluster.get(entry));
  if (!live || !owns(session.instance.metadata, live)) return true;
  if (isKept(live)) return false;
  const leaving = await deleteObjects(cluster, [live]);
  session.note(`pruned ${nameOf(live)}`);
  if (leaving.some(isInstance)) await finishChildDeletion(entry, session.signal, runChild);
  return true;
}
