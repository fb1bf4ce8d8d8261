import { expect, test } from 'vitest';
import { relevantContainer } from '../../../../engine/tasks/jobs/result.ts';

const running = { running: {} };
const exited = (exitCode: number, second = 0) => ({
  terminated: { exitCode, finishedAt: `2026-01-01T00:00:0${second}Z` },
});

/** `work` comes first in the spec, and last in the status, which Kubernetes sorts by name. */
function podOf(phase: string, { work, helper, proxy }, annotations = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'p', annotations },
    spec: {
      initContainers: [{ name: 'proxy', restartPolicy: 'Always' }],
      containers: [{ name: 'work' }, { name: 'helper' }],
    },
    status: {
      phase,
      initContainerStatuses: [{ name: 'proxy', state: proxy }],
      containerStatuses: [
        { name: 'helper', state: helper },
        { name: 'work', state: work },
      ],
    },
  };
}

test.each([
  ['a success', 'Succeeded', exited(0), exited(0), {}, 'work'],
  [
    'a default',
    'Succeeded',
    exited(0),
    exited(0),
    { 'kubectl.kubernetes.io/default-container': 'helper' },
    'helper',
  ],
  ['one failure', 'Failed', exited(0), exited(1), {}, 'helper'],
  ['two failures at once', 'Failed', exited(1), exited(1), {}, 'work'],
  ['a failure and its consequence', 'Failed', exited(1, 5), exited(2, 1), {}, 'helper'],
  ['a timeout', 'Running', running, running, {}, 'work'],
  ['a helper that never ends', 'Running', exited(0), running, {}, 'helper'],
])('the log that is recorded for %s', (...[, phase, work, helper, annotations, expected]) => {
  const pod = podOf(phase, { work, helper, proxy: exited(137) }, annotations);
  expect(relevantContainer([pod], phase === 'Succeeded')?.container.name).toBe(expected);
});
