// Tells whether another executor's Lease is still live, and waits until it has expired.
import { isOlder, refOf, type KubeObject, type ObjectRef } from '../../api/kube-object.ts';
import type { Cluster } from '../cluster.ts';
import { isConflict, isForbidden } from '../errors.ts';

/** A Kubernetes Lease, with the fields that kplan uses. */
export interface Lease extends KubeObject {
  spec?: { holderIdentity?: string; leaseDurationSeconds?: number; acquireTime?: string; renewTime?: string };
}

export const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' } as const;

/** Returns when others may take over, in milliseconds on the server's clock. */
export function leaseExpiry(lease: KubeObject): number {
  const { renewTime = '', leaseDurationSeconds = 0 } = (lease as Lease).spec ?? {};
  return (Date.parse(renewTime) || 0) + leaseDurationSeconds * 1000;
}

export function isLive(cluster: Cluster, lease: KubeObject | undefined): boolean {
  return lease !== undefined && leaseExpiry(lease) > cluster.now();
}

/** Resolves once the Lease is gone or has expired. An expired one is deleted, so that it can never be renewed. */
export async function whenLapsed(
  cluster: Cluster,
  which: { namespace: string; name: string },
): Promise<void> {
  const ref: ObjectRef = { ...LEASE, namespace: which.namespace, name: which.name };
  for (;;) {
    const lease = await cluster.get(ref);
    if (!lease) return;
    if (isLive(cluster, lease)) await whenStale(cluster, ref, lease);
    else if (await removeExpired(cluster, lease)) return;
  }
}

async function removeExpired(cluster: Cluster, lease: KubeObject): Promise<boolean> {
  try {
    await cluster.delete(refOf(lease), { resourceVersion: lease.metadata.resourceVersion });
    return true;
  } catch (error) {
    if (isConflict(error)) return false;
    // A tenant may read the controller's Lease but not delete it. Its holder has stopped by now anyway.
    if (isForbidden(error)) return true;
    throw error;
  }
}

/** Watches the renewals, and resolves when they stop or the Lease is deleted. */
async function whenStale(cluster: Cluster, ref: ObjectRef, seen: KubeObject): Promise<void> {
  const expired = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const expireWith = (lease: KubeObject): void => {
    clearTimeout(timer);
    timer = setTimeout(() => expired.abort(), Math.min(leaseExpiry(lease) - cluster.now() + 1, 60_000));
  };
  expireWith(seen);
  try {
    await cluster.with({ signal: expired.signal }).until(async (view) => {
      const lease = await view.get(ref);
      // The cache may lag, so ask the server before concluding that the Lease is gone.
      if (!lease) return (await cluster.get(ref)) ? undefined : true;
      if (isOlder(seen, lease) && !expired.signal.aborted) expireWith(lease);
      return undefined;
    });
  } catch (error) {
    if (!expired.signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }
}
