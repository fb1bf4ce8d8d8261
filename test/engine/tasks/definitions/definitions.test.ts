// What verify, render, diff and doctor learn from a definition, shown with Get and Sleep.
import { expect, test } from 'vitest';
import { packageNeeds } from '../../../../engine/inspect/doctor/needs.ts';
import { intentsOfPlans } from '../../../../engine/inspect/preview/intents.ts';
import { renderPlan } from '../../../../engine/package/offline-scope.ts';
import { configMap, findingsOf, packageFiles } from '../../package/fixture.ts';
import { named, packageOf, scopeOf } from '../../package/prediction/fixture.ts';

const pods = { apiVersion: 'v1', kind: 'Pod' };
const outputs = { n: 'size(objects)' };

async function findingsAbout(kind: string, spec: object) {
  const parameters = [
    { name: 'NAP', default: '1s' },
    { name: 'KEY', secret: true },
  ];
  const all = await findingsOf(packageFiles({ parameters, tasks: [{ name: 'it', kind, spec }] }));
  return all.filter((each) => !each.includes('unused parameter'));
}

test.each([
  ['Sleep', { duration: '{{params.NAPS}}' }, /^error .*NAPS/],
  ['Sleep', { duration: '{{params.KEY}}' }, /^error .*secret/],
  ['Sleep', { duration: '5' }, /^error .*duration must be a duration such as 30s/],
  ['Sleep', { duration: '15m' }, /^error .*cannot end within the 15m timeout of step all/],
  ['Sleep', {}, /^error .*duration/],
  ['Get', { ...pods, name: 'a', outputs }, /^warning .*unused output n of task it/],
  ['Get', { ...pods, outputs }, /^error .*a Get needs name or selector/],
  ['Get', { ...pods, name: 'a', selector: 'a=b', outputs }, /^error .*name or selector, not both/],
  ['Get', { ...pods, name: 'a' }, /^error .*outputs/],
  ['Get', { ...pods, name: 'a', until: 'true', outputs }, /^error .*until/],
  ['Get', { ...pods, name: '{{params.KEY}}', outputs }, /^error .*secret/],
  [
    'Get',
    { ...pods, selector: 'a=b', outputs: { n: 'object.spec' } },
    /^error .*unknown name object \(did you mean objects/,
  ],
])('verify: %s %j', async (kind, spec, expected) => {
  expect(await findingsAbout(kind, spec)).toContainEqual(expect.stringMatching(expected));
});

test.each(['5s', '0s', '{{params.NAP}}'])('verify: a Sleep of %s passes', async (duration) => {
  expect(await findingsAbout('Sleep', { duration })).toEqual([]);
});

test('verify: a long Sleep passes in a step with a longer timeout', async () => {
  const tasks = [{ name: 'nap', kind: 'Sleep', spec: { duration: '1h' } }];
  expect(await findingsOf(packageFiles({ tasks, step: { timeout: '2h' } }))).toEqual([]);
});

test('verify: only the outputs that a Get declares can be read', async () => {
  const files = packageFiles({
    app: configMap('{a: "{{outputs.look.n}}", b: "{{outputs.look.m}}"}'),
    tasks: [{ name: 'look', kind: 'Get', spec: { ...pods, name: 'a', outputs } }],
    step: { tasks: ['look', 'app'] },
  });
  expect(await findingsOf(files)).toEqual([expect.stringMatching(/^error .*task look has no output m/)]);
});

const pkg = packageOf({
  apply: { app: named('app', '{size: "{{outputs.one.n}}"}') },
  tasks: {
    one: ['Get', { ...pods, name: 'a', outputs }],
    many: ['Get', { ...pods, namespace: '{{instance.name}}-data', selector: 'a=b', outputs }],
    nap: ['Sleep', { duration: '{{#if params.ON}}5s{{else}}0s{{/if}}' }],
  },
  plans: { deploy: ['one', 'many', 'nap', 'app'] },
});

test('render and diff look past a Get and a Sleep', () => {
  expect(renderPlan(pkg, scopeOf(pkg)).map(({ template }) => template)).toEqual(['app.yaml']);
  const { actions, objects } = intentsOfPlans(pkg, scopeOf(pkg), ['deploy']);
  expect(actions).toEqual([{ task: 'nap', description: 'sleep for 5s', certain: true }]);
  expect(objects).toMatchObject([{ task: 'app', unknown: [['data', 'size']] }]);
});

test('doctor asks for get or list for a Get, and for nothing for a Sleep', async () => {
  const { needs } = await packageNeeds(pkg, { instance: { name: 'db', namespace: 'home' } });
  expect(needs.filter(({ why }) => /^task (one|many|nap)$/.test(why))).toEqual([
    { ...pods, verbs: ['get'], why: 'task one' },
    { ...pods, verbs: ['list'], namespace: 'db-data', why: 'task many' },
  ]);
});
