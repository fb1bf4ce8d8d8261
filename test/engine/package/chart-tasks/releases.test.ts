import { expect, test } from 'vitest';
import { repairPlan } from '../../../../engine/instance/owed-plans.ts';
import { DROPPED_BY_CHART } from '../../../../engine/package/chart-tasks/releases.ts';
import { offlineScope } from '../../../../engine/package/offline-scope.ts';
import { parsePackage } from '../../../../engine/package/parse.ts';
import { Wanted } from '../../../../engine/package/prediction/wanted.ts';
import { filesWithChart, helmStep } from './fixture.ts';

const parameters = [{ name: 'ENABLED', type: 'boolean', default: false }];
const entry = (template: string, name = 'a') =>
  ({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name, template, namedBy: 'values' }) as const;

function wantedWith(step: object, rendered?) {
  const plans = { deploy: { steps: [helmStep('main', { releaseName: 'main' })] }, other: { steps: [step] } };
  const pkg = parsePackage(filesWithChart(plans, { parameters }));
  return new Wanted(pkg, offlineScope(pkg), rendered);
}

test.each([
  ['a step of any plan', helmStep('it'), 'chart:shop/app-instance', true],
  [
    'a step that the values switch off',
    helmStep('it', {}, { when: 'params.ENABLED' }),
    'chart:shop/app-instance',
    false,
  ],
  [
    'a step that only a run may skip',
    helmStep('it', {}, { when: 'previous == null' }),
    'chart:shop/app-instance',
    true,
  ],
  [
    'an item of a loop',
    helmStep('it', { releaseName: '{{item}}' }, { forEach: '["a"]' }),
    'chart:shop/a',
    true,
  ],
  [
    'an item that has gone',
    helmStep('it', { releaseName: '{{item}}' }, { forEach: '["a"]' }),
    'chart:shop/b',
    false,
  ],
  ['a release that a run names', helmStep('it', { releaseName: 'r-{{run.id}}' }), 'chart:shop/r-1', true],
  ['another chart', helmStep('it'), 'chart:blog/app-instance', false],
  ['what the chart has dropped', helmStep('it'), DROPPED_BY_CHART, false],
])('wanted: %s', (_name, step, template, expected) => {
  expect(wantedWith(step).has(entry(template))).toBe(expected);
});

test('a rendering decides for its release, and also keeps an object that moves into the chart', () => {
  const wanted = wantedWith(helmStep('it'), new Map([['chart:shop/main', [entry('')]]]));
  expect(wanted.has(entry('chart:shop/main', 'a'))).toBe(true);
  expect(wanted.has(entry('chart:shop/main', 'b'))).toBe(false);
  expect(wanted.has(entry('old.yaml', 'a'))).toBe(true);
});

test('drift is repaired by update only if that applies the chart', () => {
  const deploy = { steps: [helmStep('app')] };
  const planFor = (update: object) =>
    repairPlan(parsePackage(filesWithChart({ deploy, update })), ['chart:shop/a']);
  expect([planFor(deploy), planFor({ steps: [helmStep('app', { hooks: 'test' })] })]).toEqual([
    'update',
    'deploy',
  ]);
});
