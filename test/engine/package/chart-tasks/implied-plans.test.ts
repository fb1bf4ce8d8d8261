import { expect, test } from 'vitest';
import { valuesNeedCleanup } from '../../../../engine/package/chart-tasks/implied-plans.ts';
import { stepsOfPlan } from '../../../../engine/package/outline.ts';
import { parsePackage } from '../../../../engine/package/parse.ts';
import { findingsOf } from '../fixture.ts';
import { filesWithChart, helmStep } from './fixture.ts';

const deploy = { steps: [helmStep('app')] };
const nap = { name: 'nap', kind: 'Sleep', spec: { duration: '1s' } };
const two = { steps: [helmStep('a', { releaseName: 'a' }), helmStep('b', { releaseName: 'b' })] };

test.each([
  ['one step', { deploy }, ['app-test'], ['app-delete']],
  ['one release in two plans', { deploy, upgrade: deploy }, ['app-test'], ['app-delete']],
  ['two releases', { deploy: two }, ['a-test', 'b-test'], ['b-delete', 'a-delete']],
  [
    "the author's plans",
    { deploy, test: { steps: [nap] }, cleanup: { steps: [nap] } },
    ['nap', 'app-test'],
    ['nap', 'app-delete'],
  ],
  [
    "the author's own step",
    { deploy, test: { steps: [helmStep('mine', { hooks: 'test' })] } },
    ['mine'],
    ['app-delete'],
  ],
])('the plans test and cleanup with %s', async (_name, plans, tests, cleanup) => {
  const files = filesWithChart(plans);
  const { operator } = parsePackage(files);
  const steps = (plan: string) => stepsOfPlan(plan, operator.plans[plan]!).map(({ step }) => step.name);
  expect([steps('test'), steps('cleanup')]).toEqual([tests, cleanup]);
  expect(await findingsOf(files)).toEqual([]);
});

test('a loop over releases is repeated for their hooks', () => {
  const steps = [helmStep('app', { releaseName: '{{item}}' }, { forEach: '["a", "b"]' })];
  const { plans } = parsePackage(filesWithChart({ deploy: { steps } })).operator;
  expect(plans.cleanup?.phases[0]?.steps).toMatchObject([{ forEach: '["a", "b"]' }]);
});

test('the cleanup runs if the chart or the values name a delete hook', () => {
  const withHook = parsePackage(filesWithChart({ deploy }, { template: 'helm.sh/hook: pre-delete' }));
  expect(withHook.operator.plans.cleanup?.onDemand).toBeUndefined();
  const pkg = parsePackage(filesWithChart({ deploy }, { parameters: [{ name: 'V', type: 'map' }] }));
  expect(pkg.operator.plans.cleanup?.onDemand).toBe(true);
  expect(valuesNeedCleanup(pkg, { V: { a: 'b' } })).toBe(false);
  expect(valuesNeedCleanup(pkg, { V: { annotations: { 'helm.sh/hook': 'post-delete' } } })).toBe(true);
});

test.each([
  [helmStep('app', { releaseName: 'Shop' }), /releaseName must be at most 53/],
  [helmStep('app', { values: { a: '{{params.NONE}}' } }), /unknown parameter NONE/],
  [helmStep('app', { values: 'a: b' }), /values must be a map/],
  [helmStep('app', { userValues: 'V' }), /userValues must name a parameter with chartValues/],
  [helmStep('app', { hooks: 'test', values: {} }), /a task with hooks takes no values/],
  [helmStep('app', {}, { forEach: '[1, 2]' }), /its releaseName must read item/],
])('verify refuses %j', async (step, expected) => {
  const findings = await findingsOf(filesWithChart({ deploy: { steps: [step] } }));
  expect(findings).toEqual([expect.stringMatching(expected)]);
  expect(findings[0]).toMatch(/^error operator.yaml:\d+:\d+/);
});
