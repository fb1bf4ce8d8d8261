import { expect, test } from 'vitest';
import { evaluate } from '../../../../engine/template/cel/evaluate.ts';
import { refusal, scopeWith } from '../fixture.ts';

const conditions = (status: string) => [{ type: 'Ready', status }];
const set = (status: object) => ({
  kind: 'StatefulSet',
  metadata: { generation: 2 },
  spec: { replicas: 3 },
  status,
});

test.each([
  [null, false],
  [{ kind: 'Pod' }, false],
  [{ kind: 'Pod', status: { conditions: conditions('True') } }, true],
  [{ kind: 'Pod', status: { conditions: conditions('Unknown') } }, false],
  [{ kind: 'Pod', metadata: { deletionTimestamp: 't' }, status: { conditions: conditions('True') } }, false],
  [set({ observedGeneration: 2, readyReplicas: 3 }), true],
  [set({ observedGeneration: 2, readyReplicas: 2 }), false],
  [set({ observedGeneration: 1, readyReplicas: 3 }), false],
  [{ kind: 'DaemonSet' }, false],
  [{ kind: 'DaemonSet', status: { desiredNumberScheduled: 2, numberReady: 2 } }, true],
])('ready(%j) is %s', (object, expected) => {
  expect(evaluate('ready(object)', scopeWith(), { object } as never)).toBe(expected);
});

test.each([
  ['ordinal("my-db-12")', 12],
  ['ordinal({"metadata": {"name": "db-0"}})', 0],
  ['[min(3, 2), max(3, 10), max(1, 2.5, 2)]', [2, 10, 2.5]],
  ['[min([4, -1]), [4, 9].max()]', [-1, 9]],
])('%s gives %j', (expression, expected) => {
  expect(evaluate(expression, scopeWith())).toEqual(expected);
});

test.each([
  ['ready([])', 'ready() takes one object'],
  ['ordinal("db")', 'a name that ends in a number'],
  ['max("9", "10")', 'convert text with int()'],
  ['min([])', 'the list is empty'],
])('%s is refused', (expression, expected) => {
  expect(refusal(() => evaluate(expression, scopeWith()))).toContain(expected);
});
