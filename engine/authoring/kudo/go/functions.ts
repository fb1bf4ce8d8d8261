// Converts calls of Go's, Sprig's and KUDO's template functions into kplan helpers.
import { Unconvertible } from '../findings.ts';
import {
  argumentsOf,
  asInteger,
  asText,
  call,
  choose,
  concatenate,
  condition,
  equal,
  type Expression,
  literal,
  negate,
  typed,
  type ValueType,
} from '../templates/expression.ts';
import { print, printf, quote, spaced } from './printf.ts';

/** Takes exactly its named parameters, or at least those if it is in VARIADIC. */
type Conversion = (...args: Expression[]) => Expression;

/** Sprig takes the subject last, for pipes; kplan takes it first. */
const subjectFirst = {
  1:
    (type: ValueType, helper: string): Conversion =>
    (subject) =>
      call(type, helper, subject),
  2:
    (type: ValueType, helper: string): Conversion =>
    (other, subject) =>
      call(type, helper, subject, other),
};
const binary =
  (type: ValueType, helper: string): Conversion =>
  (a, b) =>
    call(type, helper, a, b);

function arithmetic(helper: string): Conversion {
  return (first, ...rest) =>
    rest.length > 0 ? call('integer', helper, ...[first, ...rest].map(asInteger)) : asInteger(first);
}

/** Go's `and` and `or` give back one of their arguments, not a boolean. */
function logic(helper: 'and' | 'or', values: Expression[]): Expression {
  const tests = values.map(condition);
  const test = tests.length > 1 ? call('boolean', helper, ...tests) : tests[0];
  if (test && values.every(({ type }) => type === 'boolean')) return test;
  const value = values.reduceRight((later, value) =>
    helper === 'and' ? choose(value, later, value) : choose(value, value, later),
  );
  return { ...value, test };
}

function orElse(value: Expression, fallback: Expression): Expression {
  // kplan's default keeps 0, false and empty collections, and Sprig's does not.
  if (value.type !== 'string' || value.kind === 'literal') return choose(value, value, fallback);
  return call(fallback.type === 'string' ? 'string' : 'unknown', 'default', value, fallback);
}

function asNumber(value: Expression): Expression {
  const inner = typed(value);
  return inner.type === 'integer' || inner.type === 'number' ? inner : call('number', 'number', value);
}

function indent(width: Expression, text: Expression): Expression {
  return call('string', 'indent', text, width);
}

function withoutSpace(text: Expression): Expression {
  return [' ', '\t', '\n', '\r'].reduce(
    (rest, space) => call('string', 'replace', rest, literal(space), literal('')),
    text,
  );
}

function slice(subject: Expression, ...bounds: Expression[]): Expression {
  return bounds.length > 0 ? call(subject.type, 'slice', subject, ...bounds.slice(0, 2)) : subject;
}

function append(list: Expression, item: Expression): Expression {
  return call('array', 'concat', list, call('array', 'list', item));
}

const length = subjectFirst[1]('integer', 'length');

const FIXED: Record<string, Conversion> = {
  not: negate,
  empty: negate,
  ne: (a, b) => negate(equal(a, b)),
  lt: binary('boolean', 'lt'),
  le: binary('boolean', 'le'),
  gt: binary('boolean', 'gt'),
  ge: binary('boolean', 'ge'),
  default: (fallback, value) => orElse(value, fallback),
  ternary: (then, otherwise, test) => choose(test, then, otherwise),
  fail: subjectFirst[1]('string', 'fail'),

  int: asInteger,
  int64: asInteger,
  atoi: asInteger,
  float64: asNumber,
  toString: asText,
  add1: (value) => call('integer', 'add', asInteger(value), literal(1)),
  sub: (a, b) => arithmetic('sub')(a, b),
  div: (a, b) => arithmetic('div')(a, b),
  mod: (a, b) => arithmetic('mod')(a, b),
  floor: (value) => call('integer', 'floor', asNumber(value)),
  ceil: (value) => call('integer', 'ceil', asNumber(value)),
  until: subjectFirst[1]('array', 'range'),
  untilStep: (from, to, step) =>
    call('array', 'range', from, to, ...(step.kind === 'literal' && step.value === 1 ? [] : [step])),

  upper: subjectFirst[1]('string', 'upper'),
  lower: subjectFirst[1]('string', 'lower'),
  title: subjectFirst[1]('string', 'capitalize'),
  trim: subjectFirst[1]('string', 'trim'),
  trimAll: subjectFirst[2]('string', 'trimAll'),
  trimPrefix: subjectFirst[2]('string', 'trimPrefix'),
  trimSuffix: subjectFirst[2]('string', 'trimSuffix'),
  nospace: withoutSpace,
  repeat: subjectFirst[2]('string', 'repeat'),
  trunc: subjectFirst[2]('string', 'truncate'),
  substr: (from, to, text) => {
    const isOpen = (bound: Expression): boolean => bound.kind === 'literal' && Number(bound.value) < 0;
    return call('string', 'slice', text, isOpen(from) ? literal(0) : from, ...(isOpen(to) ? [] : [to]));
  },
  replace: (old, replacement, text) => call('string', 'replace', text, old, replacement),
  contains: subjectFirst[2]('boolean', 'contains'),
  hasPrefix: subjectFirst[2]('boolean', 'startsWith'),
  hasSuffix: subjectFirst[2]('boolean', 'endsWith'),
  plural: (one, many, count) => choose(equal(count, literal(1)), one, many),
  indent,
  nindent: (width, text) => concatenate([literal('\n'), indent(width, text)]),
  regexMatch: subjectFirst[2]('boolean', 'matches'),
  splitList: subjectFirst[2]('array', 'split'),
  // Sprig gives a map with the keys _0, _1 and so on, which `fieldOf` reads from the list.
  split: subjectFirst[2]('map', 'split'),
  // Sprig takes text for a list of one.
  join: (separator, list) => (list.type === 'string' ? list : call('string', 'join', list, separator)),

  b64enc: subjectFirst[1]('string', 'base64'),
  b64dec: subjectFirst[1]('string', 'fromBase64'),
  sha256sum: subjectFirst[1]('string', 'sha256'),
  toJson: subjectFirst[1]('string', 'json'),
  toYaml: subjectFirst[1]('string', 'yaml'),
  urlquery: (value) =>
    call('string', 'replace', call('string', 'urlEncode', asText(value)), literal('%20'), literal('+')),

  len: length,
  first: subjectFirst[1]('unknown', 'first'),
  last: subjectFirst[1]('unknown', 'last'),
  rest: (list) => call('array', 'slice', list, literal(1)),
  initial: (list) =>
    call('array', 'slice', list, literal(0), call('integer', 'sub', length(list), literal(1))),
  append,
  push: append,
  prepend: (list, item) => call('array', 'concat', call('array', 'list', item), list),
  reverse: subjectFirst[1]('array', 'reverse'),
  uniq: subjectFirst[1]('array', 'unique'),
  sortAlpha: subjectFirst[1]('array', 'sort'),
  compact: (list) => call('array', 'without', list, ...['', null, false, 0].map(literal)),
  has: subjectFirst[2]('boolean', 'contains'),
  hasKey: binary('boolean', 'has'),
  keys: subjectFirst[1]('array', 'keys'),
  values: subjectFirst[1]('array', 'values'),
};

