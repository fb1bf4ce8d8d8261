// This module asks the server with dry runs how objects would change. It writes nothing.
import { randomUUID } from 'node:crypto';
import { keyOf, type KubeObject, type ObjectRef, refOf } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError, isNotFound, UnservedKindError } from '../../kube/errors.ts';
import { NotYetError } from '../../kube/retry.ts';
import type { Surroundings } from '../../objects/applying/surroundings.ts';
import { droppingToleratedFields } from '../../objects/applying/tolerated-fields.ts';
import { addConfigHash, type HashInputs } from '../../objects/config-hash.ts';
import type { Owner } from '../../objects/owner.ts';
import { ifServed, PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { readInServedVersion } from '../../objects/removing/served-version.ts';
import { placed, stampYielded } from '../../objects/stamp.ts';
import { writeObject } from '../../objects/write.ts';
import { inWriteOrder } from '../../objects/write-order.ts';
import { isChartTemplate } from '../../package/chart-tasks/releases.ts';
import type { Wanted } from '../../package/prediction/wanted.ts';
import type { FrozenValues } from '../../parameters/frozen-values.ts';
import { type Path, setOwn, valueAt } from '../../template/data.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import { type Json, type JsonObject, sameJson } from '../../util/json.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import type { Intent } from './intents.ts';
import { stripServerFields } from './masks.ts';

/** This says how one object would change. */
export interface ObjectChange<Content = KubeObject> extends ObjectRef {
  action: 'create' | 'change' | 'delete' | 'prune';
  before?: Content;
  after?: Content;
  /** Why the run would not get this through. */
  refused?: string;
  /** Why the server could not say. Then `after` is the object as it would be sent. */
  unchecked?: string;
}

/** This holds what all the steps of one preview share. */
export interface Previewer {
  cluster: Cluster;
  owner: Owner;
  frozen: FrozenValues;
  /** What the package wants with the new values. */
  wanted: Wanted;
  surroundings: Surroundings;
}

/** Each object gets a namespace exactly if its kind needs one. */
export async function placeIntents(intents: Intent[], { cluster, owner }: Previewer): Promise<Intent[]> {
  const all: Intent[] = [];
  for (const intent of intents) {
    const place = (object: KubeObject): Promise<KubeObject> => placed(object, cluster, owner.namespace);
    const placing =
      intent.verb === 'apply'
        ? ifServed(place(intent.object))
        : readInServedVersion(cluster, intent.object, place);
    all.push({ ...intent, object: (await placing) ?? intent.object });
  }
  return all;
}

/** The last intent for each object that is applied in the end. */
export function finalApplies(intents: Intent[]): Intent[] {
  const last = new Map<string, Intent>();
  // A switched-off Apply removes nothing that another task applies, and a doubtful Delete may not happen.
  for (const intent of intents.filter(
    ({ verb, certain }) => verb === 'apply' || (verb === 'delete' && certain),
  )) {
    const { object } = intent;
    const earlier = last.get(keyOf(refOf(object)));
    const remade = intent.remade || (earlier && (earlier.remade || earlier.verb !== 'apply'));
    last.set(keyOf(refOf(object)), { ...intent, object, remade });
  }
  return [...last.values()].filter(({ verb }) => verb === 'apply');
}

/** A value that only a run can know is taken to stay as it is. Returns whether each had a live value. */
function assumeLive(object: KubeObject, live: KubeObject | undefined, unknown: Path[]): boolean {
  const assumed = unknown.map((written) => {
    const path =
      object.kind === 'Secret' && written[0] === 'stringData' ? ['data', ...written.slice(1)] : written;
    const parent = valueAt(object as unknown as Json, path.slice(0, -1));
    const value = valueAt(live as Json | undefined, path);
    const key = path.at(-1);
    if (value === undefined || key === undefined || typeof parent !== 'object' || parent === null)
      return false;
    setOwn(parent as JsonObject, String(key), structuredClone(value));
    return true;
  });
  return assumed.every(Boolean);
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
  { cluster, owner, surroundings }: Previewer,
  hashInputs: HashInputs,
): Promise<ObjectChange> {
  let live: KubeObject | undefined;
  const object = stampYielded({ ...intent, object: structuredClone(intent.object) }, owner);
  let hasStandIns = false;
  try {
    live = await cluster.get(refOf(object));
    hasStandIns = !assumeLive(object, live, intent.unknown);
    await addConfigHash(object, hashInputs);
    const options = {
      owner,
      probablyExists: live !== undefined,
      preserve: intent.preserve,
      helmRelease: intent.helmRelease,
      dryRun: true,
      surroundings,
    };
    const send = (): Promise<KubeObject> => writeObject(cluster, object, options);
    const after = stripServerFields(
      await (isChartTemplate(intent.template) ? droppingToleratedFields(object, send) : send()),
    );
    return {
      ...refOf(object),
      action: live ? 'change' : 'create',
      before: live && stripServerFields(live),
      after,
    };
  } catch (error) {
    const trouble = troubleOf(error, intent.remade === true || intent.guessed || hasStandIns);
    // A diff against the live object would wrongly show the server's defaults as removed.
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
