import { expect, test } from 'vitest';
import { headlinesOf, median, tableOf } from './figures.ts';
import { everyRound, nameOf, schedule } from './schedule.ts';

const outcomes = [
  { fault: 'pod', from: 'a', to: 'a', afterFault: 4, withoutWrites: 3 },
  { fault: 'pod', from: 'a', to: 'b', afterFault: 8, withoutWrites: 7 },
  { fault: 'pod', duringUpdate: true, from: 'b', to: 'c', afterFault: 30, withoutWrites: 29 },
  { fault: 'node', from: 'c', to: 'a', afterFault: 21, afterMark: 6, withoutWrites: 21 },
  { fault: 'drain', from: 'a', to: 'b', afterFault: 2, withoutWrites: 1 },
];

test.each([
  [[5], 5],
  [[10, 2, 9], 9],
  [[10, 2, 9, 1], 5.5],
])('the median of %j is %d', (values, expected) => expect(median(values)).toBe(expected));

test('a dead pod counts from the fault, a lost node from the mark, and a drain has no target', () => {
  expect(headlinesOf(outcomes)).toEqual([
    { what: 'a dead process or pod', count: 3, median: 8 },
    { what: 'a node is marked as lost', count: 1, median: 6 },
  ]);
});

test('the table has a row for each kind of round that was played', () => {
  expect(tableOf(outcomes).replaceAll(/ +/g, ' ').split('\n').slice(2)).toEqual([
    '| pod | 2 | 1 | 6.0 (8.0) | | 5.0 (7.0) |',
    '| node | 1 | 1 | 21.0 (21.0) | 6.0 (6.0) | 21.0 (21.0) |',
    '| drain | 1 | 1 | 2.0 (2.0) | | 1.0 (1.0) |',
    '| pod+update | 1 | 1 | 30.0 (30.0) | | 29.0 (29.0) |',
  ]);
});

test('a seed fixes the order of the rounds, and each pass has every round once', () => {
  const passes = (seed) => {
    const rounds = schedule(seed, everyRound);
    return [1, 2].map(() => everyRound.map(() => nameOf(rounds.next().value)));
  };
  expect(passes('1')).toEqual(passes('1'));
  expect(passes('1')).not.toEqual(passes('2'));
  for (const pass of passes('1')) expect(pass.toSorted()).toEqual(everyRound.toSorted());
});
