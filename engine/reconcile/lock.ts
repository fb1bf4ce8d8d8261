// The lock lets only one executor work on an Instance. It is stored as `status.claim`, names the executor's Lease, and
// is valid for as long as that Lease is renewed.
import type { Instance, Lock, PlanRun } from '../api/kplan-objects.ts';
import { Annotation } from '../api/labels.ts';
import { readLeases } from '../executor/controller-presence.ts';
import type { Executor } from '../executor/executor.ts';
import { isLive, LEASE, whenLapsed } from '../kube/lease.ts';
import { sameJson } from '../util/json.ts';

export function lockOf({ lease }: Executor): Lock {
  return { lease: lease.name, namespace: lease.namespace };
}

/** A CLI with --local reserves its new spec or run, so that the controller does not take it. That counts as a lock. */
export function reservationOf({ metadata }: Instance | PlanRun, isNew: boolean): Lock | undefined {
  const lease = metadata.annotations?.[Annotation.executor];
  return lease && isNew ? { lease, namespace: metadata.namespace } : undefined;
}

export async function heldByAnother(executor: Executor, lock: Lock): Promise<boolean> {
  if (sameJson(lock, lockOf(executor))) return false;
  const which = { namespace: lock.namespace, name: lock.lease };
  const held = await readLeases(executor.cluster, executor.lease.namespace, async (reader) => {
    const lease = await reader.get({ ...LEASE, ...which });
    if (isLive(reader, lease)) return true;
    if (lease) await whenLapsed(reader, which);
    return false;
  });
  // If we are not allowed to read the Lease, we assume that it is alive.
  return held ?? true;
}
