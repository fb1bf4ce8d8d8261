import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge } from '../../../../engine/health/judge.ts';
import { condition, event, exited, held, object, pod, running } from '../sample-objects.ts';

const job = (status = {}, spec = {}) => object('batch/v1/Job', { spec, status });
const crashed = (name = 'a') => pod(name, { ready: false, state: exited(3), status: { phase: 'Failed' } });
const creating = pod('b', { ready: false, state: held('ContainerCreating'), since: 9 });
const unpullable = pod('b', { ready: false, state: held('ErrImagePull'), since: 9 });
const gaveUp = { reason: 'BackoffLimitExceeded', message: 'Job has reached the specified backoff limit' };
const tooLong = { reason: 'DeadlineExceeded', message: 'Job was active too long' };

test.each([
  ['waiting', 'pending', job(), []],
  ['waiting', 'pending', job({ active: 1 }), [creating]],
  ['waiting', 'pending: container app cannot pull image db:1 (ImagePullBackOff)', job(), [unpullable]],
  ['waiting', 'running', job({ active: 1 }), [pod('a')]],
  ['waiting', 'running', job({ conditions: [condition('Suspended', 'False')] }), [pod('a')]],
  ['waiting', 'running', job({ succeeded: 1, conditions: [condition('SuccessCriteriaMet')] }), []],
  ['waiting', 'running, 1 of 3 completions', job({ succeeded: 1 }, { completions: 3 }), []],
  ['waiting', 'suspended', job({}, { suspend: true }), []],
  ['waiting', 'retrying: container app exited with 3', job({ failed: 1 }), [crashed()]],
  [
    'waiting',
    'retrying: container app exited with 3',
    job({ failed: 2 }),
    [crashed(), crashed('c'), creating],
  ],
  [
    'waiting',
    'retrying: container app exited with 3',
    job(),
    [pod('a', { state: running(5), lastState: exited(3) })],
  ],
  ['waiting', 'retrying: a pod failed', job({ failed: 1 }), []],
  ['waiting', 'failing: container app exited with 3', job({}, { backoffLimit: 0 }), [crashed()]],
  [
    'waiting',
    'failing: container app exited with 3',
    job({ conditions: [condition('FailureTarget', 'True', gaveUp)] }),
    [crashed()],
  ],
  [
    'failed',
    'failed: container app exited with 3',
    job({ conditions: [condition('Failed', 'True', gaveUp)] }),
    [crashed()],
  ],
  [
    'failed',
    `failed: ${gaveUp.message} (BackoffLimitExceeded)`,
    job({ conditions: [condition('Failed', 'True', gaveUp)] }),
    [],
  ],
  [
    'failed',
    'failed: Job was active too long (DeadlineExceeded)',
    job({ conditions: [condition('Failed', 'True', tooLong)] }),
    [crashed()],
  ],
  ['healthy', 'succeeded', job({ failed: 1, conditions: [condition('Complete')] }), [crashed()]],
])('a Job is %s and reads "%s" (%#)', (state, reason, given, pods) => {
  const { problem, ...verdict } = judge(given, { pods });
  expect(verdict).toEqual({ state, reason });
  expect(problem?.type).toBe(reason.includes('cannot pull') ? 'ImagePull' : undefined);
});

test('a refusal reads the same whatever name each refused pod had', () => {
  const refusals = ['x7k2p', 'q9z4m'].map((suffix, at) =>
    event(job(), 'FailedCreate', `Error creating: pods "db-${suffix}" is forbidden: violates PodSecurity`, {
      at,
    }),
  );
  const reason = 'pending: cannot create a pod (FailedCreate): forbidden: violates PodSecurity';
  expect(refusals.map((each) => judge(job(), { events: [each] }).reason)).toEqual([reason, reason]);
});

test('nothing less than Complete=True is healthy', () => {
  const types = fc.constantFrom(
    'Complete',
    'Failed',
    'SuccessCriteriaMet',
    'FailureTarget',
    'Suspended',
    'Ready',
  );
  const conditions = fc.uniqueArray(
    fc.record({ type: types, status: fc.constantFrom('True', 'False', 'Unknown') }),
    {
      selector: ({ type }) => type,
    },
  );
  fc.assert(
    fc.property(fc.record({ conditions, succeeded: fc.nat(3), failed: fc.nat(3) }), (status) => {
      const holds = (type: string) =>
        status.conditions.some((each) => each.type === type && each.status === 'True');
      expect(judge(job(status)).state === 'healthy').toBe(holds('Complete') && !holds('Failed'));
    }),
    { seed: 2, numRuns: 500 },
  );
});
