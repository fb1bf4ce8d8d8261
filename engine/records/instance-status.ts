// Changes the status of an Instance outside a reconcile, which would hold the lock.
import type { Instance } from '../api/kplan-objects.ts';
import type { InstanceEvent } from '../instance/events.ts';
import { afterEvents } from '../instance/transition.ts';
import type { Cluster } from '../kube/cluster.ts';
import { sameJson } from '../util/json.ts';

/**
 * Applies the events and stores the status. Returns the stored Instance, or undefined if nothing changed.
 * Throws a conflict if `instance` is out of date.
 */
export async function storeEvents(
  cluster: Cluster,
  instance: Instance,
  events: InstanceEvent[],
): Promise<Instance | undefined> {
  const changed = afterEvents(instance, events, cluster.now());
  if (sameJson(changed.status, instance.status ?? {})) return undefined;
  const stored = await cluster.replaceStatus<Instance>(changed);
  // With an older CRD the server drops the fields that it does not know, and that may leave no change.
  return stored.metadata.resourceVersion === instance.metadata.resourceVersion ? undefined : stored;
}
