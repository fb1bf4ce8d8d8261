import { expect, test } from 'vitest';
import {
  evaluate,
  evaluateCondition,
  evaluateList,
  MissingKeyError,
} from '../../../../engine/template/cel/evaluate.ts';
import { refusal, scopeWith } from '../fixture.ts';

const params = {
  N: 3,
  RATIO: 2,
  SIZE: '1Gi',
  NULL: null,
  PASSWORD: 'hunter2',
  MAP: { constructor: 1, $typeName: 'x' },
};
const scope = scopeWith(params, { outputs: { check: { COUNT: '5' } }, item: 2 });
const object = { status: { conditions: [{ type: 'Ready', status: 'True' }] } };

test.each([
  ['params.N % 2 == 1', true],
  ['params.N / 2 + item', 3],
  ['params.RATIO * 1.5', 3],
  ['range(1, params.N).reverse()', [2, 1]],
  ['range(3, 1)', []],
  ['params.MAP.map(key, key)', ['$typeName', 'constructor']],
  [
    'range(0, 4).filter(i, i % 2 == 0).map(i, [i] + [i])',
    [
      [0, 0],
      [2, 2],
    ],
  ],
  ['[1, 2].map(a, [3].map(b, a + b))', [[4], [5]]],
  ['size(range(0, 50000).map(i, i + 1))', 50_000],
  ['quantity(params.SIZE) > quantity("512Mi") && quantity("500m") < 1', true],
  ['quantity("1Gi").isGreaterThan(quantity("1G")) && quantity("1k").compareTo(quantity("1000")) == 0', true],
  ['int(outputs.check.COUNT)', 5],
  ['[has(outputs.check.X), has(outputs["my-task"].X), outputs.other == {}]', [false, false, true]],
  ['previous == null || previous.N > 1', true],
  [
    '[has(params.NULL), "NULL" in params, params.NULL == null, params.SIZE != null]',
    [false, true, true, true],
  ],
  ['params.MAP', params.MAP],
  ['object.status.conditions.exists(c, c.type == "Ready" && c.status == "True")', true],
  ['" a,b ".trim().split(",").join("-").replace("-", "+")', 'a+b'],
  [`"${'a'.repeat(50)}!".matches("^(a+)+$")`, false],
  ['duration("90s") > duration("1m") && type(1) == int', true],
])('%s', (expression, expected) => expect(evaluate(expression, scope, { object })).toEqual(expected));

test.each([
  ['outputs.check.COUNT == 5', 'cannot compare a string with a number'],
  ['5 != outputs.check.COUNT', 'cannot compare a string with a number'],
  ['outputs.check.COUNT in [4, 5]', 'cannot compare a string with a number'],
  ['outputs.check.COUNT == true', 'cannot compare a string with a boolean'],
  ['outputs.check.COUNT > 4', '> does not work on (string, int)'],
  ['parms.N', 'unknown name parms (did you mean params?)'],
  ['secrets', 'unknown name secrets'],
  ['rang(1, 2)', 'unknown function rang (did you mean range?)'],
  ['params.N = 1', 'compare with =='],
  ['true and false', 'write &&'],
  ['{{params.N}} > 1', 'conditions are not templates'],
  ['1 +', 'invalid CEL'],
  ['“a” == "a"', 'typographic quotes'],
  ['1 / 0', 'cannot evaluate `1 / 0`'],
  ['9223372036854775807', 'cannot be held exactly'],
  ['duration("1s")', 'convert it with string()'],
  [`${'('.repeat(500)}1${')'.repeat(500)}`, 'nested more than 64'],
  [`1${'+1'.repeat(4000)}`, 'nested more than 500'],
  [' '.repeat(20_000), 'at most 10000 characters'],
])('error %#', (expression, message) =>
  expect(refusal(() => evaluate(expression, scope))).toContain(message),
);

test.each([
  'object.spec.replicas > 0',
  'object.status.conditions[3].type',
  'outputs.check.X',
  'outputs.other.X',
  'previous.N',
])('%s reads something that is not there yet', (expression) =>
  expect(() => evaluate(expression, scope, { object })).toThrow(MissingKeyError),
);

test('a condition must be a boolean, and forEach a list', () => {
  expect(refusal(() => evaluateCondition('params.N', scope))).toMatch(
    /must give true or false, but gives a number/,
  );
  expect(refusal(() => evaluateList('params.N', scope))).toMatch(/must give a list/);
});

test.each(['int(params.PASSWORD)', 'params.MAP[params.PASSWORD]', 'quantity(params.PASSWORD)'])(
  'the error of %s hides the secret',
  (expression) => expect(refusal(() => evaluate(expression, scope))).not.toContain('hunter2'),
);

test.each([
  ['loops within loops', 'range(0, 9999).all(a, range(0, 9999).all(b, true))'],
  ['loops whose error is swallowed', 'range(0, 9999).all(a, range(0, 9999).all(b, true)) || true'],
  ['loops over one list', '[range(0, 999)].all(l, l.all(a, l.all(b, l.all(c, true))))'],
  ['text that doubles', `["ab"]${'.map(s, s + s)'.repeat(40)}`],
  ['a list that doubles', `[1]${'.map(l, [l, l])'.repeat(60)}`],
  ['text that replace multiplies', `["aaaa"]${'.map(s, s.replace("a", s))'.repeat(6)}`],
])('the cost of %s is bounded', (_name, expression) => {
  expect(refusal(() => evaluate(expression, scope))).toMatch(/exceeds the cost limit/);
  expect(evaluate('1 + 1', scope)).toBe(2);
});

test('brackets nested to the limit parse', () => {
  expect(evaluate(`${'('.repeat(30)}${'size(['.repeat(15)}1${'])'.repeat(15)}${')'.repeat(30)}`, scope)).toBe(
    1,
  );
});

test.each(['true // why', 'matches("ab", "^a")'])('%s is standard CEL', (expression) =>
  expect(evaluate(expression, scope)).toBe(true),
);