const VARIADIC: Record<string, Conversion> = {
  and: (first, ...rest) => logic('and', [first, ...rest]),
  or: (first, ...rest) => logic('or', [first, ...rest]),
  eq: (a, b, ...others) =>
    logic(
      'or',
      [b, ...others].map((other) => equal(a, other)),
    ),
  coalesce: (first, ...rest) => [first, ...rest].reduceRight((later, value) => orElse(value, later)),
  add: arithmetic('add'),
  mul: arithmetic('mul'),
  min: arithmetic('min'),
  max: arithmetic('max'),
  biggest: arithmetic('max'),
  print,
  printf,
  println: (...values) => concatenate([spaced(values), literal('\n')]),
  cat: (...values) => spaced(values),
  quote: (...values) => spaced(values.map(quote)),
  squote: (...values) => spaced(values.map((value) => concatenate([literal("'"), value, literal("'")]))),
  list: (...items) => call('array', 'list', ...items),
  tuple: (...items) => call('array', 'list', ...items),
  dict: (...entries) => call('map', 'dict', ...entries),
  concat: (first, ...rest) => (rest.length > 0 ? call('array', 'concat', first, ...rest) : first),
  slice,
  without: (list, ...items) => call('array', 'without', list, ...items),
  pick: (map, ...keys) => call('map', 'pick', map, ...keys),
  omit: (map, ...keys) => call('map', 'omit', map, ...keys),
};

const HINTS: [RegExp, string][] = [
  [/^(rand|uuid|shuffle)/, 'rendering is repeatable; declare a secret parameter with generate'],
  [/^(now|ago|date|htmlDate|unixEpoch)/, 'templates cannot read the clock; run.id differs from run to run'],
  [/^gen[A-Z]/, 'rendering is repeatable; make keys and certificates in a Job'],
  [/^(un)?set$/, 'values cannot be changed; build a new map with merge or omit'],
  [/^regex/, 'matches only tests a pattern; use replace, split or trimPrefix'],
  [/^merge/, "kplan's merge goes only one level deep, and the later map wins"],
  [/^(include|required|tpl|lookup)$/, "it is Helm's, and KUDO does not have it either"],
];

/** Throws Unconvertible if kplan has no equivalent of the call. */
export function convertCall(name: string, args: Expression[]): Expression {
  const table = [FIXED, VARIADIC].find((candidate) => Object.hasOwn(candidate, name));
  const conversion = table?.[name];
  if (!conversion) {
    const hint = HINTS.find(([pattern]) => pattern.test(name))?.[1];
    throw new Unconvertible(`the function ${name} has no counterpart${hint ? `: ${hint}` : ''}`);
  }
  if (table === FIXED ? args.length !== conversion.length : args.length < conversion.length)
    throw new Unconvertible(
      `${name} takes ${table === FIXED ? '' : 'at least '}${conversion.length} argument(s), not ${args.length}`,
    );
  if (args.some((arg) => arg.type === 'map' && argumentsOf(arg, 'split').length > 0))
    throw new Unconvertible("of split's result only the fields _0, _1 and so on convert; use splitList");
  return conversion(...args);
}
