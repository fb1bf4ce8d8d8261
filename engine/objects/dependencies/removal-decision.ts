// Decides from the live objects which unwanted ones may be deleted. Pruning, `when: false` and `diff` all use it.
import { groupKind, keyOf, type KubeObject, nameOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import { type Entry, isJob } from '../inventory.ts';
import { isKept, ownedSelector, type Owner, owns } from '../owner.ts';
import { isInstance, PARALLEL_REQUESTS } from '../removing/remove.ts';
import { getInServedVersion, readInServedVersion } from '../removing/served-version.ts';
import { Dependencies, hasCustomFinalizer, neededByKept } from './dependencies.ts';
import { podsOf, referencesOf } from './references.ts';

/** The decision about one object that is no longer wanted. */
export type RemovalDecision = { ref: ObjectRef } & (
  | { is: 'absent' }
  | { is: 'unreadable'; error: unknown }
  /** `controlled`: another controller owns it. `foreign`: it is not the Instance's for some other reason. */
  | { is: 'controlled' | 'foreign' | 'kept'; live: KubeObject }
  /** `deleteAfter` lists the objects whose finalizers may need this one. If they are deleted too, they go first. */
  | { is: 'deleted'; live: KubeObject; deleteAfter?: KubeObject[] }
  | { is: 'needed'; live: KubeObject; by: KubeObject }
);

/** The Instance and the objects against which the decisions are made. */
export interface RemovalContext {
  cluster: Cluster;
  owner: Pick<Owner, 'name' | 'namespace'>;
  /** The whole inventory. */
  entries: Entry[];
  /** Whether a workload stays unchanged, because the rollout does not apply it. */
  isOutdated?(entry: Entry): boolean;
  /** False for an entry whose object may have been refused. */
  wasMade?: (entry: Entry) => boolean;
  /** For previews: objects as they are about to be applied, by `keyOf`. */
  upcoming?: ReadonlyMap<string, KubeObject>;
}

// These kinds refer to no other object, and there can be thousands of them.
const NEED_NOTHING = new Set(['ConfigMap', 'Secret']);
const NEEDED_TO_START = new Set(['ConfigMap', 'Secret', 'ServiceAccount']);

async function decideRemoval(ref: ObjectRef, { cluster, owner }: RemovalContext): Promise<RemovalDecision> {
  let live: KubeObject | undefined;
  try {
    live = await getInServedVersion(cluster, ref);
  } catch (error) {
    return { ref, is: 'unreadable', error };
  }
  if (!live) return { ref, is: 'absent' };
  if (!owns(owner, live)) return { ref, live, is: isControlled(live) ? 'controlled' : 'foreign' };
  if (isKept(live)) return { ref, live, is: 'kept' };
  return { ref, live, is: isControlled(live) ? 'controlled' : 'deleted' };
}

function isControlled({ metadata }: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ controller }) => controller) ?? false;
}

/** Reads the Instance's other objects. A kind that cannot be read just now is skipped. */
async function otherObjects(
  decisions: RemovalDecision[],
  { cluster, owner, entries, upcoming, wasMade }: RemovalContext,
): Promise<KubeObject[]> {
  const asked = new Set(decisions.map(({ ref }) => keyOf(ref)));
  const unreadable = new Set(
    decisions.filter(({ is }) => is === 'unreadable').map(({ ref }) => groupKind(ref)),
  );
  const others = entries.filter(
    (entry) =>
      !asked.has(keyOf(entry)) &&
      !isJob(entry) &&
      !NEED_NOTHING.has(groupKind(entry)) &&
      !unreadable.has(groupKind(entry)),
  );
  // The inventory does not list the claims that a StatefulSet creates, but they need their StorageClass and volumes.
  const claims = decisions.some(({ is, ref }) => is === 'deleted' && ref.namespace === undefined)
    ? entries
        .filter(({ kind }) => kind === 'StatefulSet')
        .map(({ namespace }) => ({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name: '' }))
    : [];
  const kinds = new Map([...others, ...claims].map((each) => [keyOf({ ...each, name: '' }), each]));
  const lists = await mapBounded([...kinds.values()], PARALLEL_REQUESTS, ({ apiVersion, kind, namespace }) =>
    readInServedVersion(
      cluster,
      { apiVersion, kind, namespace, labelSelector: ownedSelector(owner) },
      (query) => cluster.list(query),
    ).catch((error: unknown) => {
      // The inventory also lists objects that the account was not allowed to create. They must not block other
      // removals.
      const mayExist = others.some((each) => each.kind === kind && (wasMade?.(each) ?? true));
      if (mayExist || kind === 'PersistentVolumeClaim' || !isForbidden(error)) throw error;
      return [];
    }),
  );
  const recorded = new Set(others.map(keyOf));
  return lists
    .flatMap((list) => list ?? [])
    .filter((live) => owns(owner, live) && !asked.has(keyOf(refOf(live))))
    .flatMap((live) => {
      const key = keyOf(refOf(live));
      if (recorded.has(key)) return { ...(upcoming?.get(key) ?? live), metadata: live.metadata };
      // If such a claim has an owner, the author wants it to be deleted with that owner.
      return live.kind === 'PersistentVolumeClaim'
        ? { ...live, metadata: { ...live.metadata, ownerReferences: [] } }
        : [];
    });
}

