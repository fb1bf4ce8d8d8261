// Finds the renewal that has become due during a command's own rollout, such as a stage that has no grace.
import { renewalAt } from '../../api/explain/certificates.ts';
import { instanceRef } from '../../api/instance-name.ts';
import { hasNewSpec, type Instance } from '../../api/kplan-objects.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { type Change, prepareUpdateOf } from './change.ts';

function mayLeaveWork({ before, resolved }: Change): boolean {
  // Nothing is renewed while plans are owed.
  const wasHeldBack = Boolean(before?.status?.owed?.length);
  return resolved?.certificates?.some(({ stage }) => wasHeldBack || stage) ?? false;
}

/** A controller may have begun the renewal already. */
function needsRenewal(instance: Instance, now: number): boolean {
  const { owed = [], requestedBy } = instance.status ?? {};
  return owed.length > 0 ? requestedBy?.via === 'renewal' : renewalAt(instance) <= now;
}

/** Call it once `change` is rolled out. It returns an update that changes nothing in the spec, if one is needed. */
export async function dueAfter(
  cluster: Cluster,
  change: Change,
  clusterDomain: string | undefined,
): Promise<Change | undefined> {
  if (!mayLeaveWork(change)) return undefined;
  const { metadata, spec } = change.instance;
  const live = await cluster.get<Instance>(instanceRef(metadata));
  if (!live || hasNewSpec(live) || live.spec.operatorVersion !== spec.operatorVersion) return undefined;
  return needsRenewal(live, cluster.now())
    ? prepareUpdateOf(cluster, live, change.package, { clusterDomain })
    : undefined;
}
