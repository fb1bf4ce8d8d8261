import { expect, test } from 'vitest';
import { evaluate } from '../../../../engine/template/cel/evaluate.ts';
import { Variables } from '../../../../engine/template/cel/variables.ts';
import { countsObjects } from '../../../../engine/tasks/wait/counts-objects.ts';
import { doubtAbout } from '../../../../engine/health/rules/status-expression.ts';
import { Templates } from '../../../../engine/template/templates.ts';
import { refusal, scopeWith } from '../fixture.ts';

const variables = new Variables({
  voters: 'params.N / 2 + 1',
  spare: 'params.N - variables.voters',
  pod: 'instance.name + "-" + string(item)',
  url: 'outputs.check.URL',
  settings: '{"size": params.N}',
  nothing: 'null',
  broken: 'params.N / 0 > 1',
  hour: 'duration("1h")',
  shout: 'params.PASSWORD.upperAscii()',
  louder: 'variables.shout + "!"',
  number: 'int(variables.shout)',
  token: 'outputs.check.TOKEN',
  up: 'objects.filter(o, ready(o))',
  phase: 'object.status.phase',
  loop: 'variables.loop',
});
const params = { N: 5, PASSWORD: 'hunter22', LIST: [{ state: 'on', steps: 2, variables: { a: 1 } }] };
const scope = scopeWith(params, { variables, item: 2, state: { primary: 'db-0' } });
const templates = new Templates(
  {},
  { params: new Set(Object.keys(params)), args: new Set(), tasks: new Set(['check']), variables },
);

test.each([
  ['variables.spare', 2],
  ['variables["voters"]', 3],
  ['variables.pod', 'web-2'],
  ['[7].map(item, variables.pod)', ['web-2']],
  ['variables.settings.size', 5],
  ['[has(variables.settings.size), has(variables.settings.other)]', [true, false]],
  ['variables.nothing == null', true],
  ['false && variables.broken', false],
  ['variables.broken || true', true],
  ['variables.hour > duration("1m")', true],
  ['variables.phase', 'Running'],
])('%s gives %j', (expression, expected) => {
  expect(evaluate(expression, scope, { object: { status: { phase: 'Running' } } })).toEqual(expected);
});

test.each([
  ['variables.url == ""', 'there is no key URL, in variables.url'],
  ['variables.voter', 'unknown variable voter (did you mean voters?)'],
  ['size(variables)', 'a variable is read by its name'],
  ['variables.loop', 'variables form a cycle'],
  ['variables.number', 'it fails on a secret value'],
])('%s is refused', (expression, expected) => {
  expect(refusal(() => evaluate(expression, scope))).toContain(expected);
});

test('a variable is evaluated once, however often it is read', () => {
  const doubling = Array.from({ length: 40 }, (_, n) => [`v${n + 1}`, `variables.v${n} + variables.v${n}`]);
  const chain = new Variables({ v0: '1', ...Object.fromEntries(doubling) });
  expect(evaluate('variables.v40', { ...scope, variables: chain })).toBe(2 ** 40);
});

test.each([
  ['{{variables.voters}}', 3],
  ['{{variables.pod}}:{{variables.settings.size}}', 'web-2:5'],
  ['{{default variables.url "none"}}', 'none'],
  ['{{#each params.LIST}}{{variables.voters}} {{state}} {{steps}}{{/each}}', '3 on 2'],
  ['{{#each params.LIST as |each|}}{{state.primary}}{{/each}}', 'db-0'],
])('the template %s gives %j', (text, expected) => {
  expect(templates.renderValue(text, scope)).toEqual(expected);
});

test("in a package without variables, an item's field of that name is still read", () => {
  const plain = new Templates({}, { ...templates.declared, variables: new Variables() });
  expect(plain.renderText('{{#each params.LIST}}{{variables.a}}{{/each}}', scopeWith(params))).toBe('1');
});

test('a variable is secret if, and only if, it reads a secret', () => {
  const secrets = { ...scope.secrets, item: true, outputs: { check: ['TOKEN'] } };
  const at = { ...scope, secrets, outputs: { check: { TOKEN: 't', URL: 'u' } } };
  const names = ['shout', 'louder', 'pod', 'token', 'url', 'voters'];
  const marked = names.filter((name) => templates.carriesSecret(`{{variables.${name}}}`, at));
  expect(marked).toEqual(['shout', 'louder', 'pod', 'token']);
  expect(refusal(() => templates.renderText('{{variables.louder}}', at))).toContain('a secret may go only');
});

test('a Wait knows what its condition reads through a variable', () => {
  expect(countsObjects('size(variables.up) == 0', variables)).toBe(true);
  expect(countsObjects('variables.up.all(o, true) && variables.loop', variables)).toBe(false);
  const metadata = { name: 'a', generation: 2 };
  const stale = { apiVersion: 'apps/v1', kind: 'Deployment', metadata, status: { observedGeneration: 1 } };
  const doubted = ['variables.phase == "Up"', 'size(variables.up) > 0', 'variables.voters > 0'].map(
    (expression) => doubtAbout(stale, expression, undefined, variables) !== undefined,
  );
  expect(doubted).toEqual([true, true, false]);
});
