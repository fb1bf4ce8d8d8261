import { expect, test } from 'vitest';
import {
  STATE_BYTES,
  wasStored,
  withChanges,
  withExecution,
} from '../../../../engine/tasks/remember/changes.ts';

test.each([
  ['other keys stay', { a: 1 }, { b: false }, { a: 1, b: false }],
  ['a map is replaced whole', { a: { x: 1 } }, { a: { y: null } }, { a: { y: null } }],
  ['null forgets', { a: 1, b: '' }, { a: null, c: null }, { b: '' }],
])('%s', (_name, state, changes, expected) => {
  expect(withChanges(state, changes)).toEqual(expected);
});

test('the limit counts the bytes of the whole state', () => {
  const full = { a: 'x'.repeat(STATE_BYTES - '{"a":""}'.length) };
  expect(withChanges({}, full)).toEqual(full);
  expect(() => withChanges(full, { b: 1 })).toThrow('would have 16390 bytes, but the limit is 16384');
  expect(withChanges(full, { a: null, b: 1 })).toEqual({ b: 1 });
});

test("a long run neither drops a paused run's execution nor grows the record without end", () => {
  let remembered = withExecution([], { run: 'paused', id: '1' });
  for (let id = 0; id < 1000; id++) remembered = withExecution(remembered, { run: 'long', id: `${id}` });
  expect(wasStored(remembered, { run: 'paused', id: '1' })).toBe(true);
  expect(wasStored(remembered, { run: 'long', id: '600' })).toBe(true);
  expect(wasStored(remembered, { run: 'next', id: '999' })).toBe(false);
  expect(withExecution(remembered, { run: 'next', id: '1' })).toHaveLength(33);
});
