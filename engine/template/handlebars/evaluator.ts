// Evaluates the expressions in a template: paths, literals and helper calls.
import { InputError } from '../../util/errors.ts';
import { isJsonObject } from '../../util/json.ts';
import { didYouMean } from '../../util/suggest.ts';
import { type Budget, OverBudgetError } from '../budget.ts';
import { MissingKeyError, sizeOf, typeName } from '../data.ts';
import { isAddedName, isPlaceholder, isScopeName, isUnknownName, placeholder, type Scope } from '../scope.ts';
import { SourceError, TypeClashError } from '../source.ts';
import { fieldOf, isSecret, nonSecret, scopeValue, type Value } from '../value.ts';
import { variableValue } from '../variable-value.ts';
import { ScalarMismatchError } from './helpers/comparison.ts';
import type { FormContext } from './helpers/forms.ts';
import type { Helper } from './helpers/helper.ts';
import { helpers } from './helpers/table.ts';
import type { CallExpression, Expression, PathExpression } from './tree.ts';

/** What stays the same during the rendering of one template. */
export interface Environment {
  scope: Scope;
  budget: Budget;
  /** The variables that have been evaluated so far. */
  variables: Map<string, Value>;
  file(name: string): string;
  fileNames: ReadonlySet<string>;
}

/** The names and values that the blocks and partials around an expression define. */
export interface Bindings {
  names: ReadonlyMap<string, Value>;
  /** The values of `this`, innermost last. */
  contexts: readonly Value[];
  /** Whether `this` has been given no name, so that its fields are read by their bare names. */
  bare?: boolean;
  /** The values of `@index`, `@key`, `@first` and `@last` for each loop, innermost last. */
  loops: readonly Record<string, Value>[];
}

class AbsentError extends SourceError {}

/** Evaluates expressions whose names and helpers have been checked. */
export class Evaluator implements FormContext {
  readonly bindings: Bindings;
  readonly #environment: Environment;
  #optional = false;
  #unknownReads = 0;

  constructor(environment: Environment, bindings: Bindings = { names: new Map(), contexts: [], loops: [] }) {
    this.#environment = environment;
    this.bindings = bindings;
  }

