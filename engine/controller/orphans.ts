// Handles what is left when an Instance has gone, or has moved to another shard: our lock, and its runs.
import { type InstanceName, instanceRef } from '../api/instance-name.ts';
import { type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { Label } from '../api/labels.ts';
import type { Executor } from '../executor/executor.ts';
import { hasStarted } from '../instance/run-queue.ts';
import { storeEvents } from '../records/instance-status.ts';
import { endUnexecuted, notePending } from '../records/runs.ts';

/**
 * Removes our lock after an aborted reconcile. Our Lease is still renewed, so the lock would never expire.
 * Returns the Instance if it exists.
 */
export async function dropLock(
  { cluster, lease }: Executor,
  which: InstanceName,
): Promise<Instance | undefined> {
  const live = await cluster.get<Instance>(instanceRef(which));
  if (live?.status?.claim?.lease !== lease.name) return live;
  return (await storeEvents(cluster, live, [{ type: 'Unlocked' }])) ?? live;
}

/** The unfinished runs that this shard is responsible for. */
export function orphansIn(runs: PlanRun[], shard: string | undefined): PlanRun[] {
  return runs.filter(
    ({ metadata, status }) =>
      !isFinished(status?.state) && (metadata.labels?.[Label.shard] ?? shard) === shard,
  );
}

/** A run that has not started keeps waiting, because its Instance may yet be created. */
export async function reportMissingInstance(
  { cluster }: Executor,
  { name }: InstanceName,
  runs: PlanRun[],
): Promise<void> {
  for (const run of runs) {
    if (hasStarted(run)) await endUnexecuted(cluster, run, 'CANCELLED', 'its Instance was deleted');
    else await notePending(cluster, run, `Instance ${name} does not exist`);
  }
}
