// Tells whether someone has changed what kplan applied, without rendering anything again.
// Whoever changes or removes a field takes it out of kplan's managed fields, and whoever only adds one does not.
import { shortHash } from '../../api/derived-name.ts';
import type { InstanceStatus } from '../../api/kplan-objects.ts';
import { groupKind, keyOf, type KubeObject } from '../../api/kube-object.ts';
import type { Package } from '../../package/package.ts';
import { setsReplicas } from '../../tasks/definitions/queries.ts';
import { canonicalJson, isJsonObject, type Json } from '../../util/json.ts';
import { memoize } from '../../util/memo.ts';
import { segmentsOf } from './field-paths.ts';
import { entriesOf } from '../inventory.ts';
import {
  applierOf,
  type FieldPath,
  pathsIn,
  type Place,
  placeOf,
  REPLICAS,
  startsWith,
} from './managed-fields.ts';

const FIELDS = Symbol('the fields that kplan applied');
type Remembering = KubeObject & { [FIELDS]?: string };

const SALTED = 's';

function lineOf(path: FieldPath): string {
  return `${path.join('\t')}\t`;
}

// Objects made from one template have the same fields.
const pathLines = memoize(100, (fields) =>
  pathsIn(JSON.parse(fields) as Json)
    .map(lineOf)
    .sort()
    .join('\n'),
);

/** Lists the fields that kplan applied, one path on each line. */
function appliedFields(object: Remembering): string {
  const entry = applierOf(object);
  return entry ? pathLines(JSON.stringify(entry.fieldsV1 ?? null)) : (object[FIELDS] ?? '');
}

/** Lets an object be checked after its managedFields are dropped. The record survives a spread, but not JSON. */
export function rememberAppliedFields(object: KubeObject): void {
  const fields = appliedFields(object);
  if (fields) (object as Remembering)[FIELDS] = fields;
}

function upToList(place: Place): Place {
  const item = place.findIndex((segment) => /^\d+$/.test(segment));
  return item < 0 ? place : place.slice(0, item);
}

/** Whether a managed field lies in an ignored place, or is a list that is managed whole and has one in it. */
function isIgnored(object: KubeObject, line: string, ignored: Place): boolean {
  const field = upToList(ignored);
  if (!line.startsWith(lineOf(field.map((name) => `f:${name}`)))) return false;
  if (field === ignored) return true;
  const place = placeOf(object, line.split('\t').slice(0, -1));
  return !place || startsWith(place, ignored) || (!line.endsWith('\t.\t') && startsWith(ignored, place));
}

const digestOfAll = memoize(100, (lines) => shortHash(lines.split('\n')));

function fieldsDigest(object: KubeObject, ignored: Place[], lines = appliedFields(object)): string {
  const kept = lines.split('\n').filter((line) => !ignored.some((place) => isIgnored(object, line, place)));
  return digestOfAll(kept.join('\n'));
}

function contentDigest(object: KubeObject, ignored: Place[], salt: string | undefined): string {
  const isSecret = groupKind(object) === 'Secret';
  if (isSecret && salt === undefined) return '';
  const { metadata, status, apiVersion, ...body } = object;
  // Controllers count revisions and keep notes under their own domains.
  const annotations = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !key.includes('.kubernetes.io/'),
  );
  const content = {
    ...body,
    metadata: { labels: metadata.labels, annotations: Object.fromEntries(annotations) },
  };
  const text = canonicalJson(ignored.reduce<unknown>(omit, content));
  return isSecret && salt ? `${SALTED}${shortHash([salt, text])}` : shortHash([text]);
}

function omit(value: unknown, [key = '', ...deeper]: Place): unknown {
  const rest = (inner: unknown): unknown => (deeper.length > 0 ? omit(inner, deeper) : undefined);
  if (Array.isArray(value))
    return value.map((item: unknown, index) => (`${index}` === key ? rest(item) : item));
  return isJsonObject(value) ? { ...value, [key]: rest(value[key]) } : value;
}

/**
 * Computes the fingerprint of an object as the server returned it from an apply. Others may change the
 * `ignored` paths. A Secret's data counts only with a `salt`, which may be empty if nothing in the data is
 * secret.
 */
export function fingerprintOf(object: KubeObject, ignored: string[], salt?: string): string {
  const places = ignored.map(segmentsOf);
  return [fieldsDigest(object, places), contentDigest(object, places, salt), ...ignored].join('\n');
}

export function pathsLeftToOthers(
  object: KubeObject,
  preserve: string[] = [],
  { operator }: Package,
): string[] {
  const scaled = object.kind === 'StatefulSet' && operator.tasks.some(setsReplicas);
  return [...new Set([...preserve, ...(scaled ? ['spec.replicas'] : [])])];
}

/**
 * Returns both ways to read the paths. For a path into a list, a stored fingerprint may have ignored the whole list.
 */
function readingsOf(ignored: string[]): Place[][] {
  const places = ignored.map(segmentsOf);
  return [places, places.map(upToList)];
}

/** Whether an applied field was changed or removed. It reads only what `rememberAppliedFields` kept of the object. */
export function hasLostFields(object: KubeObject, fingerprint: string, lines?: string): boolean {
  const [fields, , ...ignored] = fingerprint.split('\n');
  return readingsOf(ignored).every((places) => fieldsDigest(object, places, lines) !== fields);
}

/** Whether the size is the only applied field that someone else has changed. */
export function hasLostOnlyReplicas(object: KubeObject, fingerprint: string): boolean {
  const lines = [...appliedFields(object).split('\n'), lineOf(REPLICAS)].sort();
  return !hasLostFields(object, fingerprint, lines.join('\n'));
}

/** Whether `hasSameContent` and `hasDrifted` must be given the Instance's salt. */
export function needsSalt(fingerprint: string): boolean {
  return fingerprint.split('\n')[1]?.startsWith(SALTED) === true;
}

/** Whether nothing was changed or added. It needs no managed fields. */
export function hasSameContent(object: KubeObject, fingerprint: string, salt = ''): boolean {
  const [, content, ...ignored] = fingerprint.split('\n');
  return readingsOf(ignored).some((places) => contentDigest(object, places, salt) === content);
}

/** It needs the whole object, because a change that was later undone does not count as drift. */
export function hasDrifted(object: KubeObject, fingerprint: string, salt?: string): boolean {
  return hasLostFields(object, fingerprint) && !hasSameContent(object, fingerprint, salt);
}

/**
 * Returns the fingerprints that are still needed: for detecting drift in a rollout's objects, and as proof for an
 * uninstall that an object was created.
 */
export function fingerprintsInUse({
  inventory,
  fingerprints = {},
}: InstanceStatus): Record<string, string> | undefined {
  const watched = new Set(
    entriesOf(inventory)
      .filter(({ prunable, needsFinalizer }) => prunable ?? needsFinalizer)
      .map(keyOf),
  );
  const kept = Object.entries(fingerprints).filter(([key]) => watched.has(key));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
