// This module checks values against the JSON Schema keywords of a parameter. It uses no schema compiler, which would
// slow every command down, and it lets bounds be quantities and durations.
import { parseQuantity } from '../../api/quantity.ts';
import { childOf, own, typeName, type Path } from '../../template/data.ts';
import { compilePattern } from '../../template/pattern.ts';
import { excerpt } from '../../template/source.ts';
import { parseDuration } from '../../util/duration.ts';
import { canonicalJson, isJsonObject, sameJson, type Json, type JsonObject } from '../../util/json.ts';
import { didYouMean, didYouMeanOneOf } from '../../util/suggest.ts';
import type { ValueSchema, ValueType } from '../package.ts';

/** A violation is one way in which a value does not fit its declaration. */
export interface Violation {
  path: Path;
  /** Says what is wanted, never what was given. */
  problem: string;
  /** It may reveal part of the value, so it is left out for a secret. */
  hint?: string;
}

const TYPES: Record<ValueType, [string, (value: Json) => boolean]> = {
  string: ['a string', (value) => typeof value === 'string'],
  integer: ['an integer', (value) => Number.isSafeInteger(value)],
  number: ['a number', (value) => typeof value === 'number'],
  boolean: ['a boolean (true or false)', (value) => typeof value === 'boolean'],
  array: ['an array, such as [a, b]', Array.isArray],
  map: ['a map, such as {a: b}', isJsonObject],
  object: ['a map, such as {a: b}', isJsonObject],
  null: ['null', (value) => value === null],
  quantity: ['a quantity, such as 512Mi or 250m', (value) => amountOf('quantity', value) !== undefined],
  duration: ['a duration, such as 90s or 1h30m', (value) => amountOf('duration', value) !== undefined],
};

export function isValueType(name: string): boolean {
  return Object.hasOwn(TYPES, name);
}

export const BOUNDS = {
  minimum: ['at least', (amount: number, bound: number) => amount >= bound],
  maximum: ['at most', (amount: number, bound: number) => amount <= bound],
  exclusiveMinimum: ['more than', (amount: number, bound: number) => amount > bound],
  exclusiveMaximum: ['less than', (amount: number, bound: number) => amount < bound],
} as const;

/** Returns a value or a bound of that type as a number, for comparisons. */
export function amountOf(type: ValueSchema['type'], value: Json | undefined): number | undefined {
  if (type === 'duration') return typeof value === 'string' ? parseDuration(value) : undefined;
  if (typeof value === 'number') return value;
  return type === 'quantity' && typeof value === 'string' ? parseQuantity(value) : undefined;
}

/** Returns the first way in which a value does not fit. */
export function findViolation(schema: ValueSchema, value: Json, path: Path = []): Violation | undefined {
  const wrongType = typeViolation(schema, value, path);
  if (wrongType) return wrongType;
  const problem =
    choiceProblem(schema, value) ??
    boundProblem(schema, value) ??
    sizeProblem(schema, value) ??
    logicProblem(schema, value);
  if (problem)
    return {
      path,
      problem,
      hint: typeof value === 'object' ? '' : `, not ${show(value)}${suggestion(schema, value)}`,
    };
  const inner = isJsonObject(value)
    ? entryViolation(schema, value, path)
    : itemViolation(schema, value, path);
  return inner ?? schema.allOf?.map((part) => findViolation(part, value, path)).find(Boolean);
}

function typeViolation(schema: ValueSchema, value: Json, path: Path): Violation | undefined {
  const types = [schema.type ?? []].flat();
  if (types.length > 0 && !types.some((type) => TYPES[type][1](value))) {
    const problem = `must be ${types.map((type) => TYPES[type][0]).join(' or ')}`;
    const quote = types.includes('string') && typeof value !== 'object' ? ': put it in quotes' : '';
    return {
      path,
      problem,
      hint: `, not ${typeof value === 'object' ? typeName(value) : show(value)}${quote}`,
    };
  }
  return undefined;
}

function show(value: Json): string {
  return excerpt(JSON.stringify(value), 80);
}

function suggestion({ enum: choices = [] }: ValueSchema, value: Json): string {
  return typeof value === 'string'
    ? didYouMean(
        value,
        choices.filter((choice) => typeof choice === 'string'),
      )
    : '';
}

