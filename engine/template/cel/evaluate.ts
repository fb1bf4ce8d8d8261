// Evaluates CEL expressions against a scope, and rewrites the library's errors so that they show no secret.
import type { CelInput } from '@bufbuild/cel';
import { InputError } from '../../util/errors.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import { didYouMean } from '../../util/suggest.ts';
import { MissingKeyError, typeName } from '../data.ts';
import { isScopeName, SCOPE_NAMES, secretNames, type Scope } from '../scope.ts';
import { excerpt } from '../source.ts';
import { charge, weigh, withCostLimit } from './cost.ts';
import { compileCel, type Program, type Read } from './program.ts';
import { cel, fromCel, OutputsByTask, toCel } from './values.ts';

export { MissingKeyError };

/** An expression combines types that do not fit, so it would fail with any values. */
export class CelTypeError extends InputError {}

/** `extra` adds names such as `object` or `stdout`. A missing field or key throws MissingKeyError. */
export function evaluate(expression: string, scope: Scope, extra: JsonObject = {}): Json {
  const program = compileCel(expression);
  try {
    const names = bind(program, scope, extra);
    const result = withCostLimit(() => program.run(names));
    if (cel().isCelError(result)) throw explain(result.message, program, scope);
    charge(weigh(result));
    return fromCel(result);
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

export function readsSecret({ name, path: [key] }: Read, scope: Pick<Scope, 'secrets'>): boolean {
  const secrets = secretNames(scope, name);
  return key === undefined ? secrets.length > 0 : secrets.includes(key);
}

/** Converts only the names that the expression reads. */
function bind(program: Program, scope: Scope, extra: JsonObject): Record<string, CelInput> {
  const names = Object.create(null) as Record<string, CelInput>;
  for (const { name } of program.reads) {
    if (name in names) continue;
    if (Object.hasOwn(extra, name)) names[name] = toCel(extra[name]);
    else if (name === 'outputs') {
      names[name] = new OutputsByTask(
        Object.entries(scope.outputs).map(([task, outputs]) => [task, toCel(outputs)]),
      );
    } else if (!isScopeName(name)) {
      throw new InputError(
        `unknown name ${name}${didYouMean(name, [...SCOPE_NAMES, ...Object.keys(extra)])}`,
      );
    } else if (scope[name] === undefined) throw new InputError(`${name} has a value only under forEach`);
    else names[name] = toCel(scope[name]);
  }
  return names;
}

function explain(message: string, program: Program, scope: Scope): InputError {
  const secret = program.reads.some((read) => readsSecret(read, scope));
  const key = /^field not found: (.*)/s.exec(message)?.[1];
  if (key !== undefined) {
    const shown = secret && !program.source.text.includes(key) ? 'of that name' : excerpt(key);
    const early =
      scope.previous === null &&
      program.reads.some(({ name, path }) => name === 'previous' && path[0] === key);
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
