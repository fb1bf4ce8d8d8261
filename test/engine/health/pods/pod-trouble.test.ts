import { expect, test } from 'vitest';
import { troubleOfPod } from '../../../../engine/health/pods/pod-trouble.ts';
import { condition, event, exited, held, object, pod, running } from '../sample-objects.ts';

const unready = (options = {}) => pod('db-0', { ready: false, ...options });
const about = (reason: string, message: string, at = 0) => event(unready(), reason, message, { at });
const unscheduled = (message: string) =>
  unready({
    spec: { nodeName: undefined, volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] },
    status: { containerStatuses: [], conditions: [condition('PodScheduled', 'False', { message })] },
  });
const claim = object('v1/PersistentVolumeClaim', {
  metadata: { name: 'data', uid: 'claim' },
  spec: { storageClassName: 'fast' },
  status: { phase: 'Pending' },
});
const init = (state) => ({
  state: held('PodInitializing'),
  status: { initContainerStatuses: [{ name: 'setup', ready: false, state }] },
});

test.each([
  [
    unready({ state: held('CreateContainerConfigError', 'secret "auth" not found') }),
    {},
    'container app cannot start (CreateContainerConfigError): secret "auth" not found',
  ],
  [
    unready({ state: exited(137, 'OOMKilled') }),
    {},
    'container app crash-loops (CrashLoopBackOff): exited with 137 (OOMKilled)',
  ],
  [
    unready({ state: exited(137) }),
    { events: [about('Unhealthy', 'Liveness probe failed: no', 1)] },
    'container app crash-loops (CrashLoopBackOff): exited with 137, failing its liveness probe',
  ],
  [unready(init(exited(2))), {}, 'container setup crash-loops (CrashLoopBackOff): exited with 2'],
  [unready(init(exited(0))), {}, undefined],
  [
    unready(),
    { events: [about('Unhealthy', 'Readiness probe failed: no quorum\n')] },
    'container app fails its readiness probe: no quorum',
  ],
  [unready(), { events: [event(pod('db-1'), 'Unhealthy', 'Readiness probe failed: no')] }, undefined],
  [
    unready({ state: held('ContainerCreating') }),
    {
      events: [
        about('FailedMount', 'configmap "c" not found'),
        about('FailedMount', 'Unable to attach or mount volumes: timed out', 9),
      ],
    },
    'configmap "c" not found',
  ],
  [unready(), { events: [about('FailedMount', 'configmap "c" not found')] }, undefined],
  [
    unscheduled('0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available'),
    { claims: [claim] },
    'unschedulable: 0/3 nodes are available: 3 Insufficient cpu.',
  ],
  [
    unscheduled('pod has unbound immediate PersistentVolumeClaims'),
    { claims: [claim], events: [event(claim, 'ProvisioningFailed', 'storageclass "fast" not found')] },
    'claim data is unbound: storageclass "fast" not found',
  ],
  [
    unready({ status: { phase: 'Failed', reason: 'Evicted', message: 'The node was low on memory.' } }),
    {},
    'Evicted: The node was low on memory.',
  ],
])('a pod is explained down to the cause (%#)', (given, evidence, reason) => {
  expect(troubleOfPod(given, evidence)?.reason).toBe(reason);
});

const distinct = (reasons: unknown[]) => [...new Set(reasons)];

test('every turn of a crash loop reads the same', () => {
  const events = [about('Unhealthy', 'Readiness probe failed: refused', 31)];
  const turns = [
    { state: exited(3) },
    { state: held('CrashLoopBackOff', 'back-off 10s restarting'), lastState: exited(3) },
    { state: running(30), lastState: exited(3) },
    { state: held('CrashLoopBackOff', 'back-off 20s restarting'), lastState: exited(3) },
  ];
  expect(distinct(turns.map((turn) => troubleOfPod(unready(turn), { events })?.reason))).toEqual([
    'container app crash-loops (CrashLoopBackOff): exited with 3',
  ]);
});

test('a container that has outlived its crashes is blamed on its probe', () => {
  const events = [about('Unhealthy', 'Readiness probe failed: syncing', 90)];
  expect(troubleOfPod(unready({ state: running(30), lastState: exited(3) }), { events })?.reason).toBe(
    'container app fails its readiness probe: syncing',
  );
});

test('every turn of a failing pull reads the same', () => {
  const words = (port: number) => `failed to resolve "not found:1": dial tcp: read udp 10.0.0.2:${port}`;
  const events = [about('Failed', `Failed to pull image "db:1": ${words(4001)}`)];
  const turns = [
    held('ErrImagePull', words(4001)),
    held('ImagePullBackOff', 'Back-off pulling'),
    held('ErrImagePull', words(5002)),
  ];
  expect(distinct(turns.map((state) => troubleOfPod(unready({ state }), { events })?.reason))).toEqual([
    'container app cannot pull image db:1 (ImagePullBackOff): the registry cannot be reached',
  ]);
});

test("a probe's output changes the reason only when more than its numbers change", () => {
  const events = ['lag 900', 'lag 85', 'no leader'].map((text, at) =>
    about('Unhealthy', `Readiness probe failed: ${text}`, at),
  );
  const reasons = [1, 2, 3].map(
    (count) => troubleOfPod(unready(), { events: events.slice(0, count) })?.reason,
  );
  expect(reasons.map((reason) => reason?.split(': ')[1])).toEqual(['lag 900', 'lag 900', 'no leader']);
});
