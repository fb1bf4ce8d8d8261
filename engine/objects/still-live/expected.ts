// Defines what must still be true of an applied object at the end of the run, and checks it.
import { shortHash } from '../../api/derived-name.ts';
import { type KubeObject, refOf } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isAutoscaled, replicasOf } from '../autoscalers.ts';
import { segmentsOf } from '../fields/field-paths.ts';
import { hasDrifted, hasSameContent, needsSalt } from '../fields/fingerprint.ts';
import {
  applierOf,
  type FieldPath,
  holds,
  isKplan,
  managersOf,
  pathsIn,
  placeOf,
  REPLICAS,
  startsWith,
  textOf,
} from '../fields/managed-fields.ts';

/** Stands for any size except zero. */
export const SOME = '+';

/** What the run expects of one object. It is kept small, because the run's status holds one for each object. */
export interface Expected {
  /** The fingerprint of everything except the size. It is absent in a run that an earlier release began. */
  fingerprint?: string;
  /** The run set the workload's size and nothing else. */
  scaledOnly?: boolean;
  replicas?: number | typeof SOME;
  /** Hashes of fields that the run removed. Undoing a removal takes no field from kplan, so the fingerprint misses it. */
  removed: string[];
}

// Undoing the change restores all removed fields, so recording a few is enough to detect it.
const MOST_REMOVED = 4;
const MOST_SHOWN = 3;

/** `earlier` is what an earlier task of the run expected. */
export function expectedReplicas(
  applied: KubeObject,
  preserve: string[] | undefined,
  earlier: Expected['replicas'],
): Expected['replicas'] {
  const replicas = replicasOf(applied);
  if (preserve?.some((path) => startsWith(['spec', 'replicas'], segmentsOf(path)))) return earlier;
  if (holds(applierOf(applied), REPLICAS) || replicas === earlier) return replicas;
  return replicas ? SOME : undefined;
}

function hashOf(path: FieldPath): string {
  return shortHash(path, 6);
}

function foreignPaths(object: KubeObject): FieldPath[] {
  return managersOf(object).flatMap((each) => (isKplan(each) ? [] : pathsIn(each.fieldsV1)));
}

export function removedFields(
  before: KubeObject | undefined,
  after: KubeObject,
  earlier: string[] = [],
): string[] {
  const managers = managersOf(after);
  const removed = pathsIn(before && applierOf(before)?.fieldsV1).filter(
    (path) =>
      !managers.some((each) => holds(each, path)) &&
      !['.', 'f:replicas', 'f:caBundle', 'f:rules'].includes(path.at(-1) ?? '') &&
      path[0] !== 'f:metadata',
  );
  return [...new Set([...earlier, ...removed.map(hashOf)])].slice(0, MOST_REMOVED);
}

/** Names the last other writer and the fields that it set. It never quotes a value. */
function lastEdit(live: KubeObject): string {
  const since = applierOf(live)?.time ?? '';
  const edits = managersOf(live)
    .filter((each) => !isKplan(each) && each.manager !== 'kube-controller-manager')
    .filter(({ time = since }) => time >= since);
  const last = edits.sort((a, b) => Date.parse(a.time ?? '') - Date.parse(b.time ?? '')).at(-1);
  const places = pathsIn(last?.fieldsV1)
    .filter((path) => path.at(-1) !== '.')
    .flatMap((path) => [placeOf(live, path)].filter((place) => place !== undefined));
  if (!last || places.length === 0) return '';
  const more = places.length > MOST_SHOWN ? ` and ${places.length - MOST_SHOWN} more` : '';
  return ` (${last.manager} set ${places.slice(0, MOST_SHOWN).map(textOf).join(', ')}${more})`;
}

function hasExpectedSize(live: KubeObject, { replicas }: Expected): boolean {
  return (
    replicas === undefined || (replicas === SOME ? replicasOf(live) !== 0 : replicasOf(live) === replicas)
  );
}

/** Describes how someone else has changed what the run wrote, if anyone has. `seen` may come from a watch cache. */
export async function interferenceWith(
  seen: KubeObject,
  expected: Expected,
  cluster: Cluster,
  secretSalt: () => Promise<string>,
): Promise<string | undefined> {
  const { fingerprint, removed, replicas } = expected;
  const salt = fingerprint && needsSalt(fingerprint) ? await secretSalt() : '';
  const isSame = !fingerprint || hasSameContent(seen, fingerprint, salt);
  if (isSame && hasExpectedSize(seen, expected)) return undefined;
  const live = (seen.metadata.managedFields ? undefined : await cluster.get(refOf(seen))) ?? seen;
  const advice = 'Run the plan again, or list under preserve the fields that others may change';
  const isBack = (path: FieldPath): boolean => removed.includes(hashOf(path));
  if (!isSame && (hasDrifted(live, fingerprint, salt) || foreignPaths(live).some(isBack)))
    return `was changed after this run applied it${lastEdit(live)}. ${advice}`;
  if (hasExpectedSize(live, expected) || (await isAutoscaled(live, cluster))) return undefined;
  const what = replicas === SOME ? 'applied it' : `set its size to ${replicas}`;
  return `was scaled to ${replicasOf(live)} by someone else after this run ${what}`;
}
