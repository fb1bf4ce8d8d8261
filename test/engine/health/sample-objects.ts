// Objects as the API server returns them, cut down to what the rules read.
const EPOCH = Date.parse('2030-01-01T00:00:00Z');

export const millisecondsAt = (seconds: number) => EPOCH + seconds * 1000;
export const timeAt = (seconds: number) => new Date(millisecondsAt(seconds)).toISOString();

export function object(type: string, { metadata = {}, ...rest }: Record<string, object | undefined> = {}) {
  const at = type.lastIndexOf('/');
  return {
    apiVersion: type.slice(0, at),
    kind: type.slice(at + 1),
    metadata: { name: 'db', namespace: 'test', uid: 'owner', generation: 2, ...metadata },
    ...rest,
  };
}

export const condition = (type: string, status: unknown = 'True', more = {}) => ({ type, status, ...more });

export const running = (since = 0) => ({ running: { startedAt: timeAt(since) } });
export const held = (reason: string, message?: string) => ({ waiting: { reason, message } });
export const exited = (exitCode: number, reason = 'Error') => ({
  terminated: { exitCode, reason, startedAt: timeAt(0), finishedAt: timeAt(1) },
});

export function pod(name: string, options = {}) {
  const {
    ready = true,
    state = running(),
    lastState,
    revision = 'new',
    owner = 'owner',
    since = 0,
  } = options;
  return object('v1/Pod', {
    metadata: {
      name,
      uid: `${name}-${revision}`,
      creationTimestamp: timeAt(since),
      labels: { 'controller-revision-hash': revision },
      ownerReferences: [{ uid: owner, controller: true }],
      ...options.metadata,
    },
    spec: { nodeName: 'node', containers: [{ name: 'app' }], ...options.spec },
    status: {
      phase: 'Running',
      conditions: [condition('Ready', ready ? 'True' : 'False', { lastTransitionTime: timeAt(since) })],
      containerStatuses: [{ name: 'app', image: 'db:1', ready, state, lastState }],
      ...options.status,
    },
  });
}

export const terminating = (...finalizers: string[]) => ({
  metadata: { deletionTimestamp: timeAt(0), finalizers },
});

export function statefulSet(spec = {}, status = {}, metadata = {}) {
  const replicas = spec.replicas ?? 3;
  const counts = { replicas, readyReplicas: replicas, availableReplicas: replicas };
  return object('apps/v1/StatefulSet', {
    metadata,
    spec: { replicas, ...spec },
    status: { observedGeneration: 2, updateRevision: 'new', ...counts, ...status },
  });
}

export function event(about, reason: string, message: string, { at = 0, type = 'Warning' } = {}) {
  return {
    ...object('v1/Event', { metadata: { name: `${reason}.${at}` } }),
    involvedObject: { uid: about.metadata.uid, fieldPath: 'spec.containers{app}' },
    lastTimestamp: timeAt(at),
    type,
    reason,
    message,
  };
}
