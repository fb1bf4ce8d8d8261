import { expect, test } from 'vitest';
import { offlineScope, renderPlan } from '../../../../engine/package/offline-scope.ts';
import { parsePackage } from '../../../../engine/package/parse.ts';
import { Wanted } from '../../../../engine/package/prediction/wanted.ts';
import { findingsOf } from '../fixture.ts';

const apply = (name: string, more = '') =>
  `{name: ${name}, kind: Apply, spec: {resources: [${name}.yaml]}${more}}`;
const assert = (that: string) => `{name: sure, kind: Assert, spec: {that: "${that}"}}`;
const named = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "${name}"}\n`;
const LOOK =
  '{name: look, kind: Get, spec: {apiVersion: v1, kind: Pod, name: "{{args.NAME}}", outputs: {IP: object.status.podIP}}}';
const CALL = '{name: c, plan: other, args: {NAME: a}}';

/** The first step of deploy is on line 7. */
const packageOf = (steps: string[], more = '', templates = {}) => ({
  'operator.yaml': `apiVersion: kplan.dev/v1
name: web
operatorVersion: 1.0.0
plans:
  deploy:
    steps:
${steps.map((step) => `      - ${step}\n`).join('')}${more}
  other:
    parameters: [{name: NAME}, {name: N, type: integer, default: 1}, {name: KEY, secret: true, required: false}]
    steps: [${LOOK}]
