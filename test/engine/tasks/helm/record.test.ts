import { expect, test } from 'vitest';
import { hooksToRun } from '../../../../engine/tasks/helm/objects.ts';
import { afterRemoval, recordFor, type ReleaseRecord } from '../../../../engine/tasks/helm/record.ts';
import type { Release } from '../../../../engine/tasks/helm/release.ts';
import { configMap } from '../../../support/manifests.ts';

const hooks = [
  { object: configMap('once'), events: ['pre-install'] },
  { object: configMap('always'), events: ['pre-install', 'pre-upgrade'] },
];
const failedInHooks: ReleaseRecord = { revision: 1, passed: [], succeeded: { a: 'uid' } };
const failedLater: ReleaseRecord = { ...failedInHooks, passed: ['pre-install'] };

test.each([
  ['a first install', undefined, ['once', 'always']],
  ['an install that failed in its hooks', failedInHooks, ['once', 'always']],
  ['an install that failed after them', failedLater, ['always']],
  ['an install that failed twice', recordFor(2, failedLater), ['always']],
  ['a release that was pruned', afterRemoval(recordFor(2, failedLater)), ['once', 'always']],
])('the pre-install hooks of a new revision after %s', (_name, stored, expected) => {
  const record = recordFor(3, stored);
  const release = { record, rendering: { hooks } } as unknown as Release;
  expect(hooksToRun(release, 'pre-install').map(({ object }) => object.metadata.name)).toEqual(expected);
  expect(record).toMatchObject({ revision: 3, passed: [] });
  expect(record.succeeded).toEqual({});
});

test('each removal is counted once, so that an old hook is not taken for a new one', () => {
  const removed = afterRemoval(afterRemoval({ ...failedLater, deployed: 1 }));
  expect(recordFor(1, removed)).toEqual({ revision: 1, removals: 1, passed: [], succeeded: {} });
});
