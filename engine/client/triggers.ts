// Lists the triggers of Instances, and says for each whether it can fire.
import type { Instance } from '../api/kplan-objects.ts';
import { controllerFor, controllersOf } from '../executor/controller-presence.ts';
import { withSavedState } from '../instance/saved-state.ts';
import type { Cluster } from '../kube/cluster.ts';
import { PARALLEL_REQUESTS } from '../objects/removing/remove.ts';
import { requireInstance } from '../operations/lookup.ts';
import { readPackageOrCopy } from '../records/package-copies.ts';
import { whyNotActive } from '../triggers/in-effect.ts';
import { type TriggerRecord, troubleOf } from '../triggers/pacing.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { memoize } from '../util/memo.ts';
import { listInstances } from './lists.ts';
import type { ListRequest } from './types/requests.ts';
import type { TriggerInfo } from './types/triggers.ts';

function stateOf(
  record: TriggerRecord,
  obstacle: string | undefined,
): Pick<TriggerInfo, 'state' | 'message'> {
  if (obstacle) return { state: 'NotActive', message: obstacle };
  if (record.off)
    return { state: 'NotActive', message: 'it is not enabled with these values and this state' };
  if (record.problem) return { state: 'CannotSee', message: record.problem };
  return record.backsOffUntil ? { state: 'BackingOff', message: troubleOf(record) } : { state: 'Active' };
}

export async function listTriggers(cluster: Cluster, request: ListRequest): Promise<TriggerInfo[]> {
  const instances = await listInstances(cluster, request);
  // A mistyped name must not look like an Instance that has no triggers.
  if (instances.length === 0 && request.instance !== undefined && !request.allNamespaces)
    await requireInstance(cluster, request.instance);
  const controllersIn = memoize(Infinity, (namespace) => controllersOf(cluster, namespace));
  const packagesIn = memoize(Infinity, (namespace) =>
    memoize(Infinity, (version) => readPackageOrCopy(cluster, namespace, version)),
  );
  const describe = async (instance: Instance): Promise<TriggerInfo[]> => {
    const { metadata, status } = instance;
    const { namespace } = metadata;
    // An Instance that has never had a valid spec may name a package that does not exist.
    const { triggers = [] } = status?.target
      ? (await packagesIn(namespace)(status.target.operatorVersion)).operator
      : {};
    if (triggers.length === 0) return [];
    const isServed = controllerFor(await controllersIn(namespace), metadata) !== undefined;
    const obstacle = isServed ? whyNotActive(instance) : 'no controller watches the Instance';
    return triggers.map(({ name, plan }) => {
      const record = status?.triggers?.find((each) => each.name === name) ?? { name };
      const { firings = 0, lastRun, endedAt } = record;
      return {
        namespace,
        instance: metadata.name,
        name,
        plan,
        ...stateOf(record, obstacle),
        firings,
        lastRun,
        endedAt,
      };
    });
  };
  return (await mapBounded(instances.map(withSavedState), PARALLEL_REQUESTS, describe)).flat();
}