`,
  'params.yaml': 'apiVersion: kplan.dev/v1\nparameters: [{name: PASSWORD, secret: true, generate: {}}]\n',
  ...templates,
});
const errorsOf = async (files) => (await findingsOf(files)).filter((line) => line.startsWith('error'));
const chain = (length: number, calls: number) =>
  Array.from({ length }, (_, at) => {
    const steps = Array.from(
      { length: calls },
      (_each, index) =>
        `{name: s${index}, plan: ${at + 1 < length ? `p${at + 1}` : 'other, args: {NAME: a}'}}`,
    );
    return `  p${at}: {steps: [${steps.join(', ')}]}\n`;
  }).join('');

test.each([
  ['an unknown plan', ['{name: c, plan: othr}'], '', /:7:25: unknown plan othr.*other/],
  ['a call of itself', ['{name: c, plan: deploy}'], '', /:7:25: .* cycle: deploy -> deploy$/],
  [
    'a cycle through an undo',
    ['{name: c, plan: b}'],
    `  b: {steps: [{name: c, plan: other, args: {NAME: a}, undo: [{name: u, plan: deploy}]}]}`,
    /:8:\d+: .* cycle: deploy -> b -> deploy$/,
  ],
  ['an internal deploy', [CALL], '    internal: true', /:8:15: deploy cannot be internal/],
  ['deep calls', ['{name: c, plan: p0}'], chain(8, 1), /nested more than 8 deep/],
  ['calls that multiply', ['{name: c, plan: p0}'], chain(6, 10), /list 1000 tasks, and the limit is 400/],
  ['a missing argument', ['{name: c, plan: other}'], '', /:7:25: plan other needs the argument NAME/],
  [
    'an unknown argument',
    ['{name: c, plan: other, args: {NAME: a, NAMES: b}}'],
    '',
    /:7:48: plan other has no parameter NAMES/,
  ],
  [
    'an argument of a wrong type',
    ['{name: c, plan: other, args: {NAME: a, N: many}}'],
    '',
    /:7:51: plan other: parameter N must be/,
  ],
  [
    'a wrong name in an argument',
    ['{name: c, plan: other, args: {NAME: "{{params.X}}"}}'],
    '',
    /:7:\d+: unknown parameter X/,
  ],
  [
    'a secret in a plain argument',
    ['{name: c, plan: other, args: {NAME: "{{params.PASSWORD}}"}}'],
    '',
    /:7:\d+: a secret may go only/,
  ],
  [
    "a called task's output without its step",
    [CALL, assert("outputs.look.IP != ''")],
    '',
    /:8:\d+: task look does not run in plan deploy/,
  ],
  [
    'an output without its task',
    [CALL, assert("outputs.c.IP != ''")],
    '',
    /:8:\d+: .* write outputs.c.TASK.KEY/,
  ],
  [
    'an unknown output of a call',
    [CALL, assert("outputs.c.look.PORT != ''")],
    '',
    /:8:\d+: task look has no output PORT/,
  ],
  [
    'an output of a later call',
    [assert("outputs.c.look.IP != ''"), CALL],
    '',
    /:7:\d+: step c has not run yet/,
  ],
  [
    'an output of an undo',
    [
      `{name: c, plan: other, args: {NAME: a}, undo: [{name: u, plan: other, args: {NAME: a}}]}`,
      assert("outputs.u.look.IP != ''"),
    ],
    '',
    /:8:\d+: step u has not run yet/,
  ],
  ['an unknown step', [CALL, assert("steps.d.state == 'FAILED'")], '', /:8:\d+: plan deploy has no step d/],
  [
    "a called plan's step",
    [CALL, assert("steps.look.state == 'FAILED'")],
    '',
    /plan deploy has no step look/,
  ],
  ['an unknown field of a step', [CALL, assert("steps.c.status == 'FAILED'")], '', /steps.c has only state/],
  [
    'a misspelt state',
    [CALL, assert("steps.c.state == 'COMPLETED'")],
    '',
    /:8:\d+: a step is never "COMPLETED"/,
  ],
  [
    'a misspelt state in a list',
    [CALL, assert("!(steps['c'].state in ['FAILED', 'skipped'])")],
    '',
    /a step is never "skipped"/,
  ],
  [
    'an undo in finally',
    [CALL],
    `    finally: [{name: f, plan: other, args: {NAME: a}, undo: [${CALL}]}]`,
    /:8:\d+: a finally step is never undone/,
  ],
])('verify refuses %s', async (_name, steps, more, error) => {
  expect(await errorsOf(packageOf(steps, more))).toEqual([expect.stringMatching(error)]);
});

test('verify accepts what calls and undo steps can read, and counts it as used', async () => {
  const undo = assert("run.failed && item > 0 && outputs.c.look.IP != '' && steps.c.state == 'COMPLETE'");
  const call = `{name: c, plan: other, forEach: "[1]", args: {NAME: "p{{item}}", KEY: "{{params.PASSWORD}}"}, undo: [${undo}]}`;
  const findings = await findingsOf(packageOf([call]));
  expect(findings.filter((line) => !/unused parameter (N|KEY):/.test(line))).toEqual([]);
});

test('a Roll counts wherever in the calls it follows the Apply', async () => {
  const set = {
    'templates/set.yaml':
      'apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\nspec: {updateStrategy: {type: OnDelete}}\n',
  };
  const plans = `  write: {steps: [${apply('set')}]}\n  roll: {steps: [{name: roll, kind: Roll, spec: {statefulSet: db}}]}`;
  const warns = async (...names: string[]) =>
    (
      await findingsOf(
        packageOf(
          names.map((name) => `{name: ${name}, plan: ${name}}`),
          plans,
          set,
        ),
      )
    ).some((line) => line.includes('no Roll after it'));
  expect([await warns('write', 'roll'), await warns('roll', 'write'), await warns('write')]).toEqual([
    false,
    true,
    true,
  ]);
});

test('a prediction follows calls with their arguments, and what an undo applies or `steps` decides is wanted', () => {
  const pkg = parsePackage(
    packageOf(
      [
        `{name: c, plan: make, forEach: "[1, 2]", args: {NAME: "n{{item}}"}, undo: [${apply('back')}]}`,
        '{name: d, plan: make, args: {NAME: 1.10}}',
        CALL.replace('name: c', 'name: e'),
        apply('maybe', `, when: "steps.c.state == 'SKIPPED'"`),
      ],
      `  make: {parameters: [{name: NAME}], steps: [${apply('made')}]}`,
      {
        'templates/made.yaml': named('{{run.plan}}-{{args.NAME}}'),
        'templates/back.yaml': named('back-{{item}}'),
        'templates/maybe.yaml': `${named('maybe')}data: {ip: "{{outputs.e.look.IP}}", state: "{{steps.c.state}}"}`,
      },
    ),
  );
  const scope = offlineScope(pkg);
  expect(renderPlan(pkg, scope).map(({ objects }) => objects[0]?.metadata.name)).toEqual([
    'make-n1',
    'make-n2',
    'make-1.10',
    'maybe',
  ]);
  const wanted = new Wanted(pkg, scope);
  const has = (name: string, template: string) =>
    wanted.has({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      namespace: 'default',
      name,
      template,
      namedBy: 'values',
    });
  expect([
    has('back-2', 'back.yaml'),
    has('back-3', 'back.yaml'),
    has('maybe', 'maybe.yaml'),
    has('make-n1', 'made.yaml'),
  ]).toEqual([true, false, true, true]);
});

test('verify refuses a schedule of an internal plan', async () => {
  const files = packageOf([CALL], `  b: {internal: true, steps: [${CALL}]}`);
  files['operator.yaml'] += "schedules: [{plan: b, cron: '@daily'}]\n";
  expect(await errorsOf(files)).toEqual([
    expect.stringMatching(/:12:20: plan b is internal, so no schedule/),
  ]);
});
