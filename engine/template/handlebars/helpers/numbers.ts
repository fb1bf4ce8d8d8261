// Defines the helpers for arithmetic and for converting text to numbers.
import { parseQuantity } from '../../../api/quantity.ts';
import { parseDuration } from '../../../util/duration.ts';
import { InputError } from '../../../util/errors.ts';
import type { Json } from '../../../util/json.ts';
import { asText } from '../../data.ts';
import { excerpt } from '../../source.ts';
import { binary, needNumber, unary, type Helper, type HelperTable } from './helper.ts';

function exact(result: number): number {
  // Adding zero turns -0 into 0.
  if (Math.abs(result) <= Number.MAX_SAFE_INTEGER) return result + 0;
  throw new InputError('the result cannot be held exactly (the limit is 2^53)');
}

function fold(combine: (a: number, b: number) => number): Helper {
  return {
    arity: [2, Infinity],
    call: (args) => args.map((arg) => needNumber(arg)).reduce((a, b) => exact(combine(a, b))),
  };
}

function divisor(value: Json): number {
  if (needNumber(value) === 0) throw new InputError('division by zero');
  return needNumber(value);
}

function divide(a: Json, b: Json): number {
  const quotient = needNumber(a) / divisor(b);
  return exact(Number.isInteger(a) && Number.isInteger(b) ? Math.trunc(quotient) : quotient);
}

function parsed(value: Json, parse: (text: string) => number | undefined, form: string): number {
  const result = parse(asText(value).trim());
  if (result === undefined) throw new InputError(`"${excerpt(asText(value), 60)}" is not ${form}`);
  return exact(result);
}

function toNumber(value: Json): number {
  return parsed(
    value,
    (text) => (/^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : undefined),
    'a number',
  );
}

export const numberHelpers: HelperTable = {
  add: fold((a, b) => a + b),
  sub: binary((a, b) => exact(needNumber(a) - needNumber(b))),
  mul: fold((a, b) => a * b),
  div: binary(divide),
  mod: binary((a, b) => exact(needNumber(a) % divisor(b))),
  min: fold(Math.min),
  max: fold(Math.max),
  floor: unary((value) => exact(Math.floor(needNumber(value)))),
  ceil: unary((value) => exact(Math.ceil(needNumber(value)))),
  round: unary((value) => exact(Math.round(needNumber(value)))),
  int: unary((value) => exact(Math.trunc(toNumber(value)))),
  number: unary(toNumber),
  quantity: unary((value) => parsed(value, parseQuantity, 'a quantity such as 512Mi')),
  seconds: unary((value) => parsed(value, parseDuration, 'a duration such as 1m30s') / 1000),
};
