// Asks the server what would become of objects. It writes nothing.
import { randomUUID } from 'node:crypto';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError, isNotFound, UnservedKindError } from '../kube/errors.ts';
import { addConfigHash, type HashInputs } from '../objects/config-hash.ts';
import { isKept, type Owner, owns } from '../objects/owner.ts';
import { ifServed, PARALLEL_REQUESTS } from '../objects/remove.ts';
import { NotYetError } from '../objects/retry.ts';
import { placed, stamp } from '../objects/stamp.ts';
import { inWriteOrder } from '../objects/write-order.ts';
import { writeObject } from '../objects/write.ts';
import { InputError, messageOf } from '../values/errors.ts';
import { isJsonObject, sameJson } from '../values/json.ts';
import { keyOf, type KubeObject, type ObjectRef, refOf } from '../values/kube-object.ts';
import { mapBounded } from '../values/map-bounded.ts';
import type { FrozenValues } from './frozen-values.ts';
import { hasUnknown, type Intent } from './preview-intents.ts';
import { essenceOf } from './preview-masks.ts';

export interface ObjectChange<Content = KubeObject> extends ObjectRef {
  action: 'create' | 'change' | 'delete' | 'prune';
  before?: Content;
  after?: Content;
  /** Why the run would not get this through. */
  refused?: string;
  /** Why the server could not say. Then `after` is the object as it would be sent. */
  unchecked?: string;
}

export interface Previewer {
  cluster: Cluster;
  owner: Owner;
  frozen: FrozenValues;
}

/** The last intent for each object, with its namespace. */
export async function finalIntents(intents: Intent[], { cluster, owner }: Previewer): Promise<Intent[]> {
  const last = new Map<string, Intent>();
  for (const intent of intents) {
    const object = (await ifServed(placed(intent.object, cluster, owner.namespace))) ?? intent.object;
    const earlier = last.get(keyOf(refOf(object)));
    const remade = intent.remade || (earlier && (earlier.remade || earlier.verb !== 'apply'));
    last.set(keyOf(refOf(object)), { ...intent, object, remade });
  }
  return [...last.values()];
}

/** A value that only a run can know is taken to stay as it is. */
function assumingLive(desired: unknown, live: unknown, isUnknown: (text: string) => boolean): unknown {
  if (typeof desired === 'string') return isUnknown(desired) ? (live ?? desired) : desired;
  if (Array.isArray(desired)) {
    return desired.map((each, index) =>
      assumingLive(each, Array.isArray(live) ? live[index] : undefined, isUnknown),
    );
  }
  if (!isJsonObject(desired)) return desired;
  const inner = (key: string): unknown => (isJsonObject(live) ? live[key] : undefined);
  return Object.fromEntries(
    Object.entries(desired).map(([key, each]) => [key, assumingLive(each, inner(key), isUnknown)]),
  );
}

function unknownIn({ kind }: KubeObject): (text: string) => boolean {
  return (text) =>
    hasUnknown(text) || (kind === 'Secret' && hasUnknown(Buffer.from(text, 'base64').toString()));
}

function troubleOf(error: unknown, excused: boolean): Pick<ObjectChange, 'refused' | 'unchecked'> {
  if (![ApiError, InputError, NotYetError, UnservedKindError].some((kind) => error instanceof kind))
    throw error;
  // The run may yet make the CRD, the Namespace or the Role that is missing.
  const unchecked =
    excused || error instanceof UnservedKindError || error instanceof NotYetError || isNotFound(error);
  return unchecked ? { unchecked: messageOf(error) } : { refused: messageOf(error) };
}

async function dryRun(
  intent: Intent,
  { cluster, owner }: Previewer,
  hashInputs: HashInputs,
): Promise<ObjectChange> {
  let live: KubeObject | undefined;
  let object = stamp(intent.object, owner);
  try {
    live = await cluster.get(refOf(object));
    object = assumingLive(object, live, unknownIn(object)) as KubeObject;
    await addConfigHash(object, hashInputs);
    const options = { owner, probablyExists: live !== undefined, preserve: intent.preserve, dryRun: true };
    const after = essenceOf(await writeObject(cluster, object, options));
    return { ...refOf(object), action: live ? 'change' : 'create', before: live && essenceOf(live), after };
  } catch (error) {
    const trouble = troubleOf(error, intent.remade === true || hasUnknown(JSON.stringify(object)));
    // Set against the live object, all that the server has defaulted would seem to go.
    return {
      ...refOf(object),
      action: live ? 'change' : 'create',
      after: live ? undefined : object,
      ...trouble,
    };
  }
}

/** Leaves out the objects that would stay as they are. */
export async function previewApplies(intents: Intent[], previewer: Previewer): Promise<ObjectChange[]> {
  const { cluster, owner, frozen } = previewer;
  const results = new Map<string, ObjectChange>();
  // With no salt stored yet, an unsalted hash would let the reader guess at the secrets.
  const standIn = randomUUID();
  const hashInputs = {
    owner,
    read: async (ref: ObjectRef) => results.get(keyOf(ref))?.after ?? cluster.get(ref),
    secretSalt: async () => (await frozen.salt()) || standIn,
  };
  for (const tier of inWriteOrder(intents)) {
    const changes = await mapBounded(tier, PARALLEL_REQUESTS, (intent) =>
      dryRun(intent, previewer, hashInputs),
    );
    for (const change of changes) results.set(keyOf(change), change);
  }
  return [...results.values()].filter(({ before, after }) => !before || !sameJson(before, after));
}

export async function previewRemovals(
  targets: { ref: ObjectRef; action: 'delete' | 'prune'; sparesKept: boolean }[],
  { cluster, owner }: Previewer,
): Promise<ObjectChange[]> {
  const changes = await mapBounded(targets, PARALLEL_REQUESTS, async ({ ref, action, sparesKept }) => {
    const live = await ifServed(cluster.get(ref));
    const goes = live && owns(owner, live) && !(sparesKept && isKept(live));
    return goes ? [{ ...refOf(live), action, before: essenceOf(live) }] : [];
  });
  return changes.flat();
}
