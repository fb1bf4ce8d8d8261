// Applies one object, for both runs and `diff`. The workarounds for server-side apply's pitfalls are in applying/.
import { type KubeObject, nameOf, refOf } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict } from '../kube/errors.ts';
import { NotYetError } from '../kube/retry.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject } from '../util/json.ts';
import { managersInNewVersion } from './applying/api-version.ts';
import { applyGivenFields, isControlledByOther, isPartOfPod } from './applying/controlled.ts';
import { dropPlaceholders, leaveFilledIn, withRequiredPlaceholders } from './applying/filled-in.ts';
import { fitToFixedFields, namingFixedFields } from './applying/fixed-fields.ts';
import { asOurs, belongsToRelease, leaveUnmarked } from './applying/from-helm.ts';
import { freeNodePorts, withoutNodePorts } from './applying/held-ports.ts';
import { isReleasedByChild } from './applying/moves.ts';
import { patchLikeApply } from './applying/predict-apply.ts';
import { droppingRefusedNulls } from './applying/refused-nulls.ts';
import { keepsLiveSize } from './applying/size.ts';
import { describeLeftovers, takeOver } from './applying/take-over.ts';
import type { WriteOptions } from './applying/write-options.ts';
import { explainDeletion } from './observing/assess.ts';
import { preserveField } from './fields/field-paths.ts';
import type { Manager } from './fields/managed-fields.ts';
import { otherOwnerOf, type Owner, owns } from './owner.ts';

/** An object before and after a write. */
export interface Change {
  before?: KubeObject;
  after: KubeObject;
}

// An apply with this resourceVersion creates an absent object and conflicts with any that exists.
const ONLY_IF_ABSENT = '1';
const MOST_CONFLICTS = 30;

/** The UID keeps a late apply from making a deleted object again. */
function send(
  cluster: Cluster,
  object: KubeObject,
  live: KubeObject | undefined,
  options: WriteOptions,
): Promise<KubeObject> {
  const { uid, resourceVersion = ONLY_IF_ABSENT } = live?.metadata ?? {};
  const body = { ...object, metadata: { ...object.metadata, uid, resourceVersion } };
  const how = { fieldManager: options.owner.fieldManager, force: true, dryRun: options.dryRun };
  return droppingRefusedNulls(body, (each) => cluster.apply(each, how));
}

/** Applies a stamped object, unless someone else owns it. The resourceVersion ties the check to the write. */
export async function writeObject(
  cluster: Cluster,
  object: KubeObject,
  options: WriteOptions,
): Promise<KubeObject> {
  return (await writeChange(cluster, object, options)).after;
}

/** Works like `writeObject`, but also returns the object as it was before. */
export async function writeChange(
  cluster: Cluster,
  object: KubeObject,
  options: WriteOptions,
): Promise<Change> {
  const given = structuredClone(object);
  dropPlaceholders(given);
  let mayCreate = !isPartOfPod(given);
  for (let attempt = 0; ; attempt += 1) {
    const looks = options.probablyExists || attempt > 0 || !mayCreate;
    const live = looks ? await cluster.get(refOf(given)) : undefined;
    if (live && isControlledByOther(live)) mayCreate = false;
    if (!live && !mayCreate)
      throw new NotYetError(`${nameOf(given)} does not exist yet, and its own controller must create it`);
    try {
      return { before: live, after: await writeOver(cluster, given, live, options) };
    } catch (error) {
      if (!isConflict(error) || attempt >= MOST_CONFLICTS) throw error;
    }
  }
}

async function writeOver(
  cluster: Cluster,
  given: KubeObject,
  live: KubeObject | undefined,
  options: WriteOptions,
): Promise<KubeObject> {
  try {
    return await (live ? update(cluster, given, live, options) : send(cluster, given, live, options));
  } catch (error) {
    const ports = await freeNodePorts(cluster, given, error, options);
    if (ports.length === 0) throw error;
    const again = (object: KubeObject): Promise<KubeObject> => writeOver(cluster, object, live, options);
    return options.dryRun ? withoutNodePorts(given, ports, again) : again(given);
  }
}

