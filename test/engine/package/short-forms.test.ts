import { expect, test } from 'vitest';
import schema from '../../../schemas/operator.json' with { type: 'json' };
import { offlineScope, renderPlan } from '../../../engine/package/offline-scope.ts';
import { parsePackage } from '../../../engine/package/parse.ts';
import { TASK_KINDS } from '../../../engine/tasks/definitions/registry.ts';
import { configMap, findingsOf } from './fixture.ts';

/** `body` begins on line 4. */
const filesOf = (body: string) => ({
  'operator.yaml': `apiVersion: kplan.dev/v1\nname: web\noperatorVersion: 1.0.0\n${body}\n`,
  'templates/a.yaml': configMap('{from: a}'),
  'templates/b.yaml': configMap('{from: b}'),
});
const apply = (name: string, file = 'a') => `{name: ${name}, kind: Apply, spec: {resources: [${file}.yaml]}}`;
const get = (key: string) =>
  `{name: look, kind: Get, spec: {apiVersion: v1, kind: Pod, name: p, outputs: {${key}: object.kind}}}`;
const errorsOf = async (body: string) =>
  (await findingsOf(filesOf(body))).filter((finding) => finding.startsWith('error'));

test('the short forms mean the same as the long ones', () => {
  const { operator } = parsePackage(
    filesOf(`
plans:
  deploy:
    strategy: parallel
    steps:
      - {name: app, retries: 2, kind: Apply, spec: {resources: [a.yaml]}, undo: [${apply('down', 'b')}]}
    finally: [{name: ask, kind: Approve}]`),
  );
  const undo = [{ name: 'down', tasks: ['down'] }];
  expect(operator.plans.deploy).toEqual({
    phases: [
      { name: 'main', strategy: 'parallel', steps: [{ name: 'app', retries: 2, tasks: ['app'], undo }] },
    ],
    finally: [{ name: 'ask', tasks: ['ask'] }],
  });
  expect(operator.tasks).toEqual([
    { plan: 'deploy', name: 'app', kind: 'Apply', spec: { resources: ['a.yaml'] } },
    { plan: 'deploy', name: 'down', kind: 'Apply', spec: { resources: ['b.yaml'] } },
    { plan: 'deploy', name: 'ask', kind: 'Approve', spec: {} },
  ]);
});

test('the schema checks the spec of a step for every task kind', () => {
  const { properties, allOf } = schema.definitions.Step;
  expect(properties.kind.enum.toSorted()).toEqual(TASK_KINDS.toSorted());
  expect(allOf.map((each) => [each.if.properties.kind.const, each.then.properties.spec.$ref])).toEqual(
    properties.kind.enum.map((kind) => [kind, `#/definitions/${kind}Task/properties/spec`]),
  );
});

test('steps of the same name in two plans stay apart', async () => {
  const files = filesOf(`
plans:
  deploy: {steps: [${apply('app')}, ${get('A')}], message: '{{outputs.look.A}}'}
  other: {steps: [${apply('app', 'b')}, ${get('B')}], message: '{{outputs.look.B}}'}`);
  expect(await findingsOf(files)).toEqual([]);
  const pkg = parsePackage(files);
  const data = (plan: string) =>
    renderPlan(pkg, offlineScope(pkg, { plan })).map(({ objects }) => objects[0].data);
  expect([data('deploy'), data('other')]).toEqual([[{ from: 'a' }], [{ from: 'b' }]]);
  const crossed = { ...files, 'operator.yaml': files['operator.yaml'].replace('look.B', 'look.A') };
  expect(await findingsOf(crossed)).toContainEqual(
    expect.stringMatching(/^error operator.yaml:7:\d+: task look has no output A/),
  );
});

test('a step that an alias repeats is one task', async () => {
  const phases = `[{name: p, steps: [&app ${apply('app')}]}, {name: q, steps: [*app]}]`;
  expect(parsePackage(filesOf(`plans: {deploy: {phases: ${phases}}}`)).operator.tasks).toHaveLength(1);
});

test.each([
  ['{name: x}', '7:9: step x needs tasks, or kind and spec, or plan'],
  ['{name: x, kind: Apply}', '7:9: step x needs spec'],
  ['{name: x, spec: {}}', '7:19: step x has a spec, so it needs a kind'],
  ['{name: x, tasks: [shared], kind: Approve}', '7:42: step x has both tasks and kind'],
  ['{name: x, kind: Approve, plan: deploy}', '7:40: step x has both kind and plan'],
  ['{name: x, kind: Approve, args: {A: 1}}', '7:34: step x has args, which only a step that calls a plan'],
  ['{name: x, kind: Aply, spec: {}}', '7:25: unknown task kind Aply (did you mean Apply?)'],
  ['{name: x, kind: Apply, spec: {resource: [a.yaml]}}', '7:39: unknown key resource (did you mean'],
  ['{name: x, kind: Apply, spec: {resources: [c.yaml]}}', '7:51: '],
  ['{name: x, kind: Assert, spec: {that: params.NO}}', '7:46: unknown parameter NO'],
  ['{name: x, kind: Approve, when: nope}', '7:40: unknown name nope'],
  [
    '{name: x, tasks: [shared], undo: [{name: y, kind: Assert, spec: {that: no1}}]}',
    '7:80: unknown name no1',
  ],
  ['{name: shared, kind: Approve}', '7:16: duplicate task shared: this step and an entry of tasks'],
  [`{name: x, kind: Approve, undo: [${apply('x')}]}`, '7:48: duplicate task x: this step and another step'],
  ['{name: x, tasks: [own]}', '7:27: unknown task own: it is written in a step of plan other'],
])('the step %s is refused where it is written', async (step, expected) => {
  const plans = `plans:\n  deploy: {steps: [\n        ${step}]}\n  other: {steps: [${apply('own')}]}`;
  expect(await errorsOf(`tasks: [${apply('shared')}]\n${plans}`)).toEqual([
    expect.stringContaining(`error operator.yaml:${expected}`),
  ]);
});

test.each([
  ['{}', 'deploy needs steps or phases'],
  [`{steps: [${apply('x')}], phases: [{name: p, steps: [${apply('y')}]}]}`, 'has both steps and phases'],
  ['{steps: [{name: x, kind: Approve}, {name: x, kind: Approve}]}', 'duplicate step x'],
])('the plan %s is refused', async (plan, expected) => {
  expect(await errorsOf(`plans:\n  deploy: ${plan}`)).toEqual([
    expect.stringMatching(`^error operator.yaml:5:.*${expected}`),
  ]);
});
