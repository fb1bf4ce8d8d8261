import { expect, test } from 'vitest';
import { selectorText, selects } from '../../../../engine/health/pods/label-selector.ts';

const requiring = (key: string, operator: string, ...values: string[]) => ({
  matchExpressions: [{ key, operator, values }],
});

test.each([
  [{}, '', true],
  [{ matchLabels: { tier: '', app: 'db' } }, 'app=db,tier=', true],
  [{ matchLabels: { app: 'db', zone: '' } }, 'app=db,zone=', false],
  [requiring('app', 'In', 'web', 'db'), 'app in (db,web)', true],
  [requiring('app', 'NotIn', 'db'), 'app notin (db)', false],
  [requiring('zone', 'NotIn', 'a'), 'zone notin (a)', true],
  [requiring('tier', 'Exists'), 'tier', true],
  [requiring('constructor', 'Exists'), 'constructor', false],
  [requiring('app', 'DoesNotExist'), '!app', false],
])('%j is "%s", and selects: %s', (selector, text, selected) => {
  expect(selectorText(selector)).toBe(text);
  expect(selects(selector, { app: 'db', tier: '' })).toBe(selected);
});

test('an absent selector selects nothing', () => {
  expect(selects(undefined, { app: 'db' })).toBe(false);
});
