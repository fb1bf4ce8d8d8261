// Limits the cost of evaluating a CEL expression. The library has no limit, so this module counts every
// function call and every loop iteration.
import type { CelValue } from '@bufbuild/cel';
import { Limits } from '../../api/limits.ts';
import { InputError } from '../../util/errors.ts';
import { cel } from './values.ts';

const CHARACTERS_PER_UNIT = 32;
// Evaluation is synchronous, so one global counter is enough.
let spent = 0;

export function charge(cost: number): void {
  spent += cost;
  if (spent > Limits.celCost) throw tooCostly();
}

export function chargeText(characters: number): void {
  charge(characters / CHARACTERS_PER_UNIT);
}

/** `||` and `exists` swallow errors, so the limit is checked again at the end. */
export function withCostLimit<T>(evaluate: () => T): T {
  spent = 0;
  const result = evaluate();
  charge(0);
  return result;
}

function tooCostly(): InputError {
  return new InputError(
    `it exceeds the cost limit of ${Limits.celCost} operations: check for loops within loops`,
  );
}

const weights = new WeakMap<object, number>();

/** Returns the cost of visiting a whole value. Shared parts count each time, but are measured only once. */
export function weigh(value: CelValue | undefined): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return 1 + value.length / CHARACTERS_PER_UNIT;
  if (typeof value !== 'object' || value === null) return 1;
  const { isCelList, isCelMap } = cel();
  if (!isCelList(value) && !isCelMap(value)) return 1;
  let weight = weights.get(value);
  if (weight === undefined) {
    weight = 1;
    for (const item of value.values()) weight += weigh(item);
    weights.set(value, weight);
  }
  return weight;
}

/** Returns the cost of calling the named function with these operands. */
export function costOfCall(name: string, operands: (CelValue | undefined)[]): number {
  const [first, second] = operands;
  if (name === '_==_' || name === '_!=_')
    return first === null || second === null ? 1 : Math.min(weigh(first), weigh(second));
  if (name === '@in') return cel().isCelList(second) ? weigh(second) : 1;
  if (name === 'size' || name === 'type' || name === 'dyn')
    return typeof first === 'string' ? weigh(first) : 1;
  const cost = operands.reduce((sum: number, operand) => sum + weigh(operand), -operands.length + 1);
  return name === 'matches' ? cost * CHARACTERS_PER_UNIT : cost;
}
