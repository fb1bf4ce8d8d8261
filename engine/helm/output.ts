// Sorts what Helm prints into CRDs, objects and hooks.
import type { KubeObject } from '../api/kube-object.ts';
import { compareText } from '../util/compare.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';
import { DocumentParser, type DocumentText, splitDocuments } from './documents.ts';
import { type ChartObject, DELETE_POLICIES, type Hook, HOOK_EVENTS, type Rendering } from './rendering.ts';

/** The objects of a rendering. */
export type Manifests = Pick<Rendering, 'crds' | 'objects' | 'hooks'>;

/** `source` is a path that begins with the chart's name. */
export function isCrdFile(source: string): boolean {
  return /^[^/]+\/(charts\/[^/]+\/)*crds\/.*\.(ya?ml|json)$/i.test(source);
}

export function allObjectsOf({ crds, objects, hooks }: Manifests): ChartObject[] {
  return [...crds, ...objects, ...hooks];
}

function objectsIn(value: Json, source: string): ChartObject[] {
  if (value === null || (isJsonObject(value) && Object.keys(value).length === 0)) return [];
  const { apiVersion, kind, metadata, items }: JsonObject = isJsonObject(value) ? value : {};
  if (typeof kind === 'string' && kind.endsWith('List') && (items === null || Array.isArray(items)))
    return (items ?? []).flatMap((item) => objectsIn(item, source));
  const name = isJsonObject(metadata) ? (metadata.name ?? metadata.generateName) : undefined;
  const required = Object.entries({ apiVersion, kind, 'metadata.name': name });
  const missing = required.find(([, field]) => typeof field !== 'string' || field === '');
  if (missing)
    throw new InputError(`${source} yields an object whose ${missing[0]} is not set, or is not text`);
  return [{ object: value as unknown as KubeObject, source }];
}

function wordsOf(annotation: Json | undefined): string[] {
  return typeof annotation === 'string' ? annotation.split(',').map((word) => word.trim().toLowerCase()) : [];
}

/** Returns nothing for a hook with an event that Helm does not know, which Helm leaves out too. */
function asHook(chartObject: ChartObject, annotations: JsonObject): Hook[] {
  const words = wordsOf(annotations['helm.sh/hook']).map((word) => (word === 'test-success' ? 'test' : word));
  const events = HOOK_EVENTS.filter((event) => words.includes(event));
  if (events.length !== new Set(words).size) return [];
  const written = annotations['helm.sh/hook-weight'];
  const weight = typeof written !== 'object' && /^[-+]?\d+$/.test(String(written)) ? Number(written) : 0;
  const policies = wordsOf(annotations['helm.sh/hook-delete-policy'] ?? 'before-hook-creation');
  const deletePolicies = DELETE_POLICIES.filter((policy) => policies.includes(policy));
  return [{ ...chartObject, events, weight, deletePolicies }];
}

export async function sortDocuments(documents: DocumentText[], parser: DocumentParser): Promise<Manifests> {
  const values = await parser.parse(documents);
  const sorted: Manifests = { crds: [], objects: [], hooks: [] };
  for (const [index, { source }] of documents.entries()) {
    const value = values[index] ?? null;
    const found = objectsIn(value, source);
    // Helm reads the annotations of the document, so an item of a List is never a hook of its own.
    const annotations = isJsonObject(value) && isJsonObject(value.metadata) && value.metadata.annotations;
    if (isCrdFile(source)) sorted.crds.push(...found);
    else if (isJsonObject(annotations) && 'helm.sh/hook' in annotations)
      sorted.hooks.push(...found.flatMap((each) => asHook(each, annotations)));
    else sorted.objects.push(...found);
  }
  const nameOf = ({ object }: Hook): string => object.metadata.name ?? '';
  sorted.hooks.sort((a, b) => a.weight - b.weight || compareText(nameOf(a), nameOf(b)));
  return sorted;
}

/** Reads the output of `helm template`, or the manifest and hooks of a release. */
export function parseManifests(text: string): Promise<Manifests> {
  return sortDocuments(splitDocuments(text), new DocumentParser());
}
