// Works with field paths as authors write them, such as those under `preserve`.
import { isJsonObject, type Json, sameJson } from '../../util/json.ts';
import { childOf } from './managed-fields.ts';

type Container = Record<string, unknown>;

const SEGMENT = /\[(?:"([^"]*)"|'([^']*)'|(\d+))\]|([^.[\]]+)/g;

/** Splits `spec.containers[0].image` or `metadata.labels["a.b/c"]`. */
export function segmentsOf(path: string): string[] {
  return [...path.matchAll(SEGMENT)].map((match) => match.slice(1).find((part) => part !== undefined) ?? '');
}

/** Gives `desired` the live value at `path`, in place, where the template has that path's parent. */
export function preserveField(desired: object, live: object, path: string): void {
  const segments = segmentsOf(path);
  const value = segments.reduce<unknown>(childOf, live);
  const key = segments.pop();
  const parent = segments.reduce<unknown>(childOf, desired);
  if (key === undefined || key === '__proto__' || typeof parent !== 'object' || parent === null) return;
  if (value !== undefined) (parent as Container)[key] = structuredClone(value);
  else if (!Array.isArray(parent)) delete (parent as Container)[key];
}

/** Returns the paths at which `desired` sets something other than the live value. Defaults do not count. */
export function changedPaths(desired: Json | undefined, live: unknown, path: string): string[] {
  if (isJsonObject(desired) && isJsonObject(live)) {
    return Object.entries(desired).flatMap(([key, value]) =>
      changedPaths(value, live[key], `${path}.${key}`),
    );
  }
  if (Array.isArray(desired) && Array.isArray(live) && desired.length === live.length) {
    return desired.flatMap((value, index) => changedPaths(value, live[index], `${path}[${index}]`));
  }
  return desired === null || sameJson(desired, live) ? [] : [path];
}
