// Finds the maps in a status that describe the present: the status itself, and those of its components.
import type { KubeObject } from '../../api/kube-object.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';

/** One map in a status, with its path. */
export interface StatusPart {
  /** Such as `parents[0]`. It is empty for the status itself. */
  path: string;
  fields: JsonObject;
}

const DEEPEST = 3;
/** These hold the past, a copy of the spec, or the state of something outside the cluster. */
const NOT_THE_PRESENT = /^(?:last|previous|old|desired)|history|spec$|^(?:measurements|events|atProvider)$/i;
const CONDITIONS = /conditions?$/i;

export function hasStatus({ status }: KubeObject): boolean {
  return isJsonObject(status) ? Object.keys(status).length > 0 : Boolean(status);
}

/** The status itself comes first. */
export function statusPartsOf({ status }: KubeObject): StatusPart[] {
  const parts: StatusPart[] = [];
  const visit = (value: Json | undefined, path: string, depth: number): void => {
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries())
        if (isJsonObject(item)) visit(item, `${path}[${index}]`, depth);
    }
    if (!isJsonObject(value)) return;
    parts.push({ path, fields: value });
    if (depth === DEEPEST) return;
    for (const [key, inner] of Object.entries(value)) {
      if (!NOT_THE_PRESENT.test(key) && !CONDITIONS.test(key)) visit(inner, pathTo(path, key), depth + 1);
    }
  };
  // A few kinds have a single word for a status.
  if (typeof status === 'string') visit({ status }, '', 0);
  else if (isJsonObject(status)) visit(status, '', 0);
  return parts;
}

export function pathTo(path: string, key: string): string {
  return path ? `${path}.${key}` : key;
}

/** The entries of a part's `conditions`, which may be a list, a map by type, or a single one. */
export function conditionEntriesOf({ fields }: StatusPart): JsonObject[] {
  return Object.entries(fields).flatMap(([key, value]) => {
    if (!CONDITIONS.test(key) || NOT_THE_PRESENT.test(key)) return [];
    if (Array.isArray(value)) return value.filter(isJsonObject);
    if (!isJsonObject(value)) return [];
    if (typeof value.type === 'string') return [value];
    return Object.entries(value).flatMap(([type, entry]) => (isJsonObject(entry) ? { type, ...entry } : []));
  });
}