  inside(
    names: [string, Value][],
    context?: Value,
    loop?: Record<string, Value>,
    bare = names.length === 0,
  ): Evaluator {
    const outer = this.bindings;
    return new Evaluator(this.#environment, {
      names: names.length > 0 ? new Map([...outer.names, ...names]) : outer.names,
      contexts: context ? [...outer.contexts, context] : outer.contexts,
      bare: context ? bare : outer.bare,
      loops: loop ? [...outer.loops, loop] : outer.loops,
    });
  }

  evaluate(expression: Expression): Value {
    this.#environment.budget.step(expression.place);
    if (expression.kind === 'literal') return nonSecret(expression.value);
    const before = this.#unknownReads;
    try {
      const value = expression.kind === 'path' ? this.#path(expression) : this.#call(expression);
      return this.#unknownReads > before ? { ...value, unknown: true } : value;
    } catch (error) {
      // An expression that fails on a placeholder may still work on the real value.
      if (this.#unknownReads === before || !this.#mayUsePlaceholder(error)) throw error;
      return { ...nonSecret(placeholder('value')), unknown: true };
    }
  }

  #mayUsePlaceholder(error: unknown): boolean {
    if (error instanceof AbsentError) return !this.#optional;
    return error instanceof SourceError && !(error instanceof OverBudgetError);
  }

  evaluateOptional(expression: Expression): Value {
    const before = this.#optional;
    this.#optional = true;
    try {
      return this.evaluate(expression);
    } catch (error) {
      if (error instanceof AbsentError) return nonSecret(null);
      throw error;
    } finally {
      this.#optional = before;
    }
  }

  file(name: string): string {
    return this.#environment.file(name);
  }

  get fileNames(): ReadonlySet<string> {
    return this.#environment.fileNames;
  }

  isUnknown(value: Value): boolean {
    const { placeholders, unknown } = this.#environment.scope;
    // In a prediction, a user's text that looks like a placeholder is only text.
    return Boolean(placeholders) && (!unknown || value.unknown === true) && isPlaceholder(value.json);
  }

  #path(path: PathExpression): Value {
    const [start, parts] = this.#start(path);
    const unknown = start.unknown && this.#environment.scope.unknown !== undefined;
    if (unknown) this.#unknownReads++;
    return parts.reduce(
      (value, key) => fieldOf(value, key) ?? this.#missing(path, { ...value, unknown }, key),
      start,
    );
  }

  #start(path: PathExpression): [Value, string[]] {
    const { names, contexts, loops } = this.bindings;
    const [first = '', ...rest] = path.parts;
    const bound =
      path.from === 'loop' ? loops.at(-1 - path.up)?.[first] : path.from === 'name' && names.get(first);
    if (bound) return [bound, rest];
    const context = contexts.at(-1 - path.up);
    if (context && (path.from === 'this' || (path.from === 'name' && this.#isField(path, context))))
      return [context, path.parts];
    const { scope } = this.#environment;
    if (first === 'variables') return [this.#variable(path), rest.slice(1)];
    const value = isScopeName(first) ? scopeValue(scope, first) : undefined;
    if (!value) throw new AbsentError(path.place, `${first} has a value only under forEach`);
    return [isUnknownName(scope, first, rest[0]) ? { ...value, unknown: true } : value, rest];
  }

  /** Whether a bare name means a field of `this`. */
  #isField({ parts: [first = '', second] }: PathExpression, context: Value): boolean {
    if (first === 'variables') return !this.#environment.scope.variables?.texts.has(second ?? '');
    if (!isAddedName(first) || !this.bindings.bare) return !isScopeName(first);
    return second === undefined || fieldOf(context, first) !== undefined || this.isUnknown(context);
  }

  #variable({ parts: [, name = ''], place }: PathExpression): Value {
    const { scope, variables } = this.#environment;
    try {
      const value = variables.get(name) ?? variableValue(name, scope);
      variables.set(name, value);
      return value;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      throw new (error instanceof MissingKeyError ? AbsentError : SourceError)(place, error.message);
    }
  }

  #missing(path: PathExpression, parent: Value, key: string): Value {
    const { json, task } = parent;
    if (this.isUnknown(parent)) return parent;
    const { placeholders, unknown } = this.#environment.scope;
    const ofRun = task === undefined ? path.parts[0] === 'steps' && path.text : `outputs.${task}.${key}`;
    if (ofRun && placeholders && !this.#optional) {
      if (unknown) this.#unknownReads++;
      return nonSecret(placeholder(ofRun));
    }
    const hint = isJsonObject(json) && parent.secret !== true ? didYouMean(key, Object.keys(json)) : '';
    let reason = isJsonObject(json) ? `there is no key ${key}` : `${typeName(json)} has no ${key}`;
    if (task !== undefined) reason = `task ${task} has given no output ${key} in this run`;
    if (json === null && path.parts[0] === 'previous')
      reason = 'previous is null until the first rollout is complete';
    throw new AbsentError(
      path.place,
      `cannot read ${path.text}: ${reason}${hint || '; use default if it is optional'}`,
    );
  }

  #call(call: CallExpression): Value {
    const helper = helpers.get(call.helper);
    if (!helper) throw new SourceError(call.place, `unknown helper ${call.helper}`);
    if ('call' in helper) return this.#apply(call, helper);
    try {
      return helper.form(this, ...call.args);
    } catch (error) {
      throw error instanceof InputError && !(error instanceof SourceError)
        ? new SourceError(call.place, error.message)
        : error;
    }
  }

  #apply(call: CallExpression, helper: Helper): Value {
    const { budget } = this.#environment;
    const args = call.args.map((arg) => this.evaluate(arg));
    const secret = args.some(isSecret);
    const inputs = args.map(({ json }) => json);
    budget.step(call.place, sizeOf(inputs));
    let json;
    try {
      json = helper.call(inputs);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const unknown = args.find((arg) => this.isUnknown(arg));
      if (unknown) return { json: unknown.json, secret };
      const problem = secret
        ? `cannot take ${inputs.map(typeName).join(' and ')} (the value is secret)`
        : error.message;
      const isClash = error instanceof ScalarMismatchError && !secret;
      throw new (isClash ? TypeClashError : SourceError)(call.place, `${call.helper}: ${problem}`);
    }
    const size = sizeOf(json);
    budget.step(call.place, Array.isArray(json) ? size + json.length * 16 : size);
    return { json, secret };
  }
}
