import { expect, test } from 'vitest';
import { check } from './check.ts';

const ack = (row, [server, term], sent, acknowledged = sent + 1) => ({
  row,
  server,
  term,
  sent,
  acknowledged,
});
const before = [ack(1, ['a', 1], 10), ack(2, ['a', 1], 20)];
const after = ack(3, ['b', 2], 50);
const marker = ack(9, ['b', 2], 100);
const standby = (...rows) => ({ rows, isPrimary: false });
const primary = (...rows) => ({ rows, isPrimary: true });
const everywhere = (...rows) => ({ a: standby(...rows), b: primary(...rows), c: standby(...rows) });
const sound = everywhere(1, 2, 3, 9);

test.each([
  ['a clean failover', {}, []],
  ['a row that was stored and never acknowledged', { readings: everywhere(1, 2, 3, 4, 9) }, []],
  ['a row that was acknowledged after the marker was sent', { more: [ack(8, ['b', 2], 99, 102)] }, []],
  [
    'a late answer of the former primary, for a row that was kept',
    { more: [ack(4, ['a', 1], 30, 70)], readings: everywhere(1, 2, 3, 4, 9) },
    [],
  ],
  ['a role that returns to its first server in a new term', { more: [ack(10, ['a', 3], 200)] }, []],
  [
    'a late answer of the former primary, for a row that was lost',
    { more: [ack(4, ['a', 1], 30, 70)] },
    ['a', 'b', 'c'].map((server) => `lost-commit: ${server} lacks 1 acknowledged, first row 4 (a, term 1)`),
  ],
  ['a last write that may be lost', { mayLose: 5, readings: everywhere(1, 3, 9) }, []],
  [
    'an earlier write than may be lost',
    { mayLose: 5, readings: everywhere(3, 9) },
    ['a', 'b', 'c'].map((server) => `lost-commit: ${server} lacks 1 acknowledged, first row 1 (a, term 1)`),
  ],
  [
    'a last write that only one server has lost',
    { mayLose: 5, readings: { ...sound, c: standby(1, 3, 9) } },
    ['lost-commit: c lacks 1 acknowledged, first row 2 (a, term 1)'],
  ],
  [
    'a write that is lost though its primary stayed',
    { mayLose: 500, readings: everywhere(1, 2, 9) },
    ['a', 'b', 'c'].map((server) => `lost-commit: ${server} lacks 1 acknowledged, first row 3 (b, term 2)`),
  ],
  [
    'rows that only one standby lacks',
    { readings: { ...sound, c: standby(3, 9) } },
    ['lost-commit: c lacks 2 acknowledged, first row 1 (a, term 1)'],
  ],
  [
    'a primary that has lost everything, the marker too',
    { readings: { ...sound, b: primary() } },
    [
      'lost-commit: b lacks 4 acknowledged, first row 1 (a, term 1)',
      'not-in-set: b has not received row 9 (b, term 2)',
    ],
  ],
  [
    'a former primary that goes on acknowledging, even if its rows are kept',
    { more: [ack(4, ['a', 1], 60), ack(5, ['a', 1], 70)], readings: everywhere(1, 2, 3, 4, 5, 9) },
    ['two-primaries: row 4 (a, term 1) was acknowledged after row 3 (b, term 2)'],
  ],
  [
    'two servers promoted into one term',
    { more: [ack(4, ['c', 2], 60)], readings: everywhere(1, 2, 3, 4, 9) },
    ['two-primaries: row 4 (c, term 2) was acknowledged after row 3 (b, term 2)'],
  ],
  [
    'a standby that is behind',
    { readings: { ...sound, a: standby(1) } },
    ['not-in-set: a has not received row 9 (b, term 2)'],
  ],
  [
    'a server that is down',
    { readings: { ...sound, c: { error: 'refused' } } },
    ['not-in-set: c cannot be read: refused'],
  ],
  [
    'a second primary that is idle',
    { readings: { ...sound, a: sound.b } },
    ['not-in-set: 2 servers are primary'],
  ],
  ['no primary', { readings: { ...sound, b: sound.a } }, ['not-in-set: 0 servers are primary']],
  [
    'a Service that takes no write',
    { marker: undefined },
    ['not-in-set: no write is acknowledged through the Service'],
  ],
])('%s', (_name, { more = [], ...changes }, expected) => {
  const history = { acks: [...before, after, marker, ...more], marker, readings: sound, ...changes };
  const found = (acks) => check({ ...history, acks }).map(({ kind, detail }) => `${kind}: ${detail}`);
  expect(found(history.acks)).toEqual(expected);
  expect(found(history.acks.toReversed())).toHaveLength(expected.length);
});
