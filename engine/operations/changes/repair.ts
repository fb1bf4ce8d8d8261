// This module finds the objects of an Instance that others have deleted or changed, and lets `update` put them back.
import type { Instance } from '../../api/kplan-objects.ts';
import { keyOf, type KubeObject, nameOf } from '../../api/kube-object.ts';
import { repairPlan } from '../../instance/owed-plans.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden, UnservedKindError } from '../../kube/errors.ts';
import { isDrift } from '../../objects/fields/drift.ts';
import { entriesOf, type Entry } from '../../objects/inventory.ts';
import { readByKind } from '../../objects/observing/observe.ts';
import { ownedSelector } from '../../objects/owner.ts';
import { PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { getInServedVersion } from '../../objects/removing/served-version.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import type { Change } from './change.ts';
import { findInstance } from '../lookup.ts';
import type { Outcome, RunOptions } from '../outcome.ts';
import { triggerPlan } from '../trigger.ts';

/** One object that the Instance's rollouts keep in place, as it is now. */
export interface LiveObject {
  entry: Entry;
  live?: KubeObject;
  drift?: 'deleted' | 'changed';
}

const MOST_NAMED = 5;

function ifUnreadable(error: unknown): undefined {
  if (!isForbidden(error) && !(error instanceof UnservedKindError)) throw error;
  return undefined;
}

/** Reads the Instance's objects. Those that the user may not read are left out. */
export async function liveObjectsOf(cluster: Cluster, instance: Instance): Promise<LiveObject[]> {
  const { metadata, status = {} } = instance;
  const wanted = entriesOf(status.inventory).flatMap((ref) => (ref.prunable && ref.name ? [{ ref }] : []));
  const listed = await readByKind(wanted, cluster, ownedSelector(metadata)).catch(ifUnreadable);
  const frozen = new FrozenValues(cluster, metadata);
  const read = async (each: { ref: Entry }): Promise<LiveObject> => {
    const entry = each.ref;
    // An object that is not in the list may only have lost its label.
    const live = listed?.get(each) ?? (await getInServedVersion(cluster, entry));
    if (!live) return { entry, drift: 'deleted' };
    const fingerprint = status.fingerprints?.[keyOf(entry)];
    const changed = fingerprint && (await isDrift(live, fingerprint, cluster, () => frozen.salt()));
    return { entry, live, drift: changed ? 'changed' : undefined };
  };
  const found = await mapBounded(wanted, PARALLEL_REQUESTS, (each) => read(each).catch(ifUnreadable));
  return found.filter((each) => each !== undefined);
}

export function describeDrift(drifted: LiveObject[]): string {
  const named = drifted.slice(0, MOST_NAMED).map(({ entry, drift }) => `${nameOf(entry)} was ${drift}`);
  const more = drifted.length - named.length;
  return named.join(', ') + (more > 0 ? ` (and ${more} more)` : '');
}

/** Says why `update` will not put drifted objects back, if it will not. */
export function whyRepairIsHeldBack({ spec }: Instance): string | undefined {
  if (spec.suspend) return 'the Instance is suspended (spec.suspend)';
  return spec.drift === 'ignore' ? 'spec.drift is ignore' : undefined;
}

async function driftOf(
  cluster: Cluster,
  name: string,
): Promise<{ instance?: Instance; drifted: LiveObject[] }> {
  const instance = await findInstance(cluster, name);
  const { previous, owed = [], activeRun } = instance?.status ?? {};
  // An active run may be replacing objects right now.
  if (!instance || !previous || owed.length > 0 || activeRun) return { drifted: [] };
  return { instance, drifted: (await liveObjectsOf(cluster, instance)).filter(({ drift }) => drift) };
}

/** Call it after a change that needed no plan. If objects have drifted, it runs the plan that applies them. */
export async function repairIfDrifted(
  cluster: Cluster,
  change: Change,
  outcome: Outcome,
  options: RunOptions,
): Promise<Outcome> {
  const { name } = change.instance.metadata;
  const reader = cluster.with({ signal: options.signal });
  const { instance, drifted } = await driftOf(reader, name);
  if (!instance || drifted.length === 0) return outcome;
  const obstacle = whyRepairIsHeldBack(instance);
  if (obstacle)
    return { ...outcome, message: `${describeDrift(drifted)}. Nothing was put back, because ${obstacle}.` };
  const plan = repairPlan(
    change.package,
    drifted.map(({ entry }) => entry.template),
  );
  options.onNote?.(`${describeDrift(drifted)}. Running plan ${plan} to put that back.`);
  const repaired = await triggerPlan(cluster, { instance: name, plan }, options);
  const left = repaired.state === 'complete' ? (await driftOf(reader, name)).drifted : [];
  if (left.length === 0) return repaired;
  return { ...repaired, message: `${describeDrift(left)}, and plan ${plan} did not put that back.` };
}
