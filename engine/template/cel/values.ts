// Converts between JSON and the CEL library's values.
import type { CelInput, CelResult, CelValue } from '@bufbuild/cel';
import { compareText } from '../../util/compare.ts';
import { InputError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { celLibrary } from '../libraries.ts';

/** Whole numbers become CEL's `int`, as in Kubernetes. */
export function toCel(value: Json | undefined): CelInput {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value ?? null;
  const { celList, celMap } = cel();
  if (Array.isArray(value)) return celList(value.map(toCel));
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  // The server sorts keys when it stores a map, and a loop must have the same order before and after that.
  entries.sort(([a], [b]) => compareText(a, b));
  return celMap(new Map(entries.map(([key, item]) => [key, toCel(item)])));
}

/** The value of `outputs`, in which a task that has not run reads as an empty map. */
export class OutputsByTask extends Map<string, CelInput> {
  override get(task: string): CelInput {
    return super.get(task) ?? toCel({});
  }
}

/** A map whose entries are computed when they are read. */
export class LazyMap extends Map<string, CelInput> {
  readonly #compute: (key: string) => CelResult;

  constructor(compute: (key: string) => CelResult) {
    super();
    this.#compute = compute;
  }

  override get(key: string): CelInput {
    const result = this.#compute(key);
    if (cel().isCelError(result)) throw result;
    return result;
  }
}

export function fromCel(value: CelValue): Json {
  const { isCelList, isCelMap, isCelUint, celType } = cel();
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number' || typeof value === 'bigint') return exactNumber(value);
  if (isCelUint(value)) return exactNumber(value.value);
  if (isCelList(value)) return Array.from(value, fromCel);
  if (isCelMap(value)) {
    return Object.fromEntries(
      Array.from(value, ([key, item]) => [String(isCelUint(key) ? key.value : key), fromCel(item)]),
    );
  }
  throw new InputError(`the result is a ${celType(value).name}: convert it with string()`);
}

function exactNumber(value: number | bigint): number {
  if (typeof value === 'number' ? Number.isFinite(value) : Number.isSafeInteger(Number(value)))
    return Number(value);
  throw new InputError('the result is a number that cannot be held exactly: convert it with string()');
}

let library: ReturnType<typeof celLibrary> | undefined;

export function cel(): ReturnType<typeof celLibrary> {
  return (library ??= celLibrary());
}
