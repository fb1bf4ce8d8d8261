// Decides whether a test needs a controller, and checks that there is one.
import { CONTROLLER_NAMESPACE, leaderLease, leaderLeasesIn } from '../../../executor/controller-presence.ts';
import type { Cluster } from '../../../kube/cluster.ts';
import { isLive, leaseExpiry } from '../../../kube/lease/expiry.ts';
import type { Package } from '../../../package/package.ts';
import { pause } from '../../../util/abort.ts';
import { isFault } from '../check-steps.ts';
import type { PackageTest } from '../test-files.ts';

export const NO_CONTROLLER =
  'this test needs a controller that serves all namespaces, and none is running: install one with kplan init --image, or run kplan controller beside the test';

/** A controller whose Lease expired this recently may only be restarting, or changing its leader. */
const RECENT = 30_000;

/** Only a controller answers a fault, by a trigger or by giving a new pod its role. */
export function needsController({ controller, steps }: PackageTest, { operator }: Package): boolean {
  const reacts = [operator.triggers, operator.roles].some((list = []) => list.length > 0);
  return controller ?? steps.some((step) => step.await?.trigger !== undefined || (reacts && isFault(step)));
}

/** The namespace is new and its Instances have no shard, so only the controller of all namespaces can serve it. */
export async function hasController(cluster: Cluster): Promise<boolean> {
  for (;;) {
    const all = (await leaderLeasesIn(cluster, CONTROLLER_NAMESPACE, cluster.namespace)) ?? [];
    const leases = all.filter(({ metadata }) => metadata.name === leaderLease(undefined, undefined).name);
    if (leases.some((lease) => isLive(cluster, lease))) return true;
    if (!leases.some((lease) => leaseExpiry(lease) + RECENT > cluster.now())) return false;
    await pause(500, cluster.signals);
  }
}
