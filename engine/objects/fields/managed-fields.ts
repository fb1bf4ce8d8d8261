// Reads and builds an object's managedFields: the server's record of who set which field.
import type { KubeObject } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { isJsonObject, type Json, type JsonObject, sameJson } from '../../util/json.ts';

/** One writer's fields. A writer has one entry for its applies, and others for its other writes. */
export interface Manager {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  subresource?: string;
  time?: string;
  fieldsType?: string;
  fieldsV1?: Json;
}

/**
 * The path to a field, as the server writes it: `f:NAME` for a field, and `k:KEYS` or `v:VALUE` for an item of
 * a list. A last step of `.` means a map or an item itself, without its contents.
 */
export type FieldPath = string[];

/** A field's place in one object: names, and positions in lists. */
export type Place = string[];

export const REPLICAS: FieldPath = ['f:spec', 'f:replicas'];
export const INSTANCE_LABEL: FieldPath = ['f:metadata', 'f:labels', `f:${Label.instance}`];

/** Returns the object's managers, except those that write only the status. */
export function managersOf({ metadata }: KubeObject): Manager[] {
  return ((metadata.managedFields ?? []) as Manager[]).filter(({ subresource }) => subresource !== 'status');
}

export function isKplan({ manager }: Manager): boolean {
  return manager?.startsWith('kplan/') === true;
}

/** Returns the apply entry of the named Instance's manager, or without a name that of any Instance. */
export function applierOf(object: KubeObject, name?: string): Manager | undefined {
  return managersOf(object).find(
    (each) => each.operation === 'Apply' && (name === undefined ? isKplan(each) : each.manager === name),
  );
}

export function pathsIn(fields: Json | undefined): FieldPath[] {
  return Object.entries(isJsonObject(fields) ? fields : {}).flatMap(([step, inner]) => {
    const deeper = pathsIn(inner);
    return deeper.length === 0 ? [[step]] : deeper.map((path) => [step, ...path]);
  });
}

/** The reverse of `pathsIn`. */
export function fieldsOf(paths: FieldPath[]): JsonObject {
  const fields: JsonObject = {};
  for (const path of paths) path.reduce((node, step) => (node[step] ??= {}) as JsonObject, fields);
  return fields;
}

export function childOf(parent: unknown, key: string): unknown {
  const holds = typeof parent === 'object' && parent !== null && Object.hasOwn(parent, key);
  return holds ? (parent as Record<string, unknown>)[key] : undefined;
}

/** Whether the manager has the field, or any part of it. */
export function holds(manager: Manager | undefined, path: FieldPath): boolean {
  return path.reduce<unknown>(childOf, manager?.fieldsV1) !== undefined;
}

export function startsWith(path: string[], prefix: string[]): boolean {
  return prefix.every((step, index) => path[index] === step);
}

export function withoutDot(path: FieldPath): FieldPath {
  return path.at(-1) === '.' ? path.slice(0, -1) : path;
}

/** The position of the item that a `k:` or `v:` step names, or -1. */
export function indexOf(list: unknown, step: string): number {
  if (!Array.isArray(list) || !/^[kv]:/.test(step)) return -1;
  const wanted = JSON.parse(step.slice(2)) as Json;
  if (step.startsWith('v:') || !isJsonObject(wanted)) return list.findIndex((item) => sameJson(item, wanted));
  // A manifest may leave out a key that has a default, such as a port's protocol.
  const valueOf = (item: unknown, key: string): unknown =>
    childOf(item, key) ?? (key === 'protocol' ? 'TCP' : wanted[key] === '' ? '' : undefined);
  return list.findIndex((item) => Object.keys(wanted).every((key) => valueOf(item, key) === wanted[key]));
}

/** Returns the field's place, or undefined if the object does not have the field. */
export function placeOf(object: object, path: FieldPath): Place | undefined {
  const place: Place = [];
  let node: unknown = object;
  for (const step of withoutDot(path)) {
    const key = step.startsWith('f:') ? step.slice(2) : `${indexOf(node, step)}`;
    node = childOf(node, key);
    if (node === undefined) return undefined;
    place.push(key);
  }
  return place;
}

/** Formats a place for a message, such as `spec.ports[0].port`. */
export function textOf(place: Place): string {
  const steps = place.map((key) => {
    if (/^\d+$/.test(key)) return `[${key}]`;
    return /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  });
  return steps.join('').replace(/^\./, '');
}

function extract(value: unknown, fields: Json | undefined): unknown {
  const steps = Object.entries(isJsonObject(fields) ? fields : {});
  if (steps.length === 0) return structuredClone(value);
  if (Array.isArray(value)) {
    const held = new Map(steps.map(([step, inner]) => [indexOf(value, step), inner]));
    return value.flatMap((item, index) => (held.has(index) ? [extract(item, held.get(index))] : []));
  }
  const named = steps.filter(
    ([step]) => step.startsWith('f:') && childOf(value, step.slice(2)) !== undefined,
  );
  return Object.fromEntries(
    named.map(([step, inner]) => [step.slice(2), extract(childOf(value, step.slice(2)), inner)]),
  );
}

/** Returns the manifest that this manager would have to apply in order to change nothing. */
export function appliedPartOf(live: KubeObject, manager: Manager): KubeObject {
  const part = extract(live, withoutSharedMaps(live, manager)) as Partial<KubeObject>;
  const { name, namespace } = live.metadata;
  const { apiVersion, kind } = live;
  return { ...part, apiVersion, kind, metadata: { ...part.metadata, name, namespace } };
}

/**
 * In managed fields, a map that was applied empty looks like one that is owned whole. If others have added keys to it,
 * this marks it as shared, so that their keys are left out.
 */
function withoutSharedMaps(live: KubeObject, manager: Manager): JsonObject {
  const others = managersOf(live).filter((each) => each !== manager);
  const isShared = (path: FieldPath): boolean =>
    others.some(({ fieldsV1 }) => pathsIn(path.reduce<unknown>(childOf, fieldsV1) as Json).length > 0);
  const paths = pathsIn(manager.fieldsV1).map((path) => (isShared(path) ? [...path, '.'] : path));
  return fieldsOf([['.'], ...paths]);
}
