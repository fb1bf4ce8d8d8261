import { expect, test } from 'vitest';
import { configMap, findingsOf, packageFiles } from '../fixture.ts';

const look = {
  name: 'look',
  kind: 'Wait',
  spec: { apiVersion: 'v1', kind: 'Pod', name: 'p', outputs: { IP: 'object.status.podIP' } },
};
const step = (tasks: string, more = {}) => ({
  name: tasks.replaceAll(' ', '-'),
  tasks: tasks.split(' '),
  ...more,
});
const phase = (steps: { name: string }[], more = {}) => ({ name: steps[0].name, steps, ...more });
const plan = (...steps: { name: string }[]) => ({ phases: [phase(steps)] });
const parallel = { strategy: 'parallel' };
const READ = '{{outputs.look.IP}}';
const ON = { name: 'ON', type: 'boolean', default: false };

async function check(plans: object, tag = READ, parameters: object[] = [ON]) {
  const files = packageFiles({
    app: configMap(`{a: '${tag}'}`),
    tasks: [look],
    operator: { plans },
    parameters,
  });
  return (await findingsOf(files)).filter((finding) => !finding.includes('unused'));
}

test.each([
  ['later in its step', plan(step('app look')), 'has not run yet when plan deploy reads'],
  ['in a later step', plan(step('app'), step('look')), 'has not run yet'],
  ['in finally', { ...plan(step('app')), finally: [step('look')] }, 'has not run yet'],
  ['later in a loop', plan(step('app look', { forEach: '[1, 2]' })), 'has not run yet'],
  ['later, under a switch', plan(step('app', { when: 'params.ON' }), step('look')), 'has not run yet'],
  ['in no step', plan(step('app')), 'does not run in plan deploy'],
  ['in a parallel step', { phases: [phase([step('look'), step('app')], parallel)] }, 'runs in parallel'],
  [
    'in a parallel phase',
    { ...parallel, phases: [phase([step('look')]), phase([step('app')])] },
    'runs in parallel',
  ],
])('the output of a task %s is an error', async (_name, deploy, message) => {
  expect(await check({ deploy })).toEqual([
    expect.stringMatching(`^error templates/app.yaml:4:14: task look ${message}`),
  ]);
});

test.each([
  ['earlier in a parallel step', { phases: [phase([step('look app'), step('look')], parallel)] }, READ],
  ['before finally', { ...parallel, ...plan(step('look')), finally: [step('app')] }, READ],
  ['before and after', plan(step('look'), step('app look')), READ],
  [
    'in the last pass of a loop',
    plan(step('app look', { forEach: '[1, 2]' })),
    '{{default outputs.look.IP ""}}',
  ],
  ['before the message', { ...plan(step('app look')), message: READ }, ''],
])('the output of a task %s is fine', async (_name, deploy, tag) => {
  expect(await check({ deploy }, tag)).toEqual([]);
});

test('a template that two plans share must tell them apart', async () => {
  const plans = { deploy: plan(step('look app')), update: plan(step('app')) };
  const lacking = [expect.stringMatching(/^error .* does not run in plan update/)];
  expect(await check(plans)).toEqual(lacking);
  expect(await check(plans, `{{#if params.ON}}${READ}{{/if}}`)).toEqual(lacking);
  expect(await check(plans, `{{#if (eq run.plan "deploy")}}${READ}{{/if}}`)).toEqual([]);
  expect(await check(plans, '{{ternary (has outputs.look "IP") outputs.look.IP ""}}')).toEqual([]);
  expect(await check({ ...plans, update: plan(step('app', { when: 'has(outputs.look.IP)' })) })).toEqual([
    expect.stringMatching(/^warning operator.yaml.* does not run in plan update/),
  ]);
});

test.each([
  ['outputs.look.IP != ""', /^error operator.yaml.* has not run yet/],
  ['has(outputs.look.IP) && outputs.look.IP != ""', /^warning .* has not run yet/],
  ['has(outputs.look)', /^error .* is always true.* has\(outputs.look.KEY\)/],
])("the condition %s of the task's own step is reported", async (when, expected) => {
  expect(await check({ deploy: plan(step('look app', { when })) })).toContainEqual(
    expect.stringMatching(expected),
  );
});

test('an argument must be declared by each plan that reads it', async () => {
  const backup = { ...plan(step('app')), parameters: [{ name: 'TO', default: 'a' }] };
  const plans = { deploy: plan(step('app')), backup };
  expect(await check(plans, '{{args.TO}}')).toEqual([
    expect.stringMatching(/^error .* TO is a parameter of plan backup, but this is used in deploy/),
  ]);
  expect(await check(plans, '{{default args.TO "b"}}')).toEqual([]);
});

const closed = { type: 'map', properties: { size: { default: 1 } }, additionalProperties: false };
const maps = [
  { name: 'M', default: {}, ...closed },
  { name: 'L', type: 'array', default: [], items: closed },
  { name: 'OPEN', type: 'map', default: {}, additionalProperties: closed },
];

test.each([
  '{{params.M.szie}}',
  '{{default params.M.szie 1}}',
  '{{#with params.M}}{{szie}}{{/with}}',
  '{{#each params.L as |disk|}}{{disk.szie}}{{/each}}',
  '{{#each params.OPEN}}{{this.szie}}{{/each}}',
  '{{default params.OPEN.any.szie 1}}',
])('%s misspells a key of a closed map', async (tag) => {
  const deploy = plan(step('app'));
  expect(await check({ deploy }, tag, maps)).toContainEqual(
    expect.stringMatching(/^error .* has no key szie \(did you mean size\?\)/),
  );
  expect(await check({ deploy }, tag.replace('szie', 'size'), maps)).toEqual([]);
});

test('a condition is checked against a closed map too', async () => {
  expect(await check({ deploy: plan(step('app', { when: 'has(params.M.szie)' })) }, '', maps)).toEqual([
    expect.stringMatching(/^error operator.yaml.* M has no key szie/),
  ]);
});

test.each([
  ['app', 1],
  ['roll app', 1],
  ['app roll', 0],
])('an OnDelete StatefulSet in the steps "%s" gives %i warnings', async (tasks, count) => {
  const app =
    'apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\nspec: {updateStrategy: {type: OnDelete} }';
  const roll = { name: 'roll', kind: 'Roll', spec: { statefulSet: 'db' } };
  const plans = { deploy: plan(step('app')), update: plan(step(tasks)) };
  const findings = await findingsOf(packageFiles({ app, tasks: [roll], operator: { plans } }));
  expect(findings.filter((finding) => /^warning .* with no Roll after it/.test(finding))).toHaveLength(count);
});
