import { expect, test } from 'vitest';
import {
  INSTANCE_TABS,
  instancePath,
  routeOf,
  RUN_TABS,
  runPath,
  withQuery,
} from '../../../ui/web/state/routes.ts';

test.for(['db', 'runs', 'history', 'a/b?c#d%e'])(
  'every view of %s has an address that leads back to it',
  (name) => {
    const id = { namespace: name, instance: name };
    for (const tab of INSTANCE_TABS)
      expect(routeOf(instancePath(id, tab))).toEqual({ page: 'instance', id, tab });
    const run = { ...id, run: name };
    for (const tab of RUN_TABS) expect(routeOf(runPath(run, tab))).toEqual({ page: 'run', id: run, tab });
  },
);

test.for([
  ['/', 'list'],
  ['/instances/prod/db/', 'instance'],
  ['/instances/prod', 'unknown'],
  ['/instances/prod/db/runs', 'unknown'],
  ['/instances/prod/db/nothing', 'unknown'],
  ['/instances/prod/db/runs/r/logs/more', 'unknown'],
  ['/instances/prod/%E0', 'unknown'],
  ['/other/prod/db', 'unknown'],
])('%s is the page %s', ([path, page]) => {
  expect(routeOf(path).page).toBe(page);
});

test.for([
  ['', { q: 'a b&c' }, '/?q=a+b%26c'],
  ['?q=db&state=ready', { state: 'failed' }, '/?q=db&state=failed'],
  ['?q=db&state=ready', { q: '', state: undefined }, '/'],
] as const)('the query "%s" with %o is %s', ([search, changes, wanted]) => {
  expect(withQuery({ pathname: '/', search }, changes)).toBe(wanted);
});
