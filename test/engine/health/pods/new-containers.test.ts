import { expect, test } from 'vitest';
import { judge } from '../../../../engine/health/judge.ts';
import {
  exited,
  held,
  millisecondsAt,
  object,
  pod,
  running,
  statefulSet,
  timeAt,
} from '../sample-objects.ts';

const bare = { containers: [{ name: 'app' }] };
const withProbe = (probe: string) => ({ containers: [{ name: 'app', [probe]: {} }] });
const endedAt = (seconds: number) => ({
  terminated: { exitCode: 3, startedAt: timeAt(0), finishedAt: timeAt(seconds) },
});
const started = 'Pod db-0: container app has just started, and has no readiness probe';
const crashing = 'Pod db-0: container app crash-loops (CrashLoopBackOff): exited with 3';

// Each workload counts its one pod as ready, as its controller does until it hears of a crash.
const counts = { observedGeneration: 2, replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
const daemons = {
  observedGeneration: 2,
  desiredNumberScheduled: 1,
  updatedNumberScheduled: 1,
  numberAvailable: 1,
};
const workloadsOf = (spec: object) => [
  statefulSet({ replicas: 1, template: { spec } }),
  object('apps/v1/Deployment', { spec: { template: { spec } }, status: counts }),
  object('apps/v1/ReplicaSet', { spec: { template: { spec } }, status: counts }),
  object('apps/v1/DaemonSet', { spec: { template: { spec } }, status: daemons }),
];

function verdictsAt(seconds: number, { spec = bare, ...options }) {
  const member = pod('db-0', { spec, ...options, metadata: { generation: undefined } });
  return [member, ...workloadsOf(spec)].map((each) =>
    judge(each, { pods: [member], now: millisecondsAt(seconds) }),
  );
}

test.each([
  ['it has just started', 1, {}, { reason: started, recheckIn: 3000 }],
  [
    'a liveness probe says nothing of readiness',
    1,
    { spec: withProbe('livenessProbe') },
    { reason: started },
  ],
  [
    'it has crashed',
    9,
    { state: exited(3) },
    { reason: crashing, problem: { type: 'CrashLoop', pod: 'db-0' } },
  ],
  ['it backs off', 900, { state: held('CrashLoopBackOff'), lastState: exited(3) }, { reason: crashing }],
  [
    'it has not outlasted its last attempt',
    40,
    { state: running(30), lastState: endedAt(20) },
    { reason: crashing, recheckIn: 14_000 },
  ],
  [
    'it restarted after a long life',
    101,
    { state: running(100), lastState: endedAt(99) },
    { reason: started },
  ],
])('a container with no probe is not healthy: %s', (_name, seconds, options, expected) => {
  for (const verdict of verdictsAt(seconds, options))
    expect(verdict).toMatchObject({ state: 'waiting', ...expected });
});

test.each([
  ['it has kept running', 4, {}],
  ['it has a readiness probe', 0, { spec: withProbe('readinessProbe') }],
  ['it has a startup probe', 0, { spec: withProbe('startupProbe') }],
  ['it has outlasted its last attempt', 54, { state: running(30), lastState: endedAt(20) }],
  ["the node's clock is far ahead", 0, { state: running(3600) }],
])('a container is healthy: %s', (_name, seconds, options) => {
  for (const verdict of verdictsAt(seconds, options)) expect(verdict.state).toBe('healthy');
});
