import fc from 'fast-check';
import { expect, test } from 'vitest';
import { embeddedFolder } from '../../../../engine/package/package-files.ts';
import { matches } from '../../../../engine/package/prediction/rendering.ts';
import { Wanted } from '../../../../engine/package/prediction/wanted.ts';
import { appFiles, type AppSpec, phaseOf } from '../../../support/app.ts';
import { entry, named, packageOf, scopeOf } from './fixture.ts';

function wantedOf(spec: AppSpec) {
  const pkg = packageOf(spec);
  return new Wanted(pkg, scopeOf(pkg));
}

const step = (more: object) => ({ name: 'a', tasks: ['a'], ...more });

test.for([
  ['params.ON', true],
  ['params.OFF', false],
  ['instance.name == "other"', false],
  ['previous == null', true],
  ['previous != null && previous.OFF', true],
  ['has(outputs.look.A)', true],
  ['params.OFF && has(outputs.look.A)', true],
  ['has(args.NAME)', true],
  ['run.plan == "other"', true],
  ['params.USERS[9] == "x"', true],
] as const)('under the condition %s, wanted is %s, wherever the condition stands', ([when, expected]) => {
  const apply = { a: named('x') };
  const specs: AppSpec[] = [
    { apply, plans: { deploy: [step({ when })] } },
    { apply, plans: { deploy: { phases: [phaseOf(['a'], { when })] } } },
    { apply, plans: { deploy: { phases: [phaseOf(['look'])], finally: [step({ when })] } } },
    { apply, tasks: { a: ['Apply', { resources: ['a.yaml'], when }] }, plans: { deploy: ['a'] } },
  ];
  expect(specs.map((spec) => wantedOf(spec).has(entry('x')))).toEqual(specs.map(() => expected));
});

const manyBranches = Array.from(
  { length: 8 },
  (_, n) => `{{#if outputs.look.N${n}}}\n# ${n}\n{{/if}}\n`,
).join('');

test.for<[string, string, object, string[]]>([
  ['a loop over a parameter', named('u-{{item}}'), { forEach: 'params.USERS' }, ['u-ann']],
  [
    'a condition on the item',
    named('u-{{item}}'),
    { forEach: '["ann", "bob"]', when: 'item != "ann"' },
    ['u-bob'],
  ],
  ['a loop over an output', named('u-{{item}}'), { forEach: 'outputs.look.L' }, ['u-ann', 'u-bob']],
  ['a name from the run', named('u-{{run.id}}'), {}, ['u-ann', 'u-bob']],
  ['a name from previous', named('{{previous.TEXT}}-bob'), {}, ['u-bob']],
  ['a name through helpers', named('u-{{lower (default outputs.look.A "z")}}'), {}, ['u-ann', 'u-bob']],
  ['an output in the data only', named('x', '{a: {{outputs.look.A}} }'), {}, ['x']],
  ['a parameter that looks like a placeholder', named('u-{{params.TEXT}}'), {}, []],
  ['a branch on a parameter', `{{#if params.OFF}}\n${named('x')}{{/if}}\n${named('y')}`, {}, ['y']],
  ['a branch on previous', `{{#if previous}}\n${named('x')}{{else}}\n${named('y')}{{/if}}`, {}, ['x', 'y']],
  [
    'a branch on an output that has a name of its own',
    `{{#with outputs.look as |found|}}\n{{#unless (has found "A")}}\n${named('x')}{{/unless}}\n{{/with}}`,
    {},
    ['x'],
  ],
  [
    'a branch on an output inside a loop over a parameter',
    `{{#each params.USERS as |user|}}\n{{#if (eq outputs.look.A 1)}}\n${named('u-{{user}}')}{{/if}}\n{{/each}}`,
    {},
    ['u-ann'],
  ],
  [
    'a loop of the template over an output',
    `{{#each outputs.look.L}}\n${named('u-{{@key}}')}{{/each}}`,
    {},
    ['u-ann', 'u-bob'],
  ],
  ['a missing value in the data', named('x', '{a: {{required params.UNSET "set it"}} }'), {}, ['x']],
  ['a whole object from an output', '{{outputs.look.OBJECT}}', {}, ['u-ann', 'u-bob', 'x', 'y']],
  ['malformed YAML', 'a: [', {}, ['u-ann', 'u-bob', 'x', 'y']],
  ['more branches than are tried', manyBranches, {}, ['u-ann', 'u-bob', 'x', 'y']],
])('%s', ([, template, more, expected]) => {
  const wanted = wantedOf({ apply: { a: template }, plans: { deploy: [step(more)] } });
  expect(['u-ann', 'u-bob', 'x', 'y'].filter((name) => wanted.has(entry(name)))).toEqual(expected);
  expect(wanted.has(entry('old', { template: 'dropped.yaml' }))).toBe(false);
});

