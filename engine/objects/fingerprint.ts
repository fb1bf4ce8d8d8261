// Tells whether someone has changed what kplan applied, without rendering anything again.
// Whoever changes or removes a field takes it out of kplan's managed fields, and whoever only adds one does not.
import type { Package } from '../package/package.ts';
import { memoize } from '../values/memo.ts';
import { shortHash } from '../values/derived-name.ts';
import { canonicalJson, isJsonObject, type Json } from '../values/json.ts';
import type { InstanceStatus } from '../values/kplan-objects.ts';
import { groupKind, keyOf, type KubeObject } from '../values/kube-object.ts';
import { segmentsOf } from './field-paths.ts';
import { entriesOf } from './inventory.ts';

const FIELDS = Symbol('the fields that kplan applied');
type Remembering = KubeObject & { [FIELDS]?: string };

function pathsIn(fields: Json | undefined, prefix: string): string[] {
  const entries = isJsonObject(fields) ? Object.entries(fields) : [];
  return entries.length === 0
    ? [prefix]
    : entries.flatMap(([key, inner]) => pathsIn(inner, `${prefix}${key}\t`));
}

// Objects made from one template have the same fields.
const pathLines = memoize(100, (fields) =>
  pathsIn(JSON.parse(fields) as Json, '')
    .sort()
    .join('\n'),
);

/** One path a line. */
function appliedFields(object: Remembering): string {
  const entry = object.metadata.managedFields
    ?.filter(isJsonObject)
    .find(
      ({ manager, operation }) =>
        operation === 'Apply' && typeof manager === 'string' && manager.startsWith('kplan/'),
    );
  return entry ? pathLines(JSON.stringify(entry.fieldsV1 ?? null)) : (object[FIELDS] ?? '');
}

/** Lets an object be checked after its managedFields are gone. Spreading it keeps that, and JSON does not. */
export function rememberAppliedFields(object: KubeObject): void {
  const fields = appliedFields(object);
  if (fields) (object as Remembering)[FIELDS] = fields;
}

/** Managed fields name a list's items by key, not by position, so a path into a list stands for all of it. */
function segmentsUpToList(path: string): string[] {
  const segments = segmentsOf(path);
  const item = segments.findIndex((segment) => /^\d+$/.test(segment));
  return item < 0 ? segments : segments.slice(0, item);
}

const digestOfAll = memoize(100, (lines) => shortHash(lines.split('\n')));

function fieldsDigest(object: KubeObject, ignored: string[]): string {
  if (ignored.length === 0) return digestOfAll(appliedFields(object));
  const prefixes = ignored.map((path) => `f:${segmentsUpToList(path).join('\tf:')}\t`);
  const paths = appliedFields(object).split('\n');
  return shortHash(paths.filter((path) => !prefixes.some((prefix) => path.startsWith(prefix))));
}

/** Empty for a Secret: even a hash of its data must not leave it. */
function contentDigest(object: KubeObject, ignored: string[]): string {
  if (groupKind(object) === 'Secret') return '';
  const { metadata, status, apiVersion, ...body } = object;
  // Controllers count revisions and keep notes under their own domains.
  const annotations = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !key.includes('.kubernetes.io/'),
  );
  const content = {
    ...body,
    metadata: { labels: metadata.labels, annotations: Object.fromEntries(annotations) },
  };
  const kept = ignored.reduce<unknown>((value, path) => omit(value, segmentsUpToList(path)), content);
  return shortHash([canonicalJson(kept)]);
}

function omit(value: unknown, [key = '', ...deeper]: string[]): unknown {
  if (!isJsonObject(value)) return value;
  return { ...value, [key]: deeper.length > 0 ? omit(value[key], deeper) : undefined };
}

/** Of an object as the server returned it from an apply. Others may change the `ignored` paths. */
export function fingerprintOf(object: KubeObject, ignored: string[]): string {
  return [fieldsDigest(object, ignored), contentDigest(object, ignored), ...ignored].join('\n');
}

export function pathsLeftToOthers(
  object: KubeObject,
  preserve: string[] = [],
  { operator }: Package,
): string[] {
  const scaled = object.kind === 'StatefulSet' && operator.tasks.some(({ kind }) => kind === 'Scale');
  return [...new Set([...preserve, ...(scaled ? ['spec.replicas'] : [])])];
}

/** Needs no more of the object than `rememberAppliedFields` kept. */
export function hasLostFields(object: KubeObject, fingerprint: string): boolean {
  const [fields, , ...ignored] = fingerprint.split('\n');
  return fieldsDigest(object, ignored) !== fields;
}

/** Needs the whole object, as a change that was undone again is no drift. */
export function hasDrifted(object: KubeObject, fingerprint: string): boolean {
  const [, content, ...ignored] = fingerprint.split('\n');
  return hasLostFields(object, fingerprint) && (!content || contentDigest(object, ignored) !== content);
}

/** Only what lifecycle runs keep in the inventory is watched for drift. */
export function fingerprintsInUse({
  inventory,
  fingerprints = {},
}: InstanceStatus): Record<string, string> | undefined {
  const watched = new Set(
    entriesOf(inventory)
      .filter(({ prunable }) => prunable)
      .map(keyOf),
  );
  const kept = Object.entries(fingerprints).filter(([key]) => watched.has(key));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
