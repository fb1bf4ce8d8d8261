// Checks, serializes and compares JSON values.
import type { Json, JsonObject } from '../../schemas/json.ts';

export type { Json, JsonObject };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isJsonObject(value) || typeof value.toJSON === 'function') return value;
  // With no prototype, __proto__ is a key like any other.
  const sorted = Object.create(null) as Record<string, unknown>;
  for (const key of Object.keys(value).sort()) sorted[key] = withSortedKeys(value[key]);
  return sorted;
}

/** Serializes with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(withSortedKeys(value ?? null));
}

export function sameJson(a: unknown, b: unknown): boolean {
  return a === b || canonicalJson(a) === canonicalJson(b);
}

/** Returns a copy of the map without the keys for which `drops` is true. */
export function omitting<T>(
  map: Record<string, T> | undefined,
  drops: (key: string) => boolean,
): Record<string, T> {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !drops(key)));
}
