// Evaluates CEL expressions against a scope, and rewrites the library's errors so that they show no secret.
import type { CelInput, CelResult, CelValue } from '@bufbuild/cel';
import { Limits } from '../../api/limits.ts';
import { InputError } from '../../util/errors.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import { didYouMean } from '../../util/suggest.ts';
import { MissingKeyError, typeName } from '../data.ts';
import { unknownVariable } from '../references.ts';
import { isScopeName, readsSecret, SCOPE_NAMES, type Scope } from '../scope.ts';
import { excerpt } from '../source.ts';
import { charge, weigh, withCostLimit } from './cost.ts';
import { celEnvironment } from './functions.ts';
import { compileCel, type Program, type Read } from './program.ts';
import { chainOf, childrenOf, type Expr } from './tree.ts';
import { cel, fromCel, LazyMap, OutputsByTask, toCel } from './values.ts';

export { MissingKeyError, readsSecret };

/** An expression combines types that do not fit, so it would fail with any values. */
export class CelTypeError extends InputError {}

/** `extra` adds names such as `object` or `stdout`. A missing field or key throws MissingKeyError. */
export function evaluate(expression: string, scope: Scope, extra: JsonObject = {}): Json {
  return evaluateAs(fromCel, expression, scope, extra);
}

/** Throws if the variable cannot be evaluated. It may give what JSON cannot hold, such as a duration. */
export function tryVariable(name: string, scope: Scope): void {
  evaluateAs(() => null, `variables.${name}`, scope, {});
}

/** Evaluates a part of an expression, which must hold no loop. Returns undefined if that fails. */
export function evaluateNode(node: Expr, scope: Scope): CelResult | undefined {
  const readsOf = (part: Expr): Pick<Read, 'name' | 'path'>[] => {
    const chain = chainOf(part);
    return chain ? [chain] : childrenOf(part).flatMap(readsOf);
  };
  const reads = readsOf(node).filter(({ name }) => name === 'variables' || isScopeName(name));
  try {
    return withCostLimit(() =>
      new Evaluation(scope, {}).run({ reads, run: cel().plan(celEnvironment(), node) }),
    );
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function evaluateAs(
  convert: (value: CelValue) => Json,
  expression: string,
  scope: Scope,
  extra: JsonObject,
): Json {
  const program = compileCel(expression);
  try {
    const evaluation = new Evaluation(scope, extra);
    const result = withCostLimit(() => evaluation.run(program));
    if (cel().isCelError(result)) {
      const error = explain(result.message, program, scope);
      const variable = evaluation.origins.get(result);
      if (variable !== undefined && expression !== `variables.${variable}`)
        error.message += `, in variables.${variable}`;
      throw error;
    }
    charge(weigh(result));
    return convert(result);
  } catch (error) {
    if (error instanceof InputError)
      error.message = `cannot evaluate \`${excerpt(expression)}\`: ${error.message}`;
    throw error;
  }
}

export function evaluateCondition(expression: string, scope: Scope, extra?: JsonObject): boolean {
  const result = evaluate(expression, scope, extra);
  if (typeof result === 'boolean') return result;
  throw new CelTypeError(`\`${excerpt(expression)}\` must give true or false, but gives ${typeName(result)}`);
}

export function evaluateList(expression: string, scope: Scope, extra?: JsonObject): Json[] {
  const result = evaluate(expression, scope, extra);
  if (Array.isArray(result)) return result;
  throw new CelTypeError(`\`${excerpt(expression)}\` must give a list, but gives ${typeName(result)}`);
}

/** Runs one expression and the variables that it reads, each at most once, under one cost limit. */
class Evaluation {
  /** The variable in which each error arose. */
  readonly origins = new WeakMap<Error, string>();
  readonly #scope: Scope;
  readonly #extra: JsonObject;
  readonly #names = Object.create(null) as Record<string, CelInput>;
  /** The result is undefined while the variable is being evaluated. */
  readonly #results = new Map<string, CelResult | undefined>();
  #depth = 0;

  constructor(scope: Scope, extra: JsonObject) {
    this.#scope = scope;
    this.#extra = extra;
  }

  /** Converts only the names that the expression reads. */
  run(program: Pick<Program, 'run'> & { reads: Pick<Read, 'name' | 'path'>[] }): CelResult {
    for (const { name, path } of program.reads) {
      if (name === 'variables' && !Object.hasOwn(this.#extra, name)) this.#bindVariable(path[0]);
      else if (!(name in this.#names)) this.#names[name] = this.#convert(name);
    }
    return program.run(this.#names);
  }

  #convert(name: string): CelInput {
    const [scope, extra] = [this.#scope, this.#extra];
    if (Object.hasOwn(extra, name)) return toCel(extra[name]);
    if (name === 'outputs')
      return new OutputsByTask(Object.entries(scope.outputs).map(([task, each]) => [task, toCel(each)]));
    if (!isScopeName(name))
      throw new InputError(
        `unknown name ${name}${didYouMean(name, [...SCOPE_NAMES, ...Object.keys(extra)])}`,
      );
    if (name === 'steps') return toCel(scope.steps ?? {});
    if (scope[name] === undefined) throw new InputError(`${name} has a value only under forEach`);
    return toCel(scope[name]);
  }

  #bindVariable(name: string | undefined): void {
    const problem = unknownVariable(name, this.#scope);
    if (problem || name === undefined) throw new InputError(problem ?? '');
    // The library first tries `a.b` as one name. An error that is found there gives way to `||` and `&&`.
    const get = (): CelResult => this.#variable(name);
    Object.defineProperty(this.#names, `variables.${name}`, { get, configurable: true });
    this.#names.variables ??= new LazyMap((key) => this.#variable(key));
  }

  #variable(name: string): CelResult {
    const { celError, isCelError } = cel();
    const known = this.#results.get(name);
    if (known !== undefined) return known;
    if (this.#results.has(name) || this.#depth > Limits.expressionDepth)
      return celError('variables form a cycle, or are nested too deeply');
    this.#results.set(name, undefined);
    this.#depth++;
    let result: CelResult;
    try {
      result = this.run(compileCel(this.#scope.variables?.texts.get(name) ?? ''));
    } catch (error) {
      result = celError(error);
    }
    this.#depth--;
    if (isCelError(result) && !this.origins.has(result)) this.origins.set(result, name);
    this.#results.set(name, result);
    return result;
  }
}

function explain(message: string, program: Program, scope: Scope): InputError {
  const secret = program.reads.some((read) => readsSecret(read, scope));
  const key = /^field not found: (.*)/s.exec(message)?.[1];
  if (key !== undefined) {
    const texts = scope.variables?.textsOf(program.source.text) ?? [program.source.text];
    const shown = secret && !texts.some((text) => text.includes(key)) ? 'of that name' : excerpt(key);
    const early =
      scope.previous === null &&
      texts
        .flatMap((text) => compileCel(text).reads)
        .some(({ name, path }) => name === 'previous' && path[0] === key);
    return new MissingKeyError(
      early ? 'previous is null until the first rollout is complete' : `there is no key ${shown}`,
    );
  }
  if (/^index -?\d+ out of bounds/.test(message))
    return new MissingKeyError('there is no item at that index');
  const [, name, types] = /^found no matching overload for '?(.+?)'? applied to '(.*)'$/.exec(message) ?? [];
  if (name) return new CelTypeError(`${name.replaceAll(/^[_@]|_$/g, '')} does not work on ${types}`);
  if (/^(cannot compare|type mismatch)/.test(message)) return new CelTypeError(message);
  // The library's other messages may quote a value.
  return new InputError(secret ? 'it fails on a secret value' : excerpt(message));
}
