import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge } from '../../../engine/health/judge.ts';
import { condition, event, exited, held, object, pod, terminating } from './sample-objects.ts';

const observed =
  (type: string) =>
  (status = {}, spec = {}) =>
    object(type, { spec, status: { observedGeneration: 2, ...status } });
const budget = observed('policy/v1/PodDisruptionBudget');
const deployment = observed('apps/v1/Deployment');
const daemonSet = observed('apps/v1/DaemonSet');
const replicaSet = observed('apps/v1/ReplicaSet');
const having =
  (type: string) =>
  (...conditions) =>
    object(type, { status: { conditions } });
const definition = having('apiextensions.k8s.io/v1/CustomResourceDefinition');
const apiService = having('apiregistration.k8s.io/v1/APIService');
const widget = having('example.com/v1/Widget');
const claim = (phase: string, metadata = {}) =>
  object('v1/PersistentVolumeClaim', { metadata, spec: { storageClassName: 'fast' }, status: { phase } });
const service = (type: string, status = {}) => object('v1/Service', { spec: { type }, status });
const counts = (currentHealthy: number, desiredHealthy: number, expectedPods = 3) => ({
  currentHealthy,
  desiredHealthy,
  expectedPods,
});
const replicas = (all: number, updatedReplicas: number, availableReplicas: number) => ({
  replicas: all,
  updatedReplicas,
  availableReplicas,
});
const broken = { pods: [pod('db-0', { ready: false, state: held('ErrImagePull') })] };
const late = { storageClass: { volumeBindingMode: 'WaitForFirstConsumer' } };
const insufficient = [condition('DisruptionAllowed', 'False', { reason: 'InsufficientPods' })];
const overdue = [condition('Progressing', 'False', { reason: 'ProgressDeadlineExceeded' })];

test.for([
  [
    'an exactly met budget',
    budget({ ...counts(3, 3), conditions: insufficient }),
    {},
    'healthy',
    '3 healthy pods, needs 3',
  ],
  [
    'an unmet budget',
    budget(counts(1, 2)),
    broken,
    'waiting',
    'unmet, 1 healthy pod, needs 2: Pod db-0: container app cannot pull',
  ],
  ['a stale budget', budget({ ...counts(3, 1), observedGeneration: 1 }), {}, 'waiting', 'has not seen'],
  ['a budget that has not counted its pods', budget(counts(0, 0, 0)), broken, 'waiting', 'yet to count'],
  [
    'a budget that cannot be computed',
    budget({
      conditions: [condition('DisruptionAllowed', 'False', { reason: 'SyncFailed', message: 'no scale' })],
    }),
    {},
    'waiting',
    'cannot be counted: no scale',
  ],
  ['an available Deployment', deployment(replicas(1, 1, 1)), {}, 'healthy', '1 of 1 pod available'],
  ['a Deployment of zero', deployment({}, { replicas: 0 }), {}, 'healthy', 'scaled to zero'],
  [
    'a Deployment whose old pod serves',
    deployment(replicas(2, 1, 1)),
    broken,
    'waiting',
    'rolling out, 1 of 1 pod updated: Pod db-0',
  ],
  ['a paused Deployment', deployment(replicas(1, 0, 1), { paused: true }), {}, 'waiting', 'paused'],
  [
    'an overdue Deployment',
    deployment({ ...replicas(1, 1, 0), conditions: overdue }),
    broken,
    'failed',
    'cannot pull',
  ],
  [
    'an overdue Deployment with a new spec',
    deployment({ observedGeneration: 1, conditions: overdue }),
    {},
    'waiting',
    'has not seen',
  ],
  [
    'a refused Deployment',
    deployment({
      conditions: [
        condition('ReplicaFailure', 'True', {
          reason: 'FailedCreate',
          message: 'pods "db-x" is forbidden: quota',
        }),
      ],
    }),
    {},
    'waiting',
    '(FailedCreate): forbidden: quota',
  ],
  ['a shrinking ReplicaSet', replicaSet(replicas(2, 2, 2)), {}, 'waiting', 'scaling down to 1'],
  [
    'a rolled-out DaemonSet',
    daemonSet({ desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2 }),
    {},
    'healthy',
    '2 of 2',
  ],
  [
    'a rolling DaemonSet',
    daemonSet({ desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2 }),
    {},
    'waiting',
    'rolling out',
  ],
  [
    'an OnDelete DaemonSet',
    daemonSet({ desiredNumberScheduled: 2, numberAvailable: 2 }, { updateStrategy: { type: 'OnDelete' } }),
    {},
    'healthy',
    '2 outdated',
  ],
  [
    'a short DaemonSet',
    daemonSet({ desiredNumberScheduled: 1, updatedNumberScheduled: 1 }),
    broken,
    'waiting',
    'cannot pull',
  ],
  ['a ready Pod', pod('db'), {}, 'healthy', 'ready'],
  ['a finished Pod', pod('db', { ready: false, status: { phase: 'Succeeded' } }), {}, 'healthy', 'succeeded'],
  [
    'a failed Pod',
    pod('db', { state: exited(4), status: { phase: 'Failed' } }),
    {},
    'failed',
    'container app exited with 4',
  ],
  ['a bound claim', claim('Bound'), {}, 'healthy', 'bound'],
  ['a lost claim', claim('Lost'), {}, 'failed', 'lost'],
  ['a pending claim', claim('Pending'), {}, 'waiting', 'unbound: no volume from class fast yet'],
  ['a claim without a consumer, by its class', claim('Pending'), late, 'healthy', 'first uses it'],
  [
    'a claim without a consumer, by its Event',
    claim('Pending'),
    { events: [event(claim('Pending'), 'WaitForFirstConsumer', '', { type: 'Normal' })] },
    'healthy',
    'first uses it',
  ],
  [
    'a claim with a consumer',
    claim('Pending', { annotations: { 'volume.kubernetes.io/selected-node': 'n' } }),
    late,
    'waiting',
    'unbound',
  ],
  ['a plain Service', service('ClusterIP'), {}, 'healthy', 'ready'],
  ['a load balancer without an address', service('LoadBalancer'), {}, 'waiting', 'no address'],
  ['a load balancer', service('LoadBalancer', { loadBalancer: { ingress: [{}] } }), {}, 'healthy', 'address'],
  ['a new CRD', definition(), {}, 'waiting', 'not established'],
  ['an established CRD', definition(condition('Established')), {}, 'healthy', 'established'],
  [
    'a CRD whose name is taken',
    definition(condition('NamesAccepted', 'False', { message: 'in use' })),
    {},
    'failed',
    'in use',
  ],
  [
    'an unavailable APIService',
    apiService(condition('Available', 'False', { message: 'no endpoints' })),
    {},
    'waiting',
    'no endpoints',
  ],
  ['an available APIService', apiService(condition('Available')), {}, 'healthy', 'available'],
  ['an active Namespace', object('v1/Namespace', { status: { phase: 'Active' } }), {}, 'healthy', 'active'],
  [
    'a terminating ConfigMap',
    object('v1/ConfigMap', terminating('a.io/b')),
    {},
    'waiting',
    'held by finalizer a.io/b',
  ],
  ['Ready with a Warning', widget(condition('Ready'), condition('Warning')), {}, 'healthy', 'ready'],
  [
    'NotReady',
    widget(condition('NotReady', 'True', { reason: 'Creating', message: 'no brokers' })),
    {},
    'waiting',
    'NotReady=True (Creating): no brokers',
  ],
  ['Ready=Unknown', widget(condition('Ready', 'Unknown')), {}, 'waiting', 'Ready=Unknown'],
  ['Ready as a boolean', widget(condition('Ready', false)), {}, 'waiting', 'Ready=False'],
  [
    'Ready but Reconciling',
    widget(condition('Ready'), condition('Reconciling')),
    {},
    'waiting',
    'Reconciling=True',
  ],
  ['Stalled', widget(condition('Stalled', 'True', { message: 'bad spec' })), {}, 'failed', 'bad spec'],
  [
    'Stalled on an earlier spec',
    widget(condition('Stalled', 'True', { observedGeneration: 1 })),
    {},
    'waiting',
    'has not seen',
  ],
  [
    'Ready for an earlier spec',
    object('example.com/v1/Widget', {
      status: { observedGeneration: '1', conditions: [condition('Ready')] },
    }),
    {},
    'waiting',
    'has not seen',
  ],
  ["another group's Job", object('example.com/v1/Job', { status: { ready: true } }), {}, 'healthy', 'ready'],
])('%s', ([, given, evidence, state, reason]) => {
  expect(judge(given, evidence)).toMatchObject({ state, reason: expect.stringContaining(reason) });
});