function isAboutToBeTaken(live: KubeObject, { owner, dryRun, helmRelease }: WriteOptions): boolean {
  if (!dryRun || !owner.adopts || helmRelease === undefined) return false;
  return belongsToRelease(live, { releaseName: helmRelease, namespace: owner.namespace });
}

async function update(
  cluster: Cluster,
  given: KubeObject,
  live: KubeObject,
  options: WriteOptions,
): Promise<KubeObject> {
  const { owner, preserve, dryRun, warn } = options;
  const isHelms = isAboutToBeTaken(live, options);
  const taken = isHelms ? asOurs(live, owner) : live;
  await assertWritable(taken, options, cluster);
  const desired = structuredClone(given);
  leaveFilledIn(desired, live);
  for (const path of withRequiredPlaceholders(given, preserve) ?? []) preserveField(desired, live, path);
  if (isControlledByOther(live)) return applyGivenFields(cluster, desired, live, options);
  fitToFixedFields(desired, live, owner);
  leaveUnmarked(desired, live, isHelms);
  const keepsSize = await keepsLiveSize(cluster, desired, live, options);
  if (keepsSize && isJsonObject(desired.spec)) delete desired.spec.replicas;
  const taking = takeOver(desired, taken, owner, keepsSize);
  const after = await sendWithManagers(
    cluster,
    desired,
    { live, managers: taking?.managedFields },
    options,
  ).catch((error: unknown) => {
    throw namingFixedFields(error, desired, live);
  });
  const removed = taking && describeLeftovers(taking, live, after);
  if (removed) warn?.(removed);
  // The server works out the managers of an object that has none only at its first apply.
  const isHalfAdopted = !live.metadata.managedFields && after.metadata.managedFields && !owns(owner, live);
  return isHalfAdopted && !dryRun ? update(cluster, given, after, options) : after;
}

/** Sets the live object's `managers` first, which changes nothing else in it, and then applies the object. */
async function sendWithManagers(
  cluster: Cluster,
  desired: KubeObject,
  { live, managers }: { live: KubeObject; managers?: Manager[] },
  options: WriteOptions,
): Promise<KubeObject> {
  const { fieldManager } = options.owner;
  if (managers && options.dryRun)
    return cluster.patch(refOf(live), patchLikeApply(desired, live, managers, fieldManager), {
      fieldManager,
      dryRun: true,
    });
  const { uid, resourceVersion } = live.metadata;
  const change = { metadata: { uid, resourceVersion, managedFields: managers } };
  const current = managers ? await cluster.patch(refOf(live), change, { fieldManager }) : live;
  try {
    return await send(cluster, desired, current, options);
  } catch (error) {
    const moved = managersInNewVersion(current, error);
    if (!moved) throw error;
    return sendWithManagers(cluster, desired, { live: current, managers: moved }, options);
  }
}

/** Creates a stamped object, or returns the Instance's own that is already there. */
export async function createOnce(cluster: Cluster, object: KubeObject, owner: Owner): Promise<KubeObject> {
  try {
    return await send(cluster, object, undefined, { owner, probablyExists: false });
  } catch (error) {
    const live = isConflict(error) ? await cluster.get(refOf(object)) : undefined;
    if (!live) throw error;
    if (!owns(owner, live)) throw new InputError(`${nameOf(live)} already exists and is not this Instance's`);
    return live;
  }
}

async function assertWritable(
  live: KubeObject,
  { owner, surroundings }: WriteOptions,
  cluster: Cluster,
): Promise<void> {
  if (live.metadata.deletionTimestamp) {
    throw new NotYetError(
      `${nameOf(live)} must be gone before it is made again: ${await explainDeletion(live, cluster)}`,
    );
  }
  if (owns(owner, live)) return;
  if (isControlledByOther(live) && !live.metadata.labels?.[Label.instance]) return;
  if (surroundings && (await isReleasedByChild(cluster, live, owner, surroundings))) return;
  const other = otherOwnerOf(live);
  if (other) throw new InputError(`${nameOf(live)} belongs to ${other}, so it is left alone`);
  if (!owner.adopts) {
    throw new InputError(
      `${nameOf(live)} already exists and has no owner; pass --adopt (spec.adopt) to take it over`,
    );
  }
}