test.for([
  ['{{outputs.look.A}}', false],
  ['{{instance.name}}-{{run.id}}', false],
  ['{{instance.name}}-login-{{outputs.look.A}}', true],
] as const)("the name %s keeps another template's object: %s", ([name, expected]) => {
  const wanted = wantedOf({ apply: { b: named(name) }, plans: { deploy: ['b'] } });
  expect(wanted.has(entry('db-login-ann'))).toBe(expected);
  expect(wanted.has(entry('db-login-ann', { namedBy: 'lifecycleRun' }))).toBe(true);
});

test('an object is known by group, kind, namespace and name, and any plan can want it', () => {
  const role = 'apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: x}\n';
  const widget = '---\napiVersion: example.com/v2\nkind: Widget\nmetadata: {name: x, namespace: away}\n';
  const wanted = wantedOf({
    apply: { renamed: role + named('x') + widget, unused: named('y') },
    plans: { deploy: ['look'], repair: ['renamed'] },
  });
  const answers = [
    entry('x'),
    entry('x', { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', namespace: undefined }),
    entry('x', { apiVersion: 'example.com/v1', kind: 'Widget', namespace: 'away' }),
    entry('x', { apiVersion: 'example.org/v2', kind: 'Widget', namespace: 'away' }),
    entry('x', { kind: 'Secret' }),
    entry('x', { namespace: 'away' }),
    entry('y', { template: 'unused.yaml' }),
  ].map((each) => wanted.has(each));
  expect(answers).toEqual([true, true, true, false, false, false, false]);
});

test('child Instances follow the same rule', () => {
  const child = appFiles({ operator: { name: 'kid' }, gates: ['gate'], plans: { deploy: ['gate'] } });
  const wanted = wantedOf({
    tasks: {
      plain: ['Operator', { package: './kid' }],
      off: ['Operator', { package: './kid' }],
      each: ['Operator', { package: './kid', instanceName: 'for-{{item}}' }],
      found: ['Operator', { package: './kid', instanceName: 'found-{{outputs.look.A}}' }],
    },
    plans: {
      deploy: [
        'plain',
        'found',
        { name: 'off', tasks: ['off'], when: 'params.OFF' },
        { name: 'each', tasks: ['each'], forEach: 'params.USERS' },
      ],
    },
    files: Object.fromEntries(
      Object.entries(child).map(([path, content]) => [embeddedFolder('./kid') + path, content]),
    ),
  });
  const isWanted = (name: string) =>
    wanted.has(entry(name, { apiVersion: 'kplan.dev/v1', kind: 'Instance' }));
  expect(['db-plain', 'db-off', 'for-ann', 'for-bob', 'found-1'].filter(isWanted)).toEqual([
    'db-plain',
    'for-ann',
    'found-1',
  ]);
});

test('a pattern matches as the regular expression with the same parts does', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b'), maxLength: 3 });
  const property = fc.property(
    fc.array(text, { minLength: 1, maxLength: 4 }),
    fc.array(text),
    (parts, pieces) => {
      const name = pieces.slice(0, 3).join('');
      expect(matches(parts, name)).toBe(new RegExp(`^${parts.join('.*')}$`).test(name));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
