// Defines the helpers that compare values.
import { InputError } from '../../../util/errors.ts';
import { sameJson, type Json } from '../../../util/json.ts';
import { isTruthy, typeName } from '../../data.ts';
import { binary, unary, type HelperTable } from './helper.ts';

/** The evaluator reports this as a TypeClashError, with the place of the call. */
export class ScalarMismatchError extends InputError {}

/** Refuses to compare `"3"` with `3`, because that is nearly always a mistake. */
export function equal(a: Json, b: Json): boolean {
  const scalars = typeof a !== 'object' && typeof b !== 'object';
  if (scalars && typeof a !== typeof b) throw mismatch(a, b);
  return scalars ? a === b : sameJson(a, b);
}

export function compare(a: Json, b: Json): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (typeof a === 'string' && typeof b === 'string') return Number(a > b) - Number(a < b);
  throw mismatch(a, b);
}

function mismatch(a: Json, b: Json): InputError {
  return new (typeof a !== 'object' && b !== null ? ScalarMismatchError : InputError)(
    `cannot compare ${typeName(a)} with ${typeName(b)}: check the types, or convert one with int or string`,
  );
}

export const comparisonHelpers: HelperTable = {
  eq: binary(equal),
  ne: binary((a, b) => !equal(a, b)),
  lt: binary((a, b) => compare(a, b) < 0),
  le: binary((a, b) => compare(a, b) <= 0),
  gt: binary((a, b) => compare(a, b) > 0),
  ge: binary((a, b) => compare(a, b) >= 0),
  not: unary((value) => !isTruthy(value)),
};
