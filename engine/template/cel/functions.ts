// Builds the CEL environment: the standard functions and kplan's own, each with its cost counted.
import type { CelEnv, CelFunc, CelInput, CelList, CelValue } from '@bufbuild/cel';
import { parseQuantity } from '../../api/quantity.ts';
import { InputError } from '../../util/errors.ts';
import { range } from '../handlebars/helpers/collections.ts';
import { celExtensions } from '../libraries.ts';
import { compilePattern } from '../pattern.ts';
import { excerpt } from '../source.ts';
import { charge, chargeText, costOfCall } from './cost.ts';
import { objectFunctions } from './object-functions.ts';
import { cel, toCel } from './values.ts';

/** The functions that program.ts inserts into loops. Authors cannot write these names. */
export const PASS = '@pass';
export const APPEND = '@append';

let environment: CelEnv | undefined;

export function celEnvironment(): CelEnv {
  if (environment) return environment;
  const { celEnv } = cel();
  const own = [
    ...listFunctions(),
    ...extremes(),
    ...objectFunctions(),
    ...quantityFunctions(),
    ...mixedArithmetic(),
    ...textFunctions(),
  ];
  const all = celEnv({ funcs: [...celExtensions().strings, ...own] }).funcs;
  environment = celEnv({ funcs: [...Array.from(all, metered), ...loopFunctions()] });
  return environment;
}

function metered(original: CelFunc): CelFunc {
  const { celFunc, celMethod, isCelError } = cel();
  const { name, target, arguments: parameters, result } = original;
  function call(self: CelValue | undefined, args: CelValue[]): CelInput {
    charge(costOfCall(name, target ? [self, ...args] : args));
    refuseMixedComparison(name, args);
    if (name === 'replace' || name === 'join') chargeText(growthOf(self, args));
    const value = original.call(0, self, args);
    if (isCelError(value)) throw value;
    return value ?? null;
  }
  if (!target) return celFunc(name, parameters, result, (...args: CelValue[]) => call(undefined, args));
  return celMethod(name, target, parameters, result, function (this: CelValue, ...args: CelValue[]) {
    return call(this, args);
  });
}

/** Returns the most characters that `replace` or `join` can add, so that they are charged in advance. */
function growthOf(self: CelValue | undefined, [first, second]: CelValue[]): number {
  if (typeof first !== 'string') return 0;
  if (typeof self !== 'string') return (self as CelList).size * first.length;
  return (self.split(first).length - 1) * (typeof second === 'string' ? second.length + 32 : 0);
}

function refuseMixedComparison(name: string, [left, right]: CelValue[]): void {
  if (name === '_==_' || name === '_!=_') refuseMixed(left, right);
  else if (name === '@in' && cel().isCelList(right)) for (const item of right) refuseMixed(left, item);
}

function refuseMixed(left: CelValue | undefined, right: CelValue | undefined): void {
  if ((typeof left === 'string') === (typeof right === 'string')) return;
  const other = typeof left === 'string' ? right : left;
  if (typeof other === 'boolean')
    throw new InputError('cannot compare a string with a boolean: convert one with bool() or string()');
  if (typeof other === 'number' || typeof other === 'bigint' || cel().isCelUint(other)) {
    throw new InputError('cannot compare a string with a number: convert one with int() or string()');
  }
}

function loopFunctions(): CelFunc[] {
  const { celFunc, celList, CelScalar, listType } = cel();
  const { DYN, INT } = CelScalar;
  const LIST = listType(DYN);
  const growing = new WeakMap<CelList, CelValue[]>();
  return [
    celFunc(PASS, [DYN, INT], DYN, (condition, cost) => {
      charge(Number(cost));
      return condition;
    }),
    // The library chains one list per item, which is quadratic to read and overflows the stack.
    celFunc(APPEND, [LIST, LIST], LIST, (list, more) => {
      const items = growing.get(list) ?? [...list];
      items.push(...more);
      const result = growing.has(list) ? list : celList(items);
      growing.set(result, items);
      return result;
    }),
  ];
}

function listFunctions(): CelFunc[] {
  const { celFunc, celMethod, CelScalar, listType, mapType } = cel();
  const { BOOL, DYN, INT, STRING } = CelScalar;
  const LIST = listType(DYN);
  return [
    celFunc('range', [INT, INT], LIST, (from, to) => {
      const items = range(0, Number(to - from));
      charge(items.length);
      return items.map((offset) => from + BigInt(offset));
    }),
    celMethod('reverse', LIST, [], LIST, function () {
      return [...this].reverse();
    }),
    // The library treats a key whose value is null as absent.
    celFunc('@in', [STRING, mapType(DYN, DYN)], BOOL, (key, map) => map.get(key) !== undefined),
  ];
}

