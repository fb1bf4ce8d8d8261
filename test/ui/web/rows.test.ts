import { expect, test } from 'vitest';
import {
  choicesOf,
  filterOf,
  inState,
  matching,
  visibleRange,
  withEvent,
} from '../../../ui/web/list/rows.ts';

function row(key: string, state: string, more = {}) {
  const [namespace, name] = key.split('/');
  return { key, namespace, name, state, operator: 'db', version: '1.0.0', warnings: [], ...more };
}
const event = (changed, more = {}) => ({ type: 'rows', reset: false, changed, removed: [], ...more });
const keys = (rows) => rows.map(({ key }) => key);

const list = withEvent(
  undefined,
  event([
    row('b/one', 'ready', { operator: 'cache', version: '2.1.0' }),
    row('a/two', 'ready'),
    row('a/busy', 'progressing'),
    row('b/asks', 'approval'),
    row('a/drifted', 'warning', { drift: 'ConfigMap x was changed' }),
    row('c/broken', 'failed', { cause: 'Disk FULL' }),
  ]),
);

test('what needs attention comes first, and the rest is by namespace and name', () => {
  expect(keys(list.rows)).toEqual(['c/broken', 'b/asks', 'a/drifted', 'a/busy', 'a/two', 'b/one']);
});

test('an event moves, adds and removes rows, and a reset forgets the others', () => {
  const changed = [row('b/one', 'failed'), row('a/new', 'ready')];
  const next = withEvent(list, event(changed, { removed: ['c/broken', 'a/busy'] }));
  expect(keys(next.rows)).toEqual(['b/one', 'b/asks', 'a/drifted', 'a/new', 'a/two']);
  expect(keys(withEvent(list, event(changed, { reset: true })).rows)).toEqual(['b/one', 'a/new']);
});

test.for([
  ['q=full+DISK', ['c/broken']],
  ['q=configmap', ['a/drifted']],
  ['q=2.1', ['b/one']],
  ['q=a/t', ['a/two']],
  ['q=.*', []],
  ['namespace=b', ['b/asks', 'b/one']],
  ['namespace=b&operator=db', ['b/asks']],
  ['state=attention', ['c/broken', 'b/asks', 'a/drifted']],
  ['state=ready&namespace=a', ['a/two']],
] as const)('the filter %s leaves %j', ([query, wanted]) => {
  const filter = filterOf(new URLSearchParams(query));
  expect(keys(inState(matching(list.rows, filter), filter.state))).toEqual(wanted);
});

test('a filter offers its chosen value even if no row has it', () => {
  expect(choicesOf(list.rows, 'namespace', '')).toEqual(['a', 'b', 'c']);
  expect(choicesOf(list.rows, 'operator', 'cat')).toEqual(['cache', 'cat', 'db']);
});

test.for([
  [5, -200, [0, 5]],
  [10_000, -200, [0, 26]],
  [10_000, 50_000, [992, 1018]],
  [10_000, 499_500, [9974, 10_000]],
  // A filter has just made the list shorter than the position.
  [30, 50_000, [4, 30]],
] as const)('of %i rows at %i pixels, %j are drawn', ([count, top, wanted]) => {
  expect(visibleRange(count, { top, height: 500, rowHeight: 50 })).toEqual(wanted);
});
