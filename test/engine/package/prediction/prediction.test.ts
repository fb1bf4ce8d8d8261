import { expect, test } from 'vitest';
import { packageNeeds } from '../../../../engine/inspect/doctor/needs.ts';
import { intentsOfPlans } from '../../../../engine/inspect/preview/intents.ts';
import { preflight } from '../../../../engine/operations/changes/preflight.ts';
import { renderPlan } from '../../../../engine/package/offline-scope.ts';
import { predictCondition } from '../../../../engine/package/prediction/conditions.ts';
import { predictObjects } from '../../../../engine/package/prediction/rendering.ts';
import { withUnknown } from '../../../../engine/package/prediction/tasks.ts';
import { phaseOf } from '../../../support/app.ts';
import { named, packageOf, scopeOf } from './fixture.ts';

const applying = (template: string, step = {}) =>
  packageOf({
    apply: { a: template },
    files: { 'templates/_host.yaml': '{{outputs.look.HOST}}' },
    plans: { deploy: ['look', { name: 'a', tasks: ['a'], ...step }] },
  });

test.for([
  ['params.TEXT == "x"', false],
  ['has(outputs.look.A)', undefined],
  ['!has(outputs.look.A)', undefined],
  ['params.ON && outputs.look.A', undefined],
  ['params.OFF && has(outputs.look.A)', false],
  ['outputs.look.A || size(params.USERS) > 0', true],
  ['!(params.ON || run.id == "a")', false],
  ['run.plan == "other" && run.id == "a"', false],
  ['params.USERS.exists(user, user == outputs.look.A)', undefined],
] as const)('before a run, %s is %s', ([expression, expected]) => {
  expect(predictCondition(expression, withUnknown(scopeOf(applying('')), 'run.id'))).toBe(expected);
});

test.for([
  ['{a: "{{~> host}}", b: plain}', ['data.a']],
  ['{a: "{{sha256 outputs.look.A}}"}', ['data.a']],
  ['{a: "{{default outputs.look.A "none"}}"}', ['data.a']],
  ['{a: "{{add (upper outputs.look.A) 1}}"}', ['data.a']],
  ['{a: "{{required outputs.look.A "no A"}}"}', ['data.a']],
  ['{a: "{{#with outputs.look}}{{this.A}}{{/with}}"}', ['data.a']],
  ['{"{{outputs.look.A}}": a}', ['data']],
  ['{a: "{{params.TEXT}}", b: "<unknown x> outputs"}', []],
] as const)('in %s, only a run knows %j', ([data, expected]) => {
  const pkg = applying(named('x', data));
  const { objects, error } = predictObjects(pkg, 'a.yaml', withUnknown(scopeOf(pkg)));
  expect(error).toBeUndefined();
  expect(objects.flatMap(({ unknown }) => unknown.map((path) => path.join('.')))).toEqual(expected);
});

const failing = '{{required params.UNSET "set UNSET"}}';

test.for<[string, string, object, boolean]>([
  ['an output in a partial', named('x', '{a: "{{~> host}}"}'), {}, false],
  [
    'a check of an output',
    `{{#unless (eq outputs.look.A "ok")}}{{fail "no"}}{{/unless}}\n${named('x')}`,
    {},
    false,
  ],
  ['a fault that an output may keep from being reached', named(failing), { when: 'outputs.look.A' }, false],
  ['a fault beside the word outputs', `# outputs\n${named(failing)}`, {}, true],
  ['a fault beside an output', named('{{outputs.look.A}}', `{a: "${failing}"}`), {}, false],
  ['a fault before any output', named(failing, '{a: "{{outputs.look.A}}"}'), {}, true],
])('preflight and diff agree on %s', ([, template, step, refused]) => {
  const pkg = applying(template, step);
  const verdicts = [
    () => preflight(pkg, scopeOf(pkg), 'deploy'),
    () => intentsOfPlans(pkg, scopeOf(pkg), ['deploy']),
  ].map((predict) => {
    try {
      predict();
      return 'accepted';
    } catch (error) {
      return String(error);
    }
  });
  const expected = expect.stringContaining(refused ? 'set UNSET' : 'accepted');
  expect(verdicts).toEqual([expected, expected]);
});

const withHandlers = packageOf({
  apply: {
    a: named('a'),
    always: named('always'),
    alarm: 'apiVersion: v1\nkind: Event\nmetadata: {name: alarm}\n',
    off: `apiVersion: example.com/v1\nkind: Monitor\nmetadata: {name: monitor}\nspec: {a: "${failing}"}\n`,
    later: '{{#if previous}}\napiVersion: v1\nkind: Service\nmetadata: {name: later}\n{{/if}}',
    away: 'apiVersion: v1\nkind: LimitRange\nmetadata: {name: a, namespace: "{{lower outputs.look.A}}"}\n',
  },
  tasks: {
    undo: ['Delete', { resources: ['a.yaml'] }],
    off: ['Apply', { resources: ['off.yaml'], when: 'params.OFF' }],
  },
  plans: {
    deploy: {
      phases: [phaseOf(['a', 'off', 'later'])],
      finally: [
        { name: 'undo', when: 'run.failed', tasks: ['undo'] },
        { name: 'alarm', when: 'run.failed && has(outputs.look.A)', tasks: ['alarm'] },
        { name: 'always', when: '!run.failed', tasks: ['always'] },
      ],
    },
    away: ['look', 'away'],
  },
});

test('render and diff show the run that succeeds', () => {
  const scope = scopeOf(withHandlers);
  const rendered = renderPlan(withHandlers, scope).flatMap(({ objects }) => objects);
  expect(rendered.map(({ metadata }) => metadata.name)).toEqual(['a', 'always']);
  const { objects } = intentsOfPlans(withHandlers, scope, ['deploy']);
  expect(objects.map(({ verb, object, certain }) => [verb, object.metadata.name, certain])).toEqual([
    ['apply', 'a', true],
    ['apply', 'always', true],
  ]);
});

test('doctor asks for what any run can need: handlers, later runs, and removal by a false condition', async () => {
  const { needs, gaps } = await packageNeeds(withHandlers, { instance: { name: 'db', namespace: 'home' } });
  const of = (kind: string) => needs.filter((need) => need.kind === kind);
  expect(of('Monitor')).toMatchObject([{ verbs: ['get', 'list', 'watch', 'delete'], ifServed: true }]);
  expect([of('Event').length, of('Service').length, of('LimitRange').length, gaps]).toEqual([1, 1, 0, []]);
});
