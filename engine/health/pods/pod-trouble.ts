// This module says why a pod is not ready, and which of several pods explains a workload's trouble best.
import type { Problem } from '../../api/kplan-objects.ts';
import type { ContainerStatus, KubeEvent, Pod } from '../built-in-kinds.ts';
import { conditionOf, conditionsOf, describeCondition } from '../status/conditions.ts';
import { containerTrouble, describeExit } from './container-trouble.ts';
import { describeDeletion } from '../deletion.ts';
import { eventsAbout, latestMessage } from './events.ts';
import { byName, claimNamesOf, type Evidence } from '../evidence.ts';
import { unboundReason } from '../kinds/persistent-volume-claim.ts';
import { deepest, missingObjectIn, prefixed, type Trouble } from '../trouble.ts';

const SETUP_FAILURES = new Set([
  'FailedMount',
  'FailedAttachVolume',
  'FailedMapVolume',
  'FailedCreatePodSandBox',
]);

/** The pod is ready, and is not being deleted. */
export function isReady(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && conditionOf(pod, 'Ready') !== undefined;
}

export function hasEnded(pod: Pod): boolean {
  return pod.status?.phase === 'Failed' || pod.status?.phase === 'Succeeded';
}

export function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** The pod that best explains why these are not all ready, and its cause: `Pod web-1: ...`. */
export function explainPods(pods: Pod[], evidence: Evidence): Trouble | undefined {
  const unready = pods.filter((pod) => !isReady(pod)).sort(byName);
  // Evicted pods remain long after they were replaced.
  const suspects = [...unready.filter((pod) => !hasEnded(pod)), ...unready.filter(hasEnded)];
  const troubles = suspects.flatMap((pod) => {
    const trouble = troubleOfPod(pod, evidence);
    return trouble ? [prefixed(`Pod ${pod.metadata.name}: `, trouble)] : [];
  });
  return deepest(troubles) ?? (suspects[0] && { reason: `Pod ${suspects[0].metadata.name} is starting` });
}

/** What keeps a pod from being ready; undefined while it is merely starting. */
export function troubleOfPod(pod: Pod, evidence: Evidence): Trouble | undefined {
  if (pod.metadata.deletionTimestamp) return { reason: describeDeletion(pod) };
  if (hasEnded(pod)) return { reason: describeEnd(pod) };
  return (
    schedulingTrouble(pod, evidence) ??
    firstContainerTrouble(pod, evidence, containerTrouble) ??
    setupTrouble(pod, evidence) ??
    readinessTrouble(pod)
  );
}

/** How a pod in phase Failed or Succeeded came to its end. */
export function describeEnd(pod: Pod): string {
  const { reason, message, phase } = pod.status ?? {};
  if (reason) return message ? `${reason}: ${message.trim()}` : reason;
  // Sidecars are init containers that are killed at the end, so the main containers are asked first.
  for (const { name, state } of containersOf(pod).reverse()) {
    if (state?.terminated?.exitCode) return `container ${name} ${describeExit(state.terminated)}`;
  }
  return phase === 'Succeeded' ? 'its containers have exited' : 'it failed';
}

export function firstContainerTrouble(
  pod: Pod,
  evidence: Evidence,
  troubleOf: (container: ContainerStatus, events: KubeEvent[]) => Trouble | undefined,
): Trouble | undefined {
  const events = eventsAbout(pod, evidence);
  for (const container of containersOf(pod)) {
    if (hasDoneItsWork(container, pod)) continue;
    const own = events.filter((event) => event.involvedObject.fieldPath?.endsWith(`{${container.name}}`));
    const trouble = troubleOf(container, own);
    if (trouble) return inPod(pod, prefixed(`container ${container.name} `, trouble), container.name);
  }
  return undefined;
}

/** Returns the keys that the pod's variables read from this Secret or ConfigMap. */
function keysReadFrom({ kind, name }: Problem, { spec }: Pod): string[] {
  const references = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]
    .flatMap(({ env = [] }) => env)
    .map(({ valueFrom }) => (kind === 'Secret' ? valueFrom?.secretKeyRef : valueFrom?.configMapKeyRef));
  return [...new Set(references.flatMap((each) => (each && each.name === name ? each.key : [])))];
}

