// Says what an Instance does not get while no controller watches it.
import type { Instance } from '../api/kplan-objects.ts';
import { schedulesOf } from '../instance/schedules/schedules.ts';
import type { Cluster } from '../kube/cluster.ts';
import { PARALLEL_REQUESTS } from '../objects/removing/remove.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { CONTROLLER_NAMESPACE, controllerFor, controllersOf, leaderLeasesIn } from './controller-presence.ts';

function named(noun: string, names: readonly string[] = []): string[] {
  const unique = [...new Set(names)];
  return unique.length > 0 ? [`${noun}${unique.length > 1 ? 's' : ''} ${unique.join(', ')}`] : [];
}

/** Returns undefined if the Instance needs no controller. */
export function inactiveWithoutController(instance: Instance): string | undefined {
  const { target, certificates = [] } = instance.status ?? {};
  const plans = schedulesOf(instance).map(({ plan }) => plan);
  const parts = [
    ...named('trigger', target?.triggers),
    ...named('schedule', plans),
    ...(target?.hasRoles ? ['role labels for pods that are made between runs'] : []),
    ...(certificates.some(({ given }) => !given) ? ['the renewal of certificates'] : []),
  ];
  return parts.length > 0 ? parts.join('; ') : undefined;
}

/** Returns a sentence for each Instance that needs a controller and has none. The others cost no request. */
export async function controllerWarnings(cluster: Cluster, instances: Instance[]): Promise<string[]> {
  const needy = instances.filter(
    (each) => !each.metadata.deletionTimestamp && inactiveWithoutController(each),
  );
  const namespaces = [...new Set(needy.map(({ metadata }) => metadata.namespace))];
  const warnings = await mapBounded(namespaces, PARALLEL_REQUESTS, async (namespace) => {
    const controllers = await controllersOf(cluster, namespace);
    const unwatched = needy.filter(
      ({ metadata }) => metadata.namespace === namespace && !controllerFor(controllers, metadata),
    );
    if (unwatched.length === 0) return [];
    const isSure = (await leaderLeasesIn(cluster, CONTROLLER_NAMESPACE, namespace)) !== null;
    return unwatched.map((instance) => {
      const subject = `Instance ${instance.metadata.name} in namespace ${namespace}`;
      const inactive = `these are not active: ${inactiveWithoutController(instance)}`;
      return isSure
        ? `No controller watches ${subject}, so ${inactive}. To install one: kplan init --image IMAGE`
        : `You may not see whether a controller watches ${subject}. Without one, ${inactive}`;
    });
  });
  return warnings.flat();
}
