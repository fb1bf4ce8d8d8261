// Before a child rolls out, gives each object that has moved to its new owner, so that the old one does not prune it.
import type { Instance } from '../../api/kplan-objects.ts';
import { nameOf, type ObjectRef } from '../../api/kube-object.ts';
import { isControlledByOther } from '../../objects/applying/controlled.ts';
import { handOver, wantedByChild } from '../../objects/applying/moves.ts';
import { entriesOf, type Entry, isJob } from '../../objects/inventory.ts';
import { type Owner, ownerOf, owns } from '../../objects/owner.ts';
import { isInstance } from '../../objects/removing/remove.ts';
import { getInServedVersion } from '../../objects/removing/served-version.ts';
import type { ChildSpec } from '../../tasks/run-services.ts';
import type { TaskContext } from '../../tasks/task.ts';

function objectsOf(child: Instance | undefined): Entry[] {
  return entriesOf(child?.status?.inventory).filter((entry) => !isJob(entry));
}

/** Drops the entry's template, because another package does not know it. */
function refIn({ apiVersion, kind, namespace, name }: Entry): ObjectRef {
  return { apiVersion, kind, namespace, name };
}

async function move(
  entry: Entry,
  from: Owner,
  to: Pick<Owner, 'name' | 'operator'>,
  context: TaskContext,
): Promise<void> {
  const live = await getInServedVersion(context.cluster, entry);
  if (!live || !owns(from, live) || isControlledByOther(live)) return;
  if (to === context.owner) {
    const object = { ...live, metadata: { ...live.metadata, ownerReferences: [] } };
    await context.run.instance.inventory.add([{ template: '', object }], { prunable: context.run.prunable });
  }
  await handOver(context.cluster, live, from, to);
  context.warn(`${nameOf(live)} has moved from Instance ${from.name} to Instance ${to.name}`);
}

/** `live` is the child before its new spec is written. */
export async function moveObjects(
  spec: ChildSpec,
  live: Instance | undefined,
  context: TaskContext,
): Promise<void> {
  const { cluster, owner, run } = context;
  const dropped: Entry[] = [];
  for (const entry of run.instance.inventory.entries())
    if (!isJob(entry) && (await run.instance.isUnwanted(entry))) dropped.push(entry);
  const returning = objectsOf(live).filter((entry) => run.instance.isSurelyWanted(refIn(entry)));
  if (dropped.length + returning.length === 0) return;
  const { operator } = spec.package;
  const wanted = wantedByChild(
    spec.package,
    { name: spec.name, namespace: owner.namespace },
    spec.parameters,
  );
  if (!wanted) return;

  if (live) {
    for (const entry of returning.filter((each) => !wanted.has(each)))
      await move(entry, ownerOf(live, operator), owner, context);
  }
  const child = { name: spec.name, operator: operator.name };
  const isWanted = (entry: Entry): boolean => wanted.names(refIn(entry));
  for (const entry of dropped.filter(isWanted)) await move(entry, owner, child, context);
  // Also move objects from a child that is about to be pruned, for example because its task was renamed.
  for (const ref of dropped.filter(isInstance)) {
    const sibling = await cluster.get<Instance>(ref);
    if (!sibling || !owns(owner, sibling)) continue;
    for (const entry of objectsOf(sibling).filter(isWanted))
      await move(entry, ownerOf(sibling, operator), child, context);
  }
}
