// A node that runs nothing. It reports a pod as ready, or as finished if it is one that runs to an end.
import type { ObjectMeta } from '../../../engine/api/kube-object.ts';
import type { Api } from '../api.ts';
import { nodeName } from '../settings.ts';
import { follow } from './follow.ts';

interface Pod {
  metadata: ObjectMeta;
  spec: { nodeName?: string; restartPolicy: string; containers: { name: string; image: string }[] };
  status: { phase: string };
}

/** A pod that runs to an end exits with this annotation's value, or with 0. With `never` it keeps running. */
const exitCodeAnnotation = 'test.kplan.dev/exit-code';

function statusOf({ spec }: Pod, exitCode?: number) {
  const now = new Date().toISOString();
  const ready = exitCode === undefined;
  const reason = exitCode === 0 ? 'Completed' : 'Error';
  // Nothing here can crash, so a container is reported as one that has kept running.
  const state = ready
    ? { running: { startedAt: new Date(Date.now() - 60_000).toISOString() } }
    : { terminated: { exitCode, reason, startedAt: now, finishedAt: now } };
  const ended = exitCode === 0 ? 'Succeeded' : 'Failed';
  const condition = (type: string, holds: boolean) => ({
    type,
    status: holds ? 'True' : 'False',
    lastTransitionTime: now,
  });
  return {
    phase: ready ? 'Running' : ended,
    startTime: now,
    conditions: [
      condition('PodScheduled', true),
      condition('ContainersReady', ready),
      condition('Ready', ready),
    ],
    containerStatuses: spec.containers.map(({ name, image }) => ({ name, image, ready, state })),
  };
}

export async function simulateNode(api: Api, node = nodeName) {
  const labels = {
    'kubernetes.io/hostname': node,
    'kubernetes.io/os': 'linux',
    'test.kplan.dev/simulated': 'true',
  };
  const capacity = { cpu: '64', memory: '256Gi', pods: '100000' };
  await api.post('/api/v1/nodes', {
    metadata: { name: node, labels },
    status: { capacity, allocatable: capacity, conditions: [{ type: 'Ready', status: 'True' }] },
  });
  follow<Pod>(api, '/api/v1/pods', async (pod) => {
    const { namespace, name, uid, resourceVersion, deletionTimestamp, annotations } = pod.metadata;
    if (pod.spec.nodeName !== node) return;
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    const report = (exitCode?: number) =>
      api.patch(`${path}/status`, { metadata: { resourceVersion }, status: statusOf(pod, exitCode) });
    const exitCode =
      pod.spec.restartPolicy === 'Always' ? 'never' : (annotations?.[exitCodeAnnotation] ?? '0');
    if (['Succeeded', 'Failed'].includes(pod.status.phase)) {
      if (deletionTimestamp)
        await api.call('DELETE', path, { body: { gracePeriodSeconds: 0, preconditions: { uid } } });
    } else if (deletionTimestamp) await report(143);
    else if (exitCode !== 'never') await report(Number(exitCode));
    else if (pod.status.phase === 'Pending') await report();
  });
}
