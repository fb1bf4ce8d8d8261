import { expect, test } from 'vitest';
import { judge } from '../../../../engine/health/judge.ts';
import { event, held, pod, statefulSet, terminating } from '../sample-objects.ts';

const pods = (...each) => each.map((options, ordinal) => pod(`db-${ordinal}`, options));
const [fine, old] = [{}, { revision: 'old' }];
const starting = { ready: false, state: held('ContainerCreating') };
const onDelete = { updateStrategy: { type: 'OnDelete' } };
const partition = (at: number) => ({
  updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: at } },
});
const fromFive = { ordinals: { start: 5 }, replicas: 2 };

test.each([
  ['all ready', statefulSet(), pods(fine, fine, fine), '3 of 3 pods ready'],
  ['zero replicas', statefulSet({ replicas: 0 }), [], 'scaled to zero'],
  [
    'updated down to its partition',
    statefulSet(partition(2)),
    pods(old, old, fine),
    '3 of 3 pods ready, 2 outdated below partition 2',
  ],
  [
    'a partition above its size',
    statefulSet(partition(9)),
    pods(old, old, old),
    '3 of 3 pods ready, 3 outdated below partition 3',
  ],
  [
    'OnDelete',
    statefulSet(onDelete),
    pods(old, fine, fine),
    '3 of 3 pods ready, 1 outdated until deleted (OnDelete)',
  ],
  ['ordinals from 5', statefulSet(fromFive), [pod('db-5'), pod('db-6')], '2 of 2 pods ready'],
  [
    'a partition counted from the first ordinal',
    statefulSet({ ...fromFive, ...partition(1) }),
    [pod('db-5', old), pod('db-6')],
    '2 of 2 pods ready, 1 outdated below partition 1',
  ],
  [
    "another's broken pod with the same labels",
    statefulSet({ replicas: 1 }),
    [pod('db-0'), pod('db-1', { ...starting, owner: 'other' })],
    '1 of 1 pod ready',
  ],
])('a StatefulSet is healthy: %s', (_name, set, members, reason) => {
  expect(judge(set, { pods: members })).toEqual({ state: 'healthy', reason });
});

test.each([
  [
    'a stale generation',
    statefulSet({}, { observedGeneration: 1 }),
    pods(fine, fine, fine),
    'its controller has not seen the latest spec yet',
  ],
  [
    'mid-rollout with every pod ready',
    statefulSet(),
    pods(old, old, fine),
    'rolling out, 1 of 3 pods updated',
  ],
  [
    'not updated down to its partition',
    statefulSet(partition(1)),
    pods(old, old, starting),
    'rolling out, 1 of 2 pods updated: Pod db-2 is starting',
  ],
  [
    'OnDelete and unready',
    statefulSet(onDelete),
    pods(old, starting, old),
    '2 of 3 pods ready: Pod db-1 is starting',
  ],
  [
    'a surplus pod',
    statefulSet({ replicas: 1 }),
    pods(fine, fine),
    'scaling down to 1: Pod db-1 is still there',
  ],
  [
    'a surplus pod held by a finalizer',
    statefulSet({ replicas: 0 }),
    pods(terminating('a.io/hold')),
    'scaling down to 0: Pod db-0: terminating, held by finalizer a.io/hold',
  ],
  [
    'a terminating pod that still says Ready',
    statefulSet(),
    pods(fine, terminating(), fine),
    '2 of 3 pods ready: Pod db-1: terminating',
  ],
  ['a gap', statefulSet(), [pod('db-0'), pod('db-2')], '2 of 3 pods ready: Pod db-1 is not created yet'],
  [
    'a pod below the first ordinal',
    statefulSet(fromFive),
    [pod('db-4'), pod('db-5'), pod('db-6')],
    'scaling down to 2: Pod db-4 is still there',
  ],
  [
    "a namesake's pod",
    statefulSet({ replicas: 1 }),
    pods({ owner: 'other' }),
    '0 of 1 pod ready: Pod db-0 is not created yet',
  ],
  [
    'minReadySeconds',
    statefulSet({ minReadySeconds: 30 }, { availableReplicas: 2 }),
    pods(fine, fine, fine),
    '3 of 3 pods ready: each must stay ready for 30s (minReadySeconds)',
  ],
  [
    'being deleted',
    statefulSet({}, {}, terminating('a', 'b').metadata),
    pods(fine, fine, fine),
    'terminating, held by finalizers a, b',
  ],
])('a StatefulSet is waited for: %s', (_name, set, members, reason) => {
  expect(judge(set, { pods: members })).toEqual({ state: 'waiting', reason });
});

test('a refused pod is explained, until a later pod has been made', () => {
  const set = statefulSet();
  const refusal =
    'create Pod db-1 in StatefulSet db failed error: pods "db-1" is forbidden: exceeded quota: small';
  const events = [event(set, 'FailedCreate', refusal, { at: 10 })];
  expect(judge(set, { pods: pods(fine), events }).reason).toBe(
    '1 of 3 pods ready: cannot create a pod (FailedCreate): forbidden: exceeded quota: small',
  );
  expect(judge(set, { pods: pods(fine, { since: 20 }), events }).reason).toContain('db-2 is not created yet');
});

test('a pod with a real cause is named before one that is merely starting', () => {
  const members = pods(starting, { ready: false, state: held('InvalidImageName') }, fine);
  expect(judge(statefulSet(), { pods: members }).reason).toContain('Pod db-1: container app cannot start');
});
