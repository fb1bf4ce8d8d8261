import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import type { Instance } from '../../../engine/api/kplan-objects.ts';
import { lifecycleRunOf } from '../../../engine/instance/lifecycle.ts';
import {
  needsSaving,
  savedStateAnnotation,
  savedStateOf,
  withSavedState,
} from '../../../engine/instance/saved-state.ts';
import { after, preempt, startOwed, upgrading } from './fixtures.ts';

const rollout = (TEXT: string) => ({ operatorVersion: 'v', parameters: { TEXT }, given: { TEXT } });
const group = { apiVersion: 'v1', kind: 'ConfigMap', template: 'a.yaml', revision: 1, names: ['a'] };
const instanceWith = (status: object, metadata = {}) =>
  ({ metadata: { name: 'db', namespace: 'old', uid: 'first', ...metadata }, status }) as Instance;
const copyOf = (instance: Instance, metadata = {}, run?: string) =>
  instanceWith({}, { uid: 'second', annotations: savedStateAnnotation(instance, run), ...metadata });
const status = {
  target: rollout('a'),
  previous: rollout('a'),
  owed: [],
  inventory: [{ ...group, namespace: 'old' }, { ...group, namespace: 'other' }, group],
  observedGeneration: 7,
  schedules: { backup: 'yesterday' },
};

test('a restore into another namespace moves only what lay in the old one', () => {
  expect(withSavedState(copyOf(instanceWith(status), { namespace: 'new' })).status).toEqual({
    target: rollout('a'),
    previous: rollout('a'),
    owed: [],
    firstUid: 'first',
    inventory: ['new', 'other', undefined].map((namespace) => ({
      ...group,
      namespace,
      needsFinalizer: true,
    })),
  });
});

test('a second restore keeps the first UID, and an interrupted rollout counts as failed', () => {
  const copy = copyOf(instanceWith({ ...status, firstUid: 'original' }), {}, 'db-deploy-1');
  expect(withSavedState(copy).status).toMatchObject({ firstUid: 'original', failedRun: 'db-deploy-1' });
});

test('a copy under another name is a new Instance', () => {
  expect(withSavedState(copyOf(instanceWith(status), { name: 'clone' })).status).toEqual({});
});

test('only a change of what lasts is saved again', () => {
  const annotations = savedStateAnnotation(instanceWith(status));
  const changed = (change: object) => needsSaving(instanceWith({ ...status, ...change }, { annotations }));
  expect([needsSaving(instanceWith(status)), changed({ owed: ['deploy'] })]).toEqual([true, true]);
  expect([changed({}), changed({ observedGeneration: 8, conditions: [] })]).toEqual([false, false]);
});

test('the largest values fit, and what does not fit is left out without being saved for ever', () => {
  const large = () => rollout(randomBytes(75 * 1024).toString('base64'));
  const full = { target: large(), previous: large(), replaced: large() };
  const kept = (others: number) => {
    const annotations = { other: 'x'.repeat(others) };
    const saved = { ...annotations, ...savedStateAnnotation(instanceWith(full, { annotations })) };
    expect(JSON.stringify(saved).length).toBeLessThan(256 * 1024);
    expect(needsSaving(instanceWith(full, { annotations: saved }))).toBe(false);
    return Object.keys(savedStateOf(instanceWith({}, { annotations: saved }))?.status ?? {});
  };
  expect([kept(0), kept(200 * 1024)]).toEqual([['previous', 'target'], []]);
});

test('after a backup during a repair, the paused rollout counts as failed, and no run is active', () => {
  const instance = after(upgrading, startOwed, preempt('backup'));
  const { failedRun, activeRun, preemption } =
    withSavedState(copyOf(instance, {}, lifecycleRunOf(instance))).status ?? {};
  expect([failedRun, activeRun, preemption]).toEqual([
    after(upgrading, startOwed).status?.activeRun,
    undefined,
    undefined,
  ]);
});