/** Finds the objects that the workloads' next pods need in order to start. Maps the `keyOf` of each to its workload. */
function neededToStart(workloads: KubeObject[]): Map<string, KubeObject> {
  const needs = workloads.flatMap((workload) => {
    const required = JSON.stringify(workload, (_key, value: { optional?: boolean } | null) =>
      value?.optional === true ? null : value,
    );
    return referencesOf(JSON.parse(required) as KubeObject)
      .filter(({ kind }) => NEEDED_TO_START.has(kind))
      .map((reference) => [keyOf({ apiVersion: 'v1', ...reference }), workload] as const);
  });
  return new Map(needs);
}

/**
 * Finds the objects whose finalizers wait for an operator among `all`, and everything that this operator
 * needs. Any child Instance may run such an operator.
 */
function finalizing(all: KubeObject[]): { holders: KubeObject[]; helpers: Set<KubeObject> } {
  const dependencies = new Dependencies(all);
  const children = all.filter(isInstance);
  const operatorsOf = (object: KubeObject): KubeObject[] => [
    ...dependencies.finalizersOf(object),
    ...children,
  ];
  const holders = all.filter((each) => hasCustomFinalizer(each) && operatorsOf(each).length > 0);
  const operators = [...new Set(holders.flatMap(operatorsOf))];
  const helpers = [...operators, ...dependencies.neededBy(operators).keys()];
  return { holders, helpers: new Set(helpers.filter((each) => !hasCustomFinalizer(each))) };
}

/** Returns the decisions in the order of `refs`. It changes nothing. */
export async function decideRemovals(refs: ObjectRef[], context: RemovalContext): Promise<RemovalDecision[]> {
  const decisions = await mapBounded(refs, PARALLEL_REQUESTS, (ref) => decideRemoval(ref, context));
  if (!decisions.some(({ is }) => is === 'deleted')) return decisions;
  const staying = await otherObjects(decisions, context);
  const all = [
    ...staying,
    ...decisions.flatMap((decision) =>
      decision.is === 'kept' || decision.is === 'deleted' ? decision.live : [],
    ),
  ];
  const byKept = neededByKept(all.filter(isKept), all);
  const outdated = new Set(context.entries.filter((entry) => context.isOutdated?.(entry)).map(keyOf));
  const byPods = neededToStart(staying.filter((each) => podsOf(each) && outdated.has(keyOf(refOf(each)))));
  const { holders, helpers } = finalizing(all);
  return decisions.map((decision) => {
    if (decision.is !== 'deleted') return decision;
    const by = byKept.get(decision.live) ?? byPods.get(keyOf(decision.ref));
    if (by) return { ...decision, is: 'needed', by };
    return helpers.has(decision.live) ? { ...decision, deleteAfter: holders } : decision;
  });
}

/** Names a removed object for the output, with its namespace unless that is the Instance's. */
export function fullNameOf(ref: ObjectRef, home: string): string {
  return `${nameOf(ref)}${ref.namespace && ref.namespace !== home ? ` in namespace ${ref.namespace}` : ''}`;
}

/** Says why an object of the Instance stays. Returns undefined for any other decision. */
export function whyItStays(decision: RemovalDecision, home: string): string | undefined {
  const name = fullNameOf(decision.ref, home);
  if (decision.is === 'kept') return `${name} is no longer wanted, but is kept`;
  return decision.is === 'needed'
    ? `${name} is no longer wanted, but stays because ${nameOf(decision.by)} needs it`
    : undefined;
}
