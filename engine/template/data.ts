import { InputError } from '../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';

export type Path = readonly (string | number)[];

/** A field or key that is not there, which may only mean "not yet". */
export class MissingKeyError extends InputError {}

/** Never an inherited property such as `constructor`. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Plain assignment would take `__proto__` for the prototype. */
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

/** Such as `spec.ports[0].name`. */
export function formatPath(path: Path): string {
  return path.map((key, index) => (typeof key === 'number' ? `[${key}]` : index ? `.${key}` : key)).join('');
}

/** For messages: `a string`, `a list`, `null`. */
export function typeName(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'a list';
  return isJsonObject(value) ? 'a map' : `a ${typeof value}`;
}

/** Roughly its bytes. */
export function sizeOf(value: Json): number {
  if (typeof value === 'string') return value.length + 2;
  if (typeof value !== 'object' || value === null) return 4;
  let size = 4;
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item);
  else for (const [key, item] of Object.entries(value)) size += key.length + sizeOf(item);
  return size;
}

/** A scalar as it reads inside text. */
export function asText(value: Json): string {
  if (typeof value !== 'object') return String(value);
  if (value === null) return '';
  throw new InputError(`${typeName(value)} cannot be part of text: use json, yaml or join`);
}

export function isTruthy(value: Json): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return isJsonObject(value) ? Object.keys(value).length > 0 : Boolean(value);
}
