// This module raises the requests of a StatefulSet's claims, and waits until their volumes have grown.
import { nameOf, refOf } from '../../api/kube-object.ts';
import { Annotation } from '../../api/labels.ts';
import { parseQuantity } from '../../api/quantity.ts';
import type { StatefulSet, VolumeClaim } from '../../health/built-in-kinds.ts';
import { badConditions, conditionOf } from '../../health/status/conditions.ts';
import { eventsAbout, latestMessage } from '../../health/pods/events.ts';
import { byName } from '../../health/evidence.ts';
import { ONLINE_RESIZE_MS } from '../../health/kinds/claim-growth.ts';
import { because } from '../../health/verdict.ts';
import { ApiError, isConflict } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import { withCauses } from '../../objects/observing/gather-evidence.ts';
import { childOf, holds, managersOf } from '../../objects/fields/managed-fields.ts';
import { labelClaims } from '../../objects/applying/from-helm.ts';
import { type Owner, owns } from '../../objects/owner.ts';
import { pause } from '../../util/abort.ts';
import { DEFAULT_INTERVAL_MS } from '../commands/pod-command.ts';
import { assertOwned } from '../common/own-stateful-set.ts';
import { TaskFailure, type TaskContext } from '../task.ts';

/** This says which claims to grow, and to what size. */
export interface Growth {
  /** The name of the claim template. */
  claim: string;
  size: string;
}

interface Member {
  claim: VolumeClaim;
  /** The pod that it is for; undefined if that ordinal is scaled away. */
  pod?: string;
}

const REQUEST = ['f:spec', 'f:resources', 'f:requests', 'f:storage'];

export function bytesOf(size: string | undefined): number {
  return parseQuantity(size ?? '0') ?? 0;
}

/** Sets the requests of the set's claims, all or none, and waits until their volumes have grown. */
export async function growClaims(set: StatefulSet, growth: Growth, context: TaskContext): Promise<void> {
  // A StatefulSet that came from Helm makes claims without kplan's labels.
  if (set.metadata.annotations?.[Annotation.fromHelm]) await labelClaims(context.cluster, set, context.owner);
  for (;;) {
    const members = await claimsOf(set, growth, context.cluster);
    const ungrown = members.filter(({ claim }) => isShort(claim, growth));
    for (const { claim } of members) warnOfLargerRequest(claim, growth, context);
    if (ungrown.length === 0) return;
    for (const { claim, pod } of ungrown) if (pod) assertOwned(claim, context);
    try {
      await request(
        ungrown.map(({ claim }) => claim).filter((claim) => canRequest(claim, growth, context)),
        growth,
        context,
      );
    } catch (error) {
      if (isConflict(error)) continue;
      throw error;
    }
    const outcome = await context.cluster.until((view) => checkGrowth(set, growth, view, context), {
      confirm: true,
    });
    if (outcome instanceof TaskFailure) throw outcome;
    if (outcome === 'grown') return;
    if (outcome === 'pause') await pause(DEFAULT_INTERVAL_MS, [context.signal]);
  }
}

// Claims are found by name and not by label, because a StatefulSet also uses a claim that was made by hand.
async function claimsOf(set: StatefulSet, growth: Growth, view: View): Promise<Member[]> {
  const { namespace, name } = set.metadata;
  const prefix = `${growth.claim}-${name}-`;
  const claims = await view.list<VolumeClaim>({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace });
  return claims.toSorted(byName).flatMap((claim) => {
    const ordinal = claim.metadata.name.slice(prefix.length);
    if (!claim.metadata.name.startsWith(prefix) || !/^\d+$/.test(ordinal) || claim.metadata.deletionTimestamp)
      return [];
    const position = Number(ordinal) - (set.spec.ordinals?.start ?? 0);
    return {
      claim,
      pod: position >= 0 && position < (set.spec.replicas ?? 1) ? `${name}-${ordinal}` : undefined,
    };
  });
}

function asksForLess(claim: VolumeClaim, { size }: Growth): boolean {
  return bytesOf(claim.spec?.resources?.requests?.storage) < bytesOf(size);
}

/** Whether the claim is smaller than the size. An unbound claim that requests enough does not count. */
function isShort(claim: VolumeClaim, growth: Growth): boolean {
  const capacity = claim.status?.capacity?.storage;
  return asksForLess(claim, growth) || (capacity !== undefined && bytesOf(capacity) < bytesOf(growth.size));
}

function canRequest(claim: VolumeClaim, growth: Growth, { owner }: TaskContext): boolean {
  const differs = asksForLess(claim, growth) || hasUnmetLargerRequest(claim, growth, owner);
  return differs && claim.status?.phase === 'Bound' && owns(owner, claim);
}

function isInfeasible(claim: VolumeClaim): boolean {
  return claim.status?.allocatedResourceStatuses?.storage?.endsWith('Infeasible') === true;
}

/**
 * Whether the claim requests more than the size and has not received it. Someone else's request counts only after it
 * has failed.
 */
function hasUnmetLargerRequest(claim: VolumeClaim, { size }: Growth, { fieldManager }: Owner): boolean {
  const asked = bytesOf(claim.spec?.resources?.requests?.storage);
  const capacity = claim.status?.capacity?.storage;
  if (capacity === undefined || asked <= Math.max(bytesOf(size), bytesOf(capacity))) return false;
  const isOurs = managersOf(claim).some((each) => each.manager === fieldManager && holds(each, REQUEST));
  return isOurs || isInfeasible(claim);
}

