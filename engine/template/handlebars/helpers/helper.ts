// Defines what a template helper is, and the argument checks that helpers share.
import { Limits } from '../../../api/limits.ts';
import { InputError } from '../../../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../util/json.ts';
import { typeName } from '../../data.ts';

/** A pure function of its arguments. It throws InputError; the caller adds its name and the place. */
export interface Helper {
  /** The fewest and the most arguments. */
  arity: readonly [number, number];
  call: (args: Json[]) => Json;
}

/** A group of helpers, by name. */
export type HelperTable = Record<string, Helper>;

export function unary(call: (value: Json) => Json): Helper {
  return { arity: [1, 1], call: ([value = null]) => call(value) };
}

export function binary(call: (a: Json, b: Json) => Json): Helper {
  return { arity: [2, 2], call: ([a = null, b = null]) => call(a, b) };
}

export function needNumber(value: Json = null): number {
  if (typeof value === 'number') return value;
  const hint = typeof value === 'string' ? ': convert it with (int x) or (number x)' : '';
  throw new InputError(`expected a number, not ${typeName(value)}${hint}`);
}

export function needInteger(value: Json = null): number {
  if (Number.isInteger(needNumber(value))) return value as number;
  throw new InputError('expected a whole number');
}

export function needList(value: Json = null): Json[] {
  if (Array.isArray(value)) return value;
  throw new InputError(`expected a list, not ${typeName(value)}`);
}

export function needMap(value: Json = null): JsonObject {
  if (isJsonObject(value)) return value;
  throw new InputError(`expected a map, not ${typeName(value)}`);
}

/** A helper whose result can be much larger than its arguments calls this before it builds the result. */
export function checkResultSize(bytes: number): void {
  if (bytes > Limits.renderedBytes)
    throw new InputError(`the result would exceed ${Limits.renderedBytes / 2 ** 20} MiB`);
}