function choiceProblem(schema: ValueSchema, value: Json): string | undefined {
  if (schema.const !== undefined && !sameJson(schema.const, value)) return `must be ${show(schema.const)}`;
  if (schema.enum && !schema.enum.some((choice) => sameJson(choice, value))) {
    return `must be one of ${schema.enum.map(show).join(', ')}`;
  }
  const mismatch =
    typeof value === 'string' && schema.pattern !== undefined && !compilePattern(schema.pattern).test(value);
  return mismatch ? `must match the pattern ${schema.pattern}` : undefined;
}

function boundProblem(schema: ValueSchema, value: Json): string | undefined {
  const amount = amountOf(schema.type, value);
  if (amount === undefined) return undefined;
  for (const [word, [phrase, holds]] of Object.entries(BOUNDS)) {
    const written = schema[word as keyof typeof BOUNDS];
    const bound = amountOf(schema.type, written);
    if (bound !== undefined && !holds(amount, bound)) return `must be ${phrase} ${written} (${word})`;
  }
  // Allow for rounding: 0.3 / 0.1 is not exactly 3.
  const times = amount / (schema.multipleOf ?? NaN);
  return Math.abs(times - Math.round(times)) > 1e-9
    ? `must be a multiple of ${schema.multipleOf}`
    : undefined;
}

function sizeProblem(schema: ValueSchema, value: Json): string | undefined {
  if (typeof value === 'string')
    return countProblem(Array.from(value).length, [schema.minLength, schema.maxLength], 'characters');
  if (isJsonObject(value))
    return countProblem(Object.keys(value).length, [schema.minProperties, schema.maxProperties], 'entries');
  if (!Array.isArray(value)) return undefined;
  if (schema.uniqueItems && new Set(value.map(canonicalJson)).size < value.length)
    return 'must not have the same item twice';
  return countProblem(value.length, [schema.minItems, schema.maxItems], 'items');
}

function countProblem(
  count: number,
  [fewest = 0, most = Infinity]: (number | undefined)[],
  unit: string,
): string | undefined {
  if (count < fewest) return fewest === 1 ? 'must not be empty' : `must have at least ${fewest} ${unit}`;
  return count > most ? `must have at most ${most} ${unit}` : undefined;
}

function logicProblem(schema: ValueSchema, value: Json): string | undefined {
  if (schema.not && !findViolation(schema.not, value)) return `must not fit ${show(schema.not as Json)}`;
  for (const word of ['anyOf', 'oneOf'] as const) {
    const problems = schema[word]?.map((part) => findViolation(part, value)?.problem);
    if (problems?.every(Boolean)) return problems.join(', or ');
    if (word === 'oneOf' && problems && problems.filter((problem) => !problem).length > 1)
      return 'must fit only one of its oneOf';
  }
  return undefined;
}

function itemViolation({ items }: ValueSchema, value: Json, path: Path): Violation | undefined {
  if (!items || !Array.isArray(value)) return undefined;
  return value.map((item, index) => findViolation(items, item, [...path, index])).find(Boolean);
}

function entryViolation(schema: ValueSchema, map: JsonObject, path: Path): Violation | undefined {
  const { properties = {}, additionalProperties: others = true, propertyNames } = schema;
  for (const [key, value] of Object.entries(map)) {
    const rule = own(properties, key) ?? others;
    if (rule === false)
      return {
        path: [...path, key],
        problem: `is not a known key${didYouMeanOneOf(key, Object.keys(properties))}`,
      };
    const badName = propertyNames && findViolation(propertyNames, key);
    if (badName) return { path: [...path, key], problem: `is a key that ${badName.problem}` };
    const violation = rule === true ? undefined : findViolation(rule, value, [...path, key]);
    if (violation) return violation;
  }
  const missing = schema.required?.find((key) => childOf(map, key) === undefined);
  return missing === undefined ? undefined : { path, problem: `must have the key ${missing}` };
}

/** Fills in the defaults of a map's named entries, at every level. */
export function withDefaults({ items, properties = {} }: ValueSchema, value: Json): Json {
  if (Array.isArray(value)) return items ? value.map((item) => withDefaults(items, item)) : value;
  if (!isJsonObject(value)) return value;
  const named = Object.entries(properties).flatMap(([key, schema]): [string, Json][] => {
    const entry = Object.hasOwn(value, key) ? value[key] : schema.default;
    return entry === undefined ? [] : [[key, withDefaults(schema, entry)]];
  });
  return { ...value, ...Object.fromEntries(named) };
}
