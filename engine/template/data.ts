// Reads and describes JSON values, for templates and for error messages.
import { InputError } from '../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';

/** The keys and list indexes that lead to a value inside a document. */
export type Path = readonly (string | number)[];

/** A field or key does not exist. It may still appear later, so a wait does not fail on it. */
export class MissingKeyError extends InputError {}

/** Reads an own property, and never an inherited one such as `constructor`. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Sets an own property. A plain assignment to `__proto__` would change the prototype. */
export function setOwn(object: JsonObject, key: string, value: Json): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function childOf(value: Json | undefined, key: string | number): Json | undefined {
  if (Array.isArray(value)) return /^\d+$/.test(String(key)) ? value[Number(key)] : undefined;
  return isJsonObject(value) ? own(value, String(key)) : undefined;
}

export function valueAt(value: Json | undefined, path: Path): Json | undefined {
  return path.reduce(childOf, value);
}

/** Returns text such as `spec.ports[0].name`. */
export function formatPath(path: Path): string {
  return path.map((key, index) => (typeof key === 'number' ? `[${key}]` : index ? `.${key}` : key)).join('');
}

/** Names a value's type for a message: `a string`, `a list` or `null`. */
export function typeName(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'a list';
  return isJsonObject(value) ? 'a map' : `a ${typeof value}`;
}

/** Estimates a value's size in bytes. */
export function sizeOf(value: Json): number {
  if (typeof value === 'string') return value.length + 2;
  if (typeof value !== 'object' || value === null) return 4;
  let size = 4;
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item);
  else for (const [key, item] of Object.entries(value)) size += key.length + sizeOf(item);
  return size;
}

/** Converts a scalar to text. Null becomes empty text. */
export function asText(value: Json): string {
  if (typeof value !== 'object') return String(value);
  if (value === null) return '';
  throw new InputError(`${typeName(value)} cannot be part of text: use json, yaml or join`);
}

export function isTruthy(value: Json): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return isJsonObject(value) ? Object.keys(value).length > 0 : Boolean(value);
}