/** `min` and `max` take numbers or a list of them. As in Kubernetes, they are also methods of a list. */
function extremes(): CelFunc[] {
  const { celFunc, celMethod, CelScalar, listType } = cel();
  const { DYN } = CelScalar;
  const LIST = listType(DYN);
  return (['min', 'max'] as const).flatMap((name) => {
    const choose = (...items: CelValue[]): CelInput => extremeOf(name, items);
    return [
      celFunc(name, [LIST], DYN, (list) => extremeOf(name, [...list])),
      celFunc(name, [DYN, DYN], DYN, choose),
      celFunc(name, [DYN, DYN, DYN], DYN, choose),
      celMethod(name, LIST, [], DYN, function () {
        return extremeOf(name, [...this]);
      }),
    ];
  });
}

function extremeOf(name: 'min' | 'max', items: CelValue[]): CelInput {
  const numbers = items.filter((item) => typeof item === 'number' || typeof item === 'bigint');
  if (items.length === 0) throw new InputError(`${name}() needs at least one number, but the list is empty`);
  // Outputs are often text, in which "9" would be greater than "10".
  if (numbers.length < items.length) throw new InputError(`${name}() takes numbers: convert text with int()`);
  return numbers.reduce((best, item) => ((name === 'min' ? item < best : item > best) ? item : best));
}

function textFunctions(): CelFunc[] {
  const { celFunc, celMethod, CelScalar } = cel();
  const { BOOL, STRING } = CelScalar;
  return [
    celMethod('reverse', STRING, [], STRING, function () {
      return Array.from(this).reverse().join('');
    }),
    celMethod('matches', STRING, [STRING], BOOL, function (pattern) {
      return compilePattern(pattern).test(this);
    }),
    celFunc('matches', [STRING, STRING], BOOL, (text, pattern) => compilePattern(pattern).test(text)),
  ];
}

/** A quantity is a plain number, so it compares with `<`; Kubernetes' methods work on it too. */
function quantityFunctions(): CelFunc[] {
  const { celFunc, celMethod, CelScalar } = cel();
  const { BOOL, DOUBLE, DYN, INT, STRING } = CelScalar;
  const quantity = (text: string): CelInput => {
    const amount = parseQuantity(text);
    if (amount === undefined) throw new InputError(`"${excerpt(text, 60)}" is not a quantity such as 512Mi`);
    return toCel(amount);
  };
  const comparisons = {
    isGreaterThan: (d: number) => d > 0,
    isLessThan: (d: number) => d < 0,
    compareTo: (d: number) => BigInt(Math.sign(d)),
  };
  const methods = [INT, DOUBLE].flatMap((self) => [
    celMethod('asApproximateFloat', self, [], DOUBLE, function () {
      return Number(this);
    }),
    ...Object.entries(comparisons).flatMap(([name, judge]) =>
      [INT, DOUBLE].map((other) =>
        celMethod(name, self, [other], DYN, function (amount) {
          return judge(Number(this) - Number(amount));
        }),
      ),
    ),
  ]);
  return [
    celFunc('quantity', [STRING], DYN, quantity),
    ...[INT, DOUBLE].map((type) => celFunc('quantity', [type], DYN, (amount) => amount)),
    celFunc('isQuantity', [STRING], BOOL, (text) => parseQuantity(text) !== undefined),
    celMethod('asInteger', INT, [], INT, function () {
      return this;
    }),
    ...methods,
  ];
}

/** JSON cannot tell 2.0 from 2, so a `number` parameter may arrive as either type. */
function mixedArithmetic(): CelFunc[] {
  const { celFunc, CelScalar } = cel();
  const { DOUBLE, INT } = CelScalar;
  const operators: Record<string, (a: number, b: number) => number> = {
    '_+_': (a, b) => a + b,
    '_-_': (a, b) => a - b,
    '_*_': (a, b) => a * b,
    '_/_': (a, b) => a / b,
  };
  return Object.entries(operators).flatMap(([name, operate]) => [
    celFunc(name, [INT, DOUBLE], DOUBLE, (a, b) => operate(Number(a), b)),
    celFunc(name, [DOUBLE, INT], DOUBLE, (a, b) => operate(a, Number(b))),
  ]);
}
