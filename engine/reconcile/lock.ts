// One executor per Instance: the claim in its status names a Lease, and holds for as long as that lives.
import type { Claim, Instance, PlanRun } from '../api/kplan-objects.ts';
import { Annotation } from '../api/labels.ts';
import { readLeases } from '../executor/controller-presence.ts';
import type { Executor } from '../executor/executor.ts';
import { isLive, LEASE, whenLapsed } from '../kube/lease.ts';
import { sameJson } from '../util/json.ts';

export function lockOf({ lease }: Executor): Claim {
  return { lease: lease.name, namespace: lease.namespace };
}

/** A CLI with --local asks the controller to leave its change to it, for as long as its Lease lives. */
export function reservationOf({ metadata }: Instance | PlanRun, isNew: boolean): Claim | undefined {
  const lease = metadata.annotations?.[Annotation.executor];
  return lease && isNew ? { lease, namespace: metadata.namespace } : undefined;
}

export async function heldByAnother(executor: Executor, claim: Claim): Promise<boolean> {
  if (sameJson(claim, lockOf(executor))) return false;
  const which = { namespace: claim.namespace, name: claim.lease };
  const held = await readLeases(executor.cluster, executor.lease.namespace, async (reader) => {
    const lease = await reader.get({ ...LEASE, ...which });
    if (isLive(reader, lease)) return true;
    if (lease) await whenLapsed(reader, which);
    return false;
  });
  // A Lease that we may not see is taken to be alive.
  return held ?? true;
}
