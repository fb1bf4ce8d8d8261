// Follows one Instance with its runs, its children and its lock.
import { instanceRef } from '../../api/instance-name.ts';
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import { API_VERSION } from '../../api/labels.ts';
import { parentOf } from '../../api/parent.ts';
import { belongsTo, newestFirst } from '../../instance/run-queue.ts';
import { withSavedState } from '../../instance/saved-state.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { LEASE, leaseExpiry } from '../../kube/lease/expiry.ts';
import type { View } from '../../kube/view.ts';
import { ifReadable } from '../../objects/observing/gather-evidence.ts';
import { ownedSelector } from '../../objects/owner.ts';
import { withRunsQuery } from '../../records/runs.ts';
import { SecretFilter } from '../secret-filter.ts';
import type { InstanceSnapshot, Snapshot } from '../types/live.ts';
import type { InstanceRequest } from '../types/requests.ts';
import { snapshots } from './snapshots.ts';

/** The Lease may be newer than its watch, so the server is asked before the executor is called dead. */
async function hasExecutor({ status }: Instance, view: View, cluster: Cluster): Promise<boolean> {
  if (!status?.claim) return false;
  const ref = { ...LEASE, namespace: status.claim.namespace, name: status.claim.lease };
  const lease = (await view.get(ref)) ?? (await cluster.get(ref));
  const left = lease ? leaseExpiry(lease) - view.now() : 0;
  if (left > 0) view.expireIn?.(Math.min(left + 1, 60_000));
  return left > 0;
}

export function watchInstance(
  cluster: Cluster,
  request: InstanceRequest,
): AsyncGenerator<Snapshot<InstanceSnapshot | undefined>> {
  const id = { namespace: cluster.namespace, name: request.instance };
  const childQuery = {
    apiVersion: API_VERSION,
    kind: 'Instance',
    namespace: id.namespace,
    labelSelector: ownedSelector(id),
  };
  // The filter may send requests, so each version of an object passes it only once.
  const filtered = new WeakMap<object, Promise<unknown>>();
  const once = <T extends object>(object: T, show: (copy: T) => Promise<T>): Promise<T> => {
    if (!filtered.has(object)) filtered.set(object, show(structuredClone(object)));
    return filtered.get(object) as Promise<T>;
  };
  return snapshots(cluster, async (view) => {
    const instance = await view.get<Instance>(instanceRef(id));
    if (!instance) return undefined;
    const [runs, owned, isExecuted] = await Promise.all([
      withRunsQuery(id, (query) => view.list<PlanRun>(query)),
      ifReadable(view.list<Instance>(childQuery)),
      ifReadable(hasExecutor(instance, view, cluster)),
    ]);
    const filter = new SecretFilter(cluster);
    const show = (each: Instance): Promise<Instance> =>
      once(each, (copy) => filter.instance(withSavedState(copy)));
    const own = newestFirst(runs.filter((run) => belongsTo(instance, run)));
    return {
      instance: await show(instance),
      runs: await Promise.all(own.map((run) => once(run, (copy) => filter.run(copy)))),
      children: await Promise.all((owned ?? []).filter((each) => parentOf(each) === id.name).map(show)),
      hasExecutor: isExecuted,
    };
  });
}
