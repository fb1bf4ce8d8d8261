// Defines the special forms: helpers that choose which arguments to evaluate, or that need more than their
// values.
import { InputError } from '../../../util/errors.ts';
import { asText, childOf, isTruthy } from '../../data.ts';
import { filesMatching } from '../../glob.ts';
import { fieldOf, isSecret, nonSecret, type Value } from '../../value.ts';
import type { Expression } from '../tree.ts';

/** What a special form can ask of the evaluator. */
export interface FormContext {
  evaluate(expression: Expression): Value;
  /** Like `evaluate`, but gives null where a key is missing. */
  isUnknown(value: Value): boolean;
  evaluateOptional(expression: Expression): Value;
  file(name: string): string;
  fileNames: ReadonlySet<string>;
}

/** A helper that receives its arguments unevaluated. */
export interface Form {
  arity: readonly [number, number];
  /** The arity has been checked, so the arguments that a form names are there. */
  form: (context: FormContext, ...args: Expression[]) => Value;
}

function isEmpty({ json }: Value): boolean {
  return json === null || json === '';
}

function shortCircuit(stopAt: boolean): Form {
  return {
    arity: [1, Infinity],
    form: (context, ...args) =>
      nonSecret(args.some((arg) => isTruthy(context.evaluate(arg).json) === stopAt) === stopAt),
  };
}

function refuse(message: Value): never {
  throw new InputError(isSecret(message) ? 'the message holds a secret' : asText(message.json));
}

const get: Form = {
  arity: [2, 2],
  form(context, container, key) {
    const name = context.evaluate(key);
    const parent = context.evaluate(container);
    // As in a path, a part of a placeholder is that placeholder.
    const value = context.isUnknown(parent)
      ? parent
      : (fieldOf(parent, asText(name.json)) ?? nonSecret(null));
    return isSecret(name) ? { json: value.json, secret: true } : value;
  },
};

export const forms: Record<string, Form> = {
  and: shortCircuit(false),
  or: shortCircuit(true),
  ternary: {
    arity: [3, 3],
    form: (context, condition, then, otherwise) =>
      context.evaluate(isTruthy(context.evaluate(condition).json) ? then : otherwise),
  },
  default: {
    arity: [2, 2],
    form(context, wanted, fallback) {
      const value = context.evaluateOptional(wanted);
      return isEmpty(value) ? context.evaluate(fallback) : value;
    },
  },
  required: {
    arity: [2, 2],
    form(context, wanted, message) {
      const value = context.evaluateOptional(wanted);
      return isEmpty(value) ? refuse(context.evaluate(message)) : value;
    },
  },
  fail: { arity: [1, 1], form: (context, message) => refuse(context.evaluate(message)) },
  get,
  lookup: get,
  has: {
    arity: [2, 2],
    form: (context, map, key) =>
      nonSecret(childOf(context.evaluate(map).json, asText(context.evaluate(key).json)) !== undefined),
  },
  file: {
    arity: [1, 1],
    form(context, path) {
      const name = context.evaluate(path);
      if (isSecret(name)) throw new InputError('a secret cannot name a file');
      return nonSecret(context.file(asText(name.json)));
    },
  },
  glob: {
    arity: [1, 1],
    form(context, argument) {
      const pattern = context.evaluate(argument);
      if (isSecret(pattern)) throw new InputError('a secret cannot name a file');
      const files = filesMatching(asText(pattern.json), context.fileNames);
      return nonSecret(Object.fromEntries(files.map(({ key, path }) => [key, context.file(path)])));
    },
  },
};