function warnOfLargerRequest(claim: VolumeClaim, growth: Growth, context: TaskContext): void {
  if (isShort(claim, growth) || !hasUnmetLargerRequest(claim, growth, context.owner)) return;
  context.warn(
    `${nameOf(claim)} still asks for ${claim.spec?.resources?.requests?.storage}: Kubernetes lowers a request only to a size above the ${claim.status?.capacity?.storage} that it has`,
  );
}

/** After a request was lowered, the status describes the old request until the resizer has seen the new one. */
function cannotGrow(claim: VolumeClaim, { size }: Growth): boolean {
  const tried = childOf(childOf(claim.status, 'allocatedResources'), 'storage');
  return isInfeasible(claim) && bytesOf(typeof tried === 'string' ? tried : undefined) <= bytesOf(size);
}

/** Whether no claim of the set is larger than the size. For an unbound claim, its request counts. */
export async function canLowerTo(
  set: StatefulSet,
  growth: Growth,
  { cluster }: TaskContext,
): Promise<boolean> {
  return (await claimsOf(set, growth, cluster)).every(
    ({ claim }) =>
      bytesOf(claim.status?.capacity?.storage ?? claim.spec?.resources?.requests?.storage) <=
      bytesOf(growth.size),
  );
}

async function request(claims: VolumeClaim[], { size }: Growth, context: TaskContext): Promise<void> {
  const { cluster, owner } = context;
  const change = ({
    apiVersion,
    kind,
    metadata: { name, namespace, resourceVersion },
  }: VolumeClaim): VolumeClaim => ({
    apiVersion,
    kind,
    metadata: { name, namespace, resourceVersion },
    spec: { resources: { requests: { storage: size } } },
  });
  // A dry run shows whether the StorageClass allows this. An account of one namespace may not read the class itself.
  for (const claim of claims) {
    await cluster
      .apply(change(claim), { fieldManager: 'kplan-dry-run', force: true, dryRun: true })
      .catch((error: unknown) => {
        throw explainRefusal(claim, size, error);
      });
  }
  for (const claim of claims) {
    const changed = await cluster.patch(refOf(claim), change(claim), { fieldManager: owner.fieldManager });
    context.run.applied.rewritten(changed, claim);
  }
}

function explainRefusal(claim: VolumeClaim, size: string, error: unknown): unknown {
  if (!(error instanceof ApiError)) return error;
  if (error.serverMessage.includes('can not be less than previous value')) {
    const asked = claim.spec?.resources?.requests?.storage;
    const message = `${nameOf(claim)} asks for ${asked}, and taking that back to ${size} needs Kubernetes 1.32 or newer`;
    return new TaskFailure(message, { permanent: true });
  }
  if (!error.serverMessage.includes('must support resize')) return error;
  const className = claim.spec?.storageClassName;
  const cause = className
    ? `its storage class ${className} does not allow expansion (allowVolumeExpansion)`
    : 'it has no storage class';
  return new TaskFailure(`${nameOf(claim)} cannot grow to ${size}: ${cause}`, { permanent: true });
}

type Outcome = 'grown' | 'ask' | 'pause' | TaskFailure;

// The task does not wait for a claim whose pod was scaled away, because its resize ends only when it is next mounted.
async function checkGrowth(
  set: StatefulSet,
  growth: Growth,
  view: View,
  context: TaskContext,
): Promise<Outcome | undefined> {
  const short = (await claimsOf(set, growth, view)).filter(({ claim }) => isShort(claim, growth));
  if (short.some(({ claim }) => canRequest(claim, growth, context))) return 'ask';
  const awaited = short.filter(({ pod }) => pod);
  const impossible = awaited.find(({ claim }) => cannotGrow(claim, growth));
  if (impossible) {
    return new TaskFailure(
      `${because(`${nameOf(impossible.claim)} cannot grow to ${growth.size}`, badConditions(impossible.claim))}. Give a smaller size`,
    );
  }
  const next = awaited.find(({ claim }) => !needsRestart(claim, context));
  if (!next) {
    for (const { claim, pod } of awaited) {
      context.warn(`${nameOf(claim)}: its file system grows to ${growth.size} only when Pod ${pod} restarts`);
    }
    return 'grown';
  }
  context.report(
    because(`${nameOf(next.claim)}: growing to ${growth.size}`, await obstacleOf(next.claim, view)),
  );
  return conditionOf(next.claim, 'FileSystemResizePending') ? 'pause' : undefined;
}

/** Some drivers grow the volume at once, but its file system only at the next mount. */
function needsRestart(claim: VolumeClaim, { cluster }: TaskContext): boolean {
  const since = conditionOf(claim, 'FileSystemResizePending')?.lastTransitionTime;
  return (
    since !== undefined &&
    !conditionOf(claim, 'NodeResizeError') &&
    cluster.now() - Date.parse(since) >= ONLINE_RESIZE_MS
  );
}

async function obstacleOf(claim: VolumeClaim, view: View): Promise<string | undefined> {
  if (claim.status?.phase !== 'Bound') return 'it must be bound first';
  if (conditionOf(claim, 'FileSystemResizePending'))
    return badConditions(claim) ?? 'its node has yet to grow the file system';
  const events = eventsAbout(claim, await withCauses(claim, [], view));
  return (
    badConditions(claim) ?? latestMessage(events.filter(({ reason }) => reason === 'VolumeResizeFailed'))
  );
}
