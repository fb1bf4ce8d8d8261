import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  type ChartValues,
  formatValues,
  keysNotIn,
  parseStoredValues,
} from '../../../../engine/package/charts/values.ts';

test('stored values come back as they were, with their integers', () => {
  const leaf = fc.oneof(
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    fc.integer(),
    fc.string(),
    fc.constantFrom(null, true, '\n# integers: {}'),
  );
  const maps = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, leaf, fc.array(tie('value'), { maxLength: 3 }), tie('map')),
    map: fc.dictionary(fc.string(), tie('value'), { maxKeys: 4, noNullPrototype: true }),
  })).map as fc.Arbitrary<ChartValues>;
  fc.assert(
    fc.property(maps, (values) => {
      expect(parseStoredValues(formatValues(values))).toEqual(values);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('large values are compressed', () => {
  const values = { dashboard: '{"panel": "cpu"}\n'.repeat(50_000), port: 80n };
  expect(formatValues(values).length).toBeLessThan(10_000);
  expect(parseStoredValues(formatValues(values))).toEqual(values);
});

test("a user's own Secret may hold any values file, and its errors quote nothing", () => {
  expect(parseStoredValues('a: {b: 1}\n---\na: {c: on}')).toEqual({ a: { b: 1, c: true } });
  expect(() => parseStoredValues('a: 1\nb: 2\nc: *hunter2')).toThrow(
    /^the chart's values are not valid YAML, at line 3$/,
  );
});

test.for<[ChartValues, ChartValues, string]>([
  [{ a: { b: 1, c: 2 }, d: [1], e: {} }, { a: { b: 5 } }, 'a.c, d, e'],
  [{ a: { b: 1 } }, { a: null }, ''],
  [{ a: 1 }, { a: { b: 1 } }, ''],
])('the keys of %j that %j does not set are: %s', ([values, others, keys]) => {
  expect(keysNotIn(values, others)).toBe(keys);
});
