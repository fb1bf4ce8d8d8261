import { expect, test } from 'vitest';
import { memoize } from '../../../engine/util/memo.ts';

test.for([
  { capacity: 2, keys: 'abacab', computed: 'abcb' },
  { capacity: Infinity, keys: 'abacab', computed: 'abc' },
])('a capacity of $capacity computes $computed for the keys $keys', ({ capacity, keys, computed }) => {
  let calls = '';
  const upper = memoize(capacity, (key) => ((calls += key), key.toUpperCase()));
  expect(keys.split('').map(upper).join('')).toBe(keys.toUpperCase());
  expect(calls).toBe(computed);
});

test('a result may be undefined, and a failure is not kept', () => {
  expect(memoize(1, () => undefined)('a')).toBeUndefined();
  let calls = 0;
  const flaky = memoize(1, () => {
    if (++calls === 1) throw new Error('first');
    return calls;
  });
  expect(() => flaky('a')).toThrow('first');
  expect([flaky('a'), flaky('a')]).toEqual([2, 2]);
});