test('a budget that selects no pods is a warning', () => {
  const empty = budget(counts(0, 2, 0), { selector: { matchLabels: { app: 'bd' } } });
  expect(judge(empty, { pods: [] })).toMatchObject({ state: 'healthy', warning: 'selects no pods (app=bd)' });
});

test('a kind that reports nothing only exists, unless a status is expected', () => {
  const silent = object('example.com/v1/Widget');
  const plain = { needsStatus: false };
  expect(judge(silent, {}, plain)).toEqual({ state: 'healthy', reason: 'exists', existsOnly: true });
  expect(judge(silent, {}, { needsStatus: true }).state).toBe('waiting');
  expect(judge(silent).state).toBe('waiting');
  expect(judge({ ...silent, status: { phase: 'x' } }, {}, plain).unproven).toBe(true);
});

test('no status of a custom resource makes the rules throw', () => {
  const entry = fc.dictionary(
    fc.constantFrom('type', 'status', 'message', 'observedGeneration'),
    fc.oneof(fc.constant('Ready'), fc.jsonValue()),
  );
  const status = fc.oneof(
    fc.jsonValue(),
    fc.record({ conditions: fc.array(fc.oneof(entry, fc.jsonValue())) }),
  );
  fc.assert(
    fc.property(status, (given) => {
      expect(judge({ ...widget(), status: given }).reason).not.toBe('');
    }),
    { seed: 5, numRuns: 300 },
  );
});

test.for([
  ['a stuck rollout', 'bad', {}, 'failed'],
  ['a rollback that its ReplicaSet does not show yet', 'good', {}, 'waiting'],
  [
    'a rollback',
    'good',
    { 'deployment.kubernetes.io/revision': '3', 'deployment.kubernetes.io/revision-history': '1' },
    'waiting',
  ],
])('ProgressDeadlineExceeded in %s', ([, wanted, annotations, state]) => {
  const template = (image, labels = {}) => ({ metadata: { labels }, spec: { containers: [{ image }] } });
  const replicaSets = ['good', 'bad'].map((image, index) =>
    object('apps/v1/ReplicaSet', {
      metadata: {
        annotations: {
          'deployment.kubernetes.io/revision': `${index + 1}`,
          ...(image === wanted && annotations),
        },
      },
      spec: { template: template(image, { 'pod-template-hash': image }) },
    }),
  );
  const given = deployment({ ...replicas(2, 1, 1), conditions: overdue }, { template: template(wanted) });
  expect(judge(given, { replicaSets }).state).toBe(state);
});
