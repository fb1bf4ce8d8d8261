// Defines the helpers that build and read lists and maps.
import { Limits } from '../../../api/limits.ts';
import { InputError } from '../../../util/errors.ts';
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../../../util/json.ts';
import { asText, typeName } from '../../data.ts';
import { compare, equal } from './comparison.ts';
import { binary, needInteger, needList, needMap, unary, type HelperTable } from './helper.ts';

/** Returns the numbers from `from` up to, but not including, `to`. */
export function range(from: number, to: number, step = 1): number[] {
  if (step === 0) throw new InputError('the step cannot be 0');
  const length = Math.max(Math.ceil((to - from) / step), 0);
  if (length > Limits.rangeItems) throw new InputError(`a range may have at most ${Limits.rangeItems} items`);
  return Array.from({ length }, (_, index) => from + index * step);
}

export function sortedEntries(map: JsonObject): [string, Json][] {
  return Object.entries(map).sort(([a], [b]) => compare(a, b));
}

function rangeOf(args: Json[]): number[] {
  const [first = 0, second, step] = args.map((arg) => needInteger(arg));
  return second === undefined ? range(0, first) : range(first, second, step);
}

function dict(args: Json[]): JsonObject {
  if (args.length % 2 === 1) throw new InputError('expected pairs of a key and a value');
  return Object.fromEntries(
    range(0, args.length, 2).map((index) => [asText(args[index] ?? null), args[index + 1] ?? null]),
  );
}

function length(value: Json): number {
  if (typeof value === 'string') return Array.from(value).length;
  if (Array.isArray(value)) return value.length;
  if (isJsonObject(value)) return Object.keys(value).length;
  if (value === null) return 0;
  throw new InputError(`${typeName(value)} has no length`);
}

function slice([value = null, ...bounds]: Json[]): Json {
  const [from, to] = bounds.map((bound) => needInteger(bound));
  return typeof value === 'string'
    ? Array.from(value).slice(from, to).join('')
    : needList(value).slice(from, to);
}

export const collectionHelpers: HelperTable = {
  range: { arity: [1, 3], call: rangeOf },
  list: { arity: [0, Infinity], call: (args) => args },
  dict: { arity: [0, Infinity], call: dict },
  concat: {
    arity: [1, Infinity],
    call: (args) => (args.every((arg) => Array.isArray(arg)) ? args.flat() : args.map(asText).join('')),
  },
  contains: binary((whole, part) =>
    Array.isArray(whole) ? whole.some((item) => equal(item, part)) : asText(whole).includes(asText(part)),
  ),
  length: unary(length),
  first: unary((list) => needList(list)[0] ?? null),
  last: unary((list) => needList(list).at(-1) ?? null),
  reverse: unary((list) => needList(list).toReversed()),
  sort: unary((list) => needList(list).toSorted(compare)),
  unique: unary((list) => [...new Map(needList(list).map((item) => [canonicalJson(item), item])).values()]),
  slice: { arity: [2, 3], call: slice },
  keys: unary((map) => sortedEntries(needMap(map)).map(([key]) => key)),
  values: unary((map) => sortedEntries(needMap(map)).map(([, value]) => value)),
  merge: {
    arity: [1, Infinity],
    call: (maps) => Object.fromEntries(maps.flatMap((map) => Object.entries(needMap(map ?? {})))),
  },
};
