// Turns parsed YAML into Kubernetes objects, and finds secret values that were rendered outside a Secret.
import type { Node } from 'yaml';
import type { KubeObject } from '../api/kube-object.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';
import { formatPath, typeName, valueAt, type Path } from './data.ts';
import { hasToken, type Expansion } from './handlebars/expansion.ts';
import { mergeRepeatedEntries } from './repeated-entries.ts';
import { MalformedError, SourceError, type Place } from './source.ts';
import { YamlConverter } from './yaml/convert.ts';
import { entryAt, offsetOf, type Locate, type ParsedYaml } from './yaml/parse.ts';

/** A secret value was rendered into a place where others could read it. */
export class SecretLeakError extends SourceError {}

/** One rendered object, with a way back to its source. */
export interface Manifest {
  object: KubeObject & JsonObject;
  /** Returns where the field is written, or else its nearest parent. */
  place: (path?: Path) => Place;
  /** Has one error for each secret that went anywhere but into a Secret's data. */
  leaks: SecretLeakError[];
}

interface SecretUse {
  path: Path;
  place: Place;
}

/** What is known of the part of a document that holds one object. */
interface Part {
  secrets: SecretUse[];
  /** Whether a template expression supplied, or merged in, the whole value at that path. */
  isFilled: (path: Path) => boolean;
  place: Manifest['place'];
}

/** Splits a parsed file into objects. A template comes with the expansion that holds its values. */
export function toManifests(parsed: ParsedYaml, locate: Locate, expansion?: Expansion): Manifest[] {
  let secrets: SecretUse[] = [];
  const filled = new Set<string>();
  const converter = new YamlConverter(parsed, {
    locate,
    allowEqualDuplicates: !expansion,
    fill(text, plain, path) {
      if (!expansion || !hasToken(text)) return undefined;
      if (plain && path) filled.add(path.join('/'));
      return expansion.fill(text, plain, (place) => {
        if (!path) throw new SecretLeakError(place, 'a secret cannot be part of a key');
        secrets.push({ path: [...path], place });
      });
    },
  });
  return parsed.roots.flatMap((root: Node) => {
    secrets = [];
    filled.clear();
    const value = converter.convert(root);
    const place: Part['place'] = (path = []) => {
      const entry = entryAt(parsed, root, path);
      return locate(offsetOf(entry.key ?? entry.value));
    };
    return split(value, { secrets, place, isFilled: (path) => filled.has(path.join('/')) });
  });
}

function split(value: Json, part: Part): Manifest[] {
  const { secrets, place } = part;
  if (value === null) return [];
  if (!isJsonObject(value)) {
    throw new SourceError(place(), `a document must be a Kubernetes object, not ${typeName(value)}`);
  }
  const { kind, items = null } = value;
  if (kind === 'List' || (typeof kind === 'string' && kind.endsWith('List') && Array.isArray(items))) {
    if (items !== null && !Array.isArray(items))
      throw new SourceError(place(['items']), 'items must be a list');
    return (items ?? []).flatMap((item, index) => split(withTypeOf(value, item), partOfItem(part, index)));
  }
  for (const path of [['apiVersion'], ['kind']]) requireText(value, path, part);
  useGenerateName(value, part);
  requireText(value, ['metadata', 'name'], part);
  const object = value as Manifest['object'];
  mergeRepeatedEntries(object);
  return [
    {
      object,
      place,
      leaks: secrets.filter(({ path }) => !isSecretData(object, path)).map((use) => leak(object, use)),
    },
  ];
}

/** The API server leaves the type off the items of a list such as ConfigMapList. */
function withTypeOf({ apiVersion = null, kind }: JsonObject, item: Json): Json {
  if (kind === 'List' || typeof kind !== 'string' || !isJsonObject(item)) return item;
  return { apiVersion, kind: kind.replace(/List$/, ''), ...item };
}

/** Each execution of a Job gets a suffix anyway. Any other object must be found again by its name. */
function useGenerateName({ apiVersion, kind, metadata }: JsonObject, { place }: Part): void {
  if (!isJsonObject(metadata) || metadata.name || typeof metadata.generateName !== 'string') return;
  const name = metadata.generateName.replace(/[-.]+$/, '');
  if (apiVersion !== 'batch/v1' || kind !== 'Job') {
    throw new MalformedError(
      place(['metadata', 'generateName']),
      'only a Job can have generateName, because later runs must find any other object again: write name in its place',
    );
  }
  metadata.name = name;
  delete metadata.generateName;
}

function partOfItem({ secrets, isFilled, place }: Part, index: number): Part {
  return {
    secrets: secrets
      .filter(({ path }) => path.length < 2 || (path[0] === 'items' && path[1] === index))
      .map((use) => ({ ...use, path: use.path.slice(2) })),
    isFilled: (path) => isFilled(['items']) || isFilled(['items', index, ...path]),
    place: (path = []) => place(['items', index, ...path]),
  };
}

function requireText(object: JsonObject, path: Path, { place, isFilled }: Part): void {
  const value = valueAt(object, path);
  if (typeof value === 'string' && value !== '') return;
  if (value === undefined) {
    const valueMayGiveIt = isFilled([]) || isFilled(path.slice(0, -1));
    throw new (valueMayGiveIt ? SourceError : MalformedError)(
      place(path),
      `this object has no ${formatPath(path)}`,
    );
  }
  const problem =
    value === null || value === '' ? 'is empty' : `must be text, not ${typeName(value)}: put it in quotes`;
  throw new SourceError(place(path), `${formatPath(path)} ${problem}`);
}

function isSecretData({ apiVersion, kind }: KubeObject, [field]: Path): boolean {
  return apiVersion === 'v1' && kind === 'Secret' && (field === 'data' || field === 'stringData');
}

function leak({ kind }: KubeObject, { path, place }: SecretUse): SecretLeakError {
  const where =
    path.length === 0 ? 'a whole object' : path[0] === 'kind' ? 'kind' : `${formatPath(path)} of a ${kind}`;
  return new SecretLeakError(
    place,
    `a secret is rendered into ${where}: put it in a Secret's data or stringData, and refer to that with secretKeyRef or a volume`,
  );
}
