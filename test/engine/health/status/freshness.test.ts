import { expect, test } from 'vitest';
import { judge } from '../../../../engine/health/judge.ts';
import { doubtAbout } from '../../../../engine/health/rules/status-expression.ts';
import { condition, exited, millisecondsAt, object, pod, running, timeAt } from '../sample-objects.ts';

const write = (field: string, seconds: number, manager = 'other') => ({
  manager,
  operation: manager === 'other' ? 'Update' : 'Apply',
  time: timeAt(seconds),
  fieldsV1: { [`f:${field}`]: {} },
});
const changed = [write('spec', 100), write('status', 50)];
const widget = (status, managedFields = changed, generation = 2) =>
  object('example.com/v1/Widget', { metadata: { managedFields, generation }, status });
const up = { phase: 'Running' };

test.for([
  ['good news from before the change', widget(up), 101, 'waiting'],
  ['bad news from before the change', widget({ phase: 'Failed' }), 101, 'waiting'],
  ['a status from the same second', widget(up, [write('spec', 100), write('status', 100)]), 101, 'waiting'],
  [
    'a spec that kplan emptied',
    widget(up, [write('metadata', 100, 'kplan/a/b'), write('status', 50)]),
    101,
    'waiting',
  ],
  ['a status that has stood for the settling time', widget(up), 106, 'healthy'],
  ['a status that has moved', widget(up, [write('spec', 100), write('status', 101)]), 101, 'healthy'],
  ['a status that names its generation', widget({ ...up, observedGeneration: 2 }), 100, 'healthy'],
  [
    'the first status of a new object',
    widget(up, [write('spec', 100), write('status', 100)], 1),
    100,
    'healthy',
  ],
  ["someone's new label", widget(up, [write('spec', 9), write('metadata', 100)]), 100, 'healthy'],
])('%s', ([, given, seconds, state]) => {
  expect(judge(given, { now: millisecondsAt(seconds) }).state).toBe(state);
});

test("an autoscaler gets its controller's whole period to settle", () => {
  const autoscaler = object('autoscaling/v2/HorizontalPodAutoscaler', {
    metadata: { managedFields: changed },
    status: { conditions: [condition('AbleToScale')] },
  });
  const states = [115, 117].map((seconds) => judge(autoscaler, { now: millisecondsAt(seconds) }).state);
  expect(states).toEqual(['waiting', 'healthy']);
});

test('a verdict that waits for the settling time says when to look again', () => {
  expect(judge(widget(up), { now: millisecondsAt(104) }).recheckIn).toBe(2000);
});

test.for([
  ['object.status.phase == "Running"', true],
  ['object["status"].phase == "Running"', true],
  ['objects.all(o, has(o.status))', true],
  ['objects[0].status.phase == "Running"', true],
  ['object.spec.mode == "status"', false],
  ['object.metadata.labels.status == "a" // status', false],
  ['params.status == "a"', false],
])('%s waits for a current status: %s', ([expression, waits]) => {
  expect(doubtAbout(widget({ observedGeneration: 1 }), expression, undefined) !== undefined).toBe(waits);
});

test('old conditions hold up an expression, unless it reads their generation itself', () => {
  const given = widget({ conditions: [condition('Ready', 'True', { observedGeneration: 1 })] });
  const doubt = (test: string) => doubtAbout(given, `object.status.conditions.exists(c, ${test})`, undefined);
  expect(doubt('c.type == "Ready"')?.state).toBe('waiting');
  expect(doubt('c.observedGeneration > 0')).toBeUndefined();
});

const changedPod = (image: string, reported: object, status = {}) =>
  pod('db', {
    metadata: { managedFields: changed },
    spec: { containers: [{ name: 'app', image }] },
    status: { containerStatuses: [{ name: 'app', ready: true, state: running(10), ...reported }], ...status },
  });

test.for([
  ['the old tag', changedPod('db:2', { image: 'docker.io/library/db:1' }), 'waiting'],
  ['the old repository', changedPod('db:1', { image: 'docker.io/other/db:1' }), 'waiting'],
  ['the old digest', changedPod('db@sha256:b', { image: 'db:1', imageID: 'db@sha256:a' }), 'waiting'],
  ['an old generation', changedPod('db:2', { image: 'db:2' }, { observedGeneration: 1 }), 'waiting'],
  [
    'the old image, and has ended',
    changedPod('db:2', { image: 'db:1', state: exited(0) }, { phase: 'Succeeded' }),
    'failed',
  ],
  ['the full name of its image', changedPod('db', { image: 'docker.io/library/db:latest' }), 'healthy'],
  ['its digest', changedPod('db@sha256:b', { image: 'sha256:c', imageID: 'db@sha256:b' }), 'healthy'],
  [
    'another name, after a restart',
    changedPod('db:2', { image: 'db:stable', state: running(101) }),
    'healthy',
  ],
])('a changed Pod that reports %s', ([, given, state]) => {
  expect(judge(given).state).toBe(state);
});

const claim = (status = {}) =>
  object('v1/PersistentVolumeClaim', {
    spec: { resources: { requests: { storage: '2Gi' } } },
    status: { phase: 'Bound', capacity: { storage: '1Gi' }, ...status },
  });
const pending = {
  conditions: [condition('FileSystemResizePending', 'True', { lastTransitionTime: timeAt(0) })],
};
const infeasible = { allocatedResourceStatuses: { storage: 'ControllerResizeInfeasible' } };
const user = pod('a', { spec: { volumes: [{ persistentVolumeClaim: { claimName: 'db' } }] } });

test.for([
  ['has its old size', claim(), {}, 'waiting'],
  ['has grown', claim({ capacity: { storage: '2048Mi' } }), {}, 'healthy'],
  ['cannot grow', claim(infeasible), {}, 'failed'],
  [
    'could not grow to an earlier size',
    claim({ ...infeasible, allocatedResources: { storage: '9Pi' } }),
    {},
    'waiting',
  ],
  ['waits for its node', claim(pending), { pods: [user], now: millisecondsAt(5) }, 'waiting'],
  ['needs its pod to restart', claim(pending), { pods: [user], now: millisecondsAt(500) }, 'healthy'],
  ['waits for a pod to mount it', claim(pending), { pods: [], now: millisecondsAt(5) }, 'healthy'],
])('an enlarged claim that %s', ([, given, evidence, state]) => {
  expect(judge(given, evidence).state).toBe(state);
});

test('a changed CRD waits until its new names are accepted', () => {
  const definition = (accepted: string[]) =>
    object('apiextensions.k8s.io/v1/CustomResourceDefinition', {
      spec: { names: { shortNames: ['a', 'b'] } },
      status: { conditions: [condition('Established')], acceptedNames: { shortNames: accepted } },
    });
  expect([['a'], ['a', 'b']].map((names) => judge(definition(names)).state)).toEqual(['waiting', 'healthy']);
});