/** Adds to the problem where it is. */
export function inPod(pod: Pod, { reason, problem }: Trouble, container?: string): Trouble {
  const { metadata } = pod;
  const neededKeys = problem?.type === 'MissingObject' && !problem.key ? keysReadFrom(problem, pod) : [];
  const place = { namespace: metadata.namespace, pod: metadata.name, ...(container && { container }) };
  return {
    reason,
    problem: problem && { ...problem, ...place, ...(neededKeys.length > 0 && { neededKeys }) },
  };
}

function hasDoneItsWork(container: ContainerStatus, pod: Pod): boolean {
  const exit = container.state?.terminated;
  if (!exit) return false;
  const restartPolicy = pod.spec?.restartPolicy ?? 'Always';
  if (restartPolicy === 'Never') return true;
  const runsOnce = restartPolicy === 'OnFailure' || pod.status?.initContainerStatuses?.includes(container);
  return exit.exitCode === 0 && runsOnce === true;
}

export function isUnscheduled(pod: Pod): boolean {
  return conditionOf(pod, 'PodScheduled', 'False') !== undefined;
}

export function schedulingTrouble(pod: Pod, evidence: Evidence): Trouble | undefined {
  if (pod.spec?.nodeName) return undefined;
  const refusal = conditionOf(pod, 'PodScheduled', 'False');
  const message = refusal?.message?.replace(/\s*(?:no new claims to deallocate, )?preemption: .*$/s, '');
  // A claim that waits for its consumer is also unbound when the pod fits no node; then it is not the cause.
  const awaitsVolume = /unbound|VolumeBinding/.test(message ?? '');
  const unbound = !message || awaitsVolume ? claimTrouble(pod, evidence) : undefined;
  if (unbound || !refusal) return unbound;
  return inPod(pod, {
    reason: `unschedulable: ${message ?? refusal.reason ?? 'no node fits'}`,
    problem: missingObjectIn(message ?? '') ?? { type: awaitsVolume ? 'Volume' : 'Unschedulable' },
  });
}

function claimTrouble(pod: Pod, evidence: Evidence): Trouble | undefined {
  const names = claimNamesOf(pod);
  const claim = evidence.claims?.find(
    ({ metadata, status }) => names.includes(metadata.name) && status?.phase !== 'Bound',
  );
  if (!claim) return undefined;
  const { name } = claim.metadata;
  const reason = `claim ${name} is ${unboundReason(claim, evidence)}`;
  return inPod(pod, { reason, problem: { type: 'Volume', kind: 'PersistentVolumeClaim', name } });
}

/** Volumes and the network are set up before any container, and only Events tell of them. */
export function setupTrouble(pod: Pod, evidence: Evidence): Trouble | undefined {
  if (containersOf(pod).some(({ state }) => state?.running ?? state?.terminated)) return undefined;
  const failures = eventsAbout(pod, evidence).filter(({ reason = '' }) => SETUP_FAILURES.has(reason));
  // The kubelet follows each cause with a general timeout, which says less.
  const causes = failures.filter(({ message }) => !message?.includes('Unable to attach or mount volumes'));
  const reason = latestMessage(causes) ?? latestMessage(failures);
  if (reason === undefined) return undefined;
  const isSandbox = failures.at(-1)?.reason === 'FailedCreatePodSandBox';
  return inPod(pod, {
    reason,
    problem: missingObjectIn(reason) ?? { type: isSandbox ? 'CannotStart' : 'Volume' },
  });
}

/** Every container is ready but the pod is not: a readiness gate, or a node that has gone silent. */
function readinessTrouble(pod: Pod): Trouble | undefined {
  const containers = pod.status?.containerStatuses ?? [];
  if (containers.length === 0 || !containers.every(({ ready }) => ready)) return undefined;
  const condition = conditionsOf(pod).find(({ type, status }) => type === 'Ready' && status !== 'True');
  if (!condition) return undefined;
  return {
    reason: condition.reason
      ? describeCondition(condition)
      : `node ${pod.spec?.nodeName} does not report on it`,
  };
}
