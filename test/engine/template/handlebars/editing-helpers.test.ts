import { expect, test } from 'vitest';
import { refusal, valueOf } from '../fixture.ts';

const params = { MAP: { a: 1, b: 2 }, LIST: [1, '1', { a: 1 }, 1], NONE: null };

test.each([
  ['pick params.MAP "a" "missing"', { a: 1 }],
  ['omit params.MAP "a" "missing"', { b: 2 }],
  ['omit params.NONE "a"', {}],
  ['without params.LIST 1 (dict "a" 1)', ['1']],
  ['trimAll "-_a-b_-" "_-"', 'a-b'],
  ['trimAll "--" "-"', ''],
  ['capitalize "élan vital-force 2nd snake_case"', 'Élan Vital-Force 2nd Snake_case'],
])('%s', (expression, expected) => expect(valueOf(`{{${expression}}}`, params)).toEqual(expected));

test.each([
  ['pick params.LIST "a"', /expected a map/],
  ['without params.MAP 1', /expected a list/],
])('%s is refused', (expression, message) => {
  expect(refusal(() => valueOf(`{{${expression}}}`, params))).toMatch(message);
});
