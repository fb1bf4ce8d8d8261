import { expect, test } from 'vitest';
import { parsePackage } from '../../../../engine/package/parse.ts';
import { predictCondition } from '../../../../engine/package/prediction/conditions.ts';
import { predictObjects } from '../../../../engine/package/prediction/rendering.ts';
import { withUnknown } from '../../../../engine/package/prediction/tasks.ts';
import { Wanted } from '../../../../engine/package/prediction/wanted.ts';
import { configMap, findingsOf, packageFiles } from '../fixture.ts';
import { entry, named, packageOf, scopeOf } from '../prediction/fixture.ts';

const look = {
  name: 'look',
  kind: 'Get',
  spec: { apiVersion: 'v1', kind: 'Pod', name: 'p', outputs: { IP: 'object.kind' } },
};
const parameters = [
  { name: 'N', type: 'integer', default: 3 },
  { name: 'PASSWORD', secret: true },
];
const READ = configMap("{a: '{{variables.a}}'}");

async function errorsOf(variables: object, parts = {}) {
  const files = packageFiles({ app: READ, tasks: [look], parameters, operator: { variables }, ...parts });
  return (await findingsOf(files)).filter((finding) => finding.startsWith('error'));
}

test.each([
  [{ a: 'variables.b', b: 'variables.a' }, /^error operator.yaml:\d+:3: variables form a cycle: a -> b -> a/],
  [{ a: '1', b: 'variables.b' }, /^error operator.yaml:.*cycle: b -> b/],
  [{ a: 'variables.c' }, /^error operator.yaml:\d+:6: unknown variable c/],
  [{ a: 'params.M' }, /^error operator.yaml:\d+:6: unknown parameter M/],
  [{ a: 'b', b: '1' }, /^error operator.yaml:.*unknown name b \(did you mean variables.b\?\)/],
  [{ a: '1 +' }, /^error operator.yaml:.*invalid CEL/],
  [{ a: 'params.N + "x"' }, /^error operator.yaml:.*\+ does not work on/],
  [{ b: '1' }, /^error templates\/app.yaml:4:14: unknown variable a/],
  [{ a: 'item' }, /^error templates\/app.yaml:4:14: item has a value only under forEach/],
  [{ a: 'object.kind' }, /^error templates\/app.yaml:4:14: variable a reads object/],
  [{ a: 'variables.b', b: 'outputs.look.IP' }, /^error templates\/app.yaml:4:14: task look has not run yet/],
  [{ a: 'variables.b', b: 'params.PASSWORD + "x"' }, /^error templates\/app.yaml:4:\d+: .*secret/],
])('the variables %j are refused', async (variables, expected) => {
  expect((await errorsOf(variables))[0]).toMatch(expected);
});

test.each([
  ['variables.nope', 'unknown variable nope'],
  ['variables.a', 'must give true or false'],
  ['variables.up', 'variable up reads object, which has no value here'],
  ['has(variables.a)', 'is always true'],
])('the condition %s is refused', async (when, expected) => {
  expect(await errorsOf({ a: '1', up: 'ready(object)' }, { step: { when } })).toEqual([
    expect.stringContaining(expected),
  ]);
});

test("a probe's condition reads its outputs through a variable", async () => {
  const triggers = [
    { name: 'full', probe: { pod: 'p', command: ['df'] }, when: 'variables.full', plan: 'deploy' },
  ];
  const variables = { a: '1', percent: 'int(outputs.PERCENT)', full: 'variables.percent > 80' };
  expect(await errorsOf(variables, { operator: { variables, triggers } })).toEqual([]);
});

test('a list that the status records cannot be made from a secret variable', async () => {
  const variables = { a: '1', letters: 'params.PASSWORD.split("")' };
  expect(await errorsOf(variables, { step: { forEach: 'variables.letters' } })).toEqual([
    expect.stringContaining('it must not be made from a secret'),
  ]);
});

test("an item's fields may have the names that were added to the scope", async () => {
  const item = { state: { a: 1 }, steps: { b: 2 }, variables: { c: 3 }, glob: 4 };
  const app = configMap("{a: '{{#each params.LIST}}{{state.a}}{{steps.b}}{{variables.c}}{{glob}}{{/each}}'}");
  const files = packageFiles({ app, parameters: [{ name: 'LIST', type: 'array', default: [item] }] });
  expect(await findingsOf(files)).toEqual([]);
  const pkg = parsePackage(files);
  expect(predictObjects(pkg, 'app.yaml', scopeOf(pkg, { LIST: [item] })).objects).toMatchObject([
    { object: { data: { a: '1234' } }, unknown: [] },
  ]);
});

test('too long a chain is refused', async () => {
  const chain = Array.from({ length: 200 }, (_, n) => [`v${n + 1}`, `variables.v${n}`]);
  expect(await errorsOf({ a: 'variables.v200', v0: '1', ...Object.fromEntries(chain) })).toContainEqual(
    expect.stringContaining('nested more than 64 levels deep'),
  );
});

test('what a variable reads is used, and a variable that nothing reads is not', async () => {
  const variables = {
    a: 'has(outputs.look.IP) ? variables.b : ""',
    b: 'string(params.N)',
    c: 'duration("1h")',
  };
  const step = { tasks: ['look', 'app'] };
  const files = packageFiles({
    app: READ,
    tasks: [look],
    step,
    parameters: [parameters[0]],
    operator: { variables },
  });
  expect(await findingsOf(files)).toEqual([expect.stringMatching(/^warning .*unused variable c/)]);
});

const variables = {
  off: 'params.OFF',
  on: '!variables.off',
  seen: 'has(outputs.look.A)',
  host: 'outputs.look.A + ".x"',
};

test.each([
  ['variables.on', true],
  ['variables.off', false],
  ['variables.seen', true],
])('under the condition %s, wanted is %s', (when, expected) => {
  const plans = { deploy: [{ name: 'a', tasks: ['a'], when }] };
  const pkg = packageOf({ apply: { a: named('x') }, plans, operator: { variables } });
  expect(new Wanted(pkg, scopeOf(pkg)).has(entry('x'))).toBe(expected);
});

test('a prediction knows a variable only if it knows all that the variable reads', () => {
  const a = named('x', "{on: '{{variables.on}}', host: '{{variables.host}}', seen: '{{variables.seen}}'}");
  const pkg = packageOf({ apply: { a }, plans: { deploy: ['look', 'a'] }, operator: { variables } });
  const scope = withUnknown(scopeOf(pkg));
  expect(predictObjects(pkg, 'a.yaml', scope).objects[0].unknown).toEqual([
    ['data', 'host'],
    ['data', 'seen'],
  ]);
  const conditions = ['variables.seen', 'variables.off && variables.seen', 'variables.on && variables.seen'];
  expect(conditions.map((each) => predictCondition(each, scope))).toEqual([undefined, false, undefined]);
});
