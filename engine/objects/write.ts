import type { Cluster } from '../kube/cluster.ts';
import { ApiError, isConflict } from '../kube/errors.ts';
import { InputError } from '../values/errors.ts';
import { isJsonObject } from '../values/json.ts';
import { groupKind, type KubeObject, nameOf, refOf } from '../values/kube-object.ts';
import { Label } from '../values/labels.ts';
import { explainDeletion } from './assess.ts';
import { changedPaths, preserveField } from './field-paths.ts';
import { otherOwnerOf, type Owner, owns } from './owner.ts';
import { NotYetError } from './retry.ts';
import { claimTemplatesOf } from './stamp.ts';

export interface WriteOptions {
  owner: Owner;
  /** Look before writing. Otherwise creation is tried first, which saves a request. */
  probablyExists: boolean;
  preserve?: string[];
  dryRun?: boolean;
}

// An apply with this resourceVersion creates an absent object and conflicts with any that exists.
const ONLY_IF_ABSENT = '1';
const MOST_CONFLICTS = 30;
const FIXED_IN_STATEFUL_SET = ['serviceName', 'selector', 'podManagementPolicy', 'volumeClaimTemplates'];

function send(
  cluster: Cluster,
  object: KubeObject,
  version: string | undefined,
  options: WriteOptions,
): Promise<KubeObject> {
  const body = { ...object, metadata: { ...object.metadata, resourceVersion: version } };
  return cluster.apply(body, {
    fieldManager: options.owner.fieldManager,
    force: true,
    dryRun: options.dryRun,
  });
}

/** Applies a stamped object, unless someone else owns it. The resourceVersion ties the check to the write. */
export async function writeObject(
  cluster: Cluster,
  object: KubeObject,
  options: WriteOptions,
): Promise<KubeObject> {
  for (let conflicts = 0; ; conflicts += 1) {
    const live = options.probablyExists || conflicts > 0 ? await cluster.get(refOf(object)) : undefined;
    if (live) await assertWritable(live, options.owner, cluster);
    const desired = live ? fittedTo(live, object, options.preserve) : object;
    try {
      return await send(cluster, desired, live?.metadata.resourceVersion ?? ONLY_IF_ABSENT, options);
    } catch (error) {
      if (!isConflict(error) || conflicts >= MOST_CONFLICTS) throw namingFixedFields(error, desired, live);
    }
  }
}

/** Creates a stamped object, or returns the Instance's own that is already there. */
export async function createOnce(cluster: Cluster, object: KubeObject, owner: Owner): Promise<KubeObject> {
  try {
    return await send(cluster, object, ONLY_IF_ABSENT, { owner, probablyExists: false });
  } catch (error) {
    const live = isConflict(error) ? await cluster.get(refOf(object)) : undefined;
    if (!live) throw error;
    if (!owns(owner, live)) throw new InputError(`${nameOf(live)} already exists and is not this Instance's`);
    return live;
  }
}

async function assertWritable(live: KubeObject, owner: Owner, cluster: Cluster): Promise<void> {
  if (live.metadata.deletionTimestamp) {
    throw new NotYetError(
      `${nameOf(live)} must be gone before it is made again: ${await explainDeletion(live, cluster)}`,
    );
  }
  if (owns(owner, live)) return;
  const other = otherOwnerOf(live);
  if (other) throw new InputError(`${nameOf(live)} belongs to ${other}, so it is left alone`);
  if (!owner.adopts) {
    throw new InputError(
      `${nameOf(live)} already exists and has no owner; pass --adopt (spec.adopt) to take it over`,
    );
  }
}

function fittedTo(live: KubeObject, object: KubeObject, preserve: string[] = []): KubeObject {
  const desired = structuredClone(object);
  for (const path of preserve) preserveField(desired, live, path);
  // Claim templates are immutable, so those of an adopted StatefulSet can never get our labels.
  if (claimTemplatesOf(live).some(({ metadata }) => !metadata?.labels?.[Label.instance])) {
    for (const { metadata } of claimTemplatesOf(desired)) {
      for (const label of [Label.instance, Label.operator, Label.instanceNamespace])
        delete metadata?.labels?.[label];
    }
  }
  return desired;
}

/** For a StatefulSet the server lists the fields that may change, and not the one that did. */
function namingFixedFields(error: unknown, desired: KubeObject, live: KubeObject | undefined): unknown {
  const refused = error instanceof ApiError && error.serverMessage.includes('updates to statefulset spec');
  const [spec, liveSpec] = [desired.spec, live?.spec];
  if (
    !refused ||
    groupKind(desired) !== 'StatefulSet.apps' ||
    !isJsonObject(spec) ||
    !isJsonObject(liveSpec)
  ) {
    return error;
  }
  const paths = FIXED_IN_STATEFUL_SET.flatMap((field) =>
    spec[field] === undefined ? [] : changedPaths(spec[field], liveSpec[field], `spec.${field}`),
  );
  if (paths.length === 0) return error;
  return new InputError(`${nameOf(desired)}: ${paths.join(', ')} is immutable: ${error.serverMessage}`);
}
