import type { ContainerStatus, KubeEvent, Pod } from './built-in-kinds.ts';
import { conditionOf, conditionsOf, describeCondition } from './conditions.ts';
import { containerTrouble, describeExit } from './container-trouble.ts';
import { describeDeletion } from './deletion.ts';
import { eventsAbout, latestMessage } from './events.ts';
import { byName, claimNamesOf, type Evidence } from './evidence.ts';
import { unboundReason } from './kinds/persistent-volume-claim.ts';

const SETUP_FAILURES = new Set([
  'FailedMount',
  'FailedAttachVolume',
  'FailedMapVolume',
  'FailedCreatePodSandBox',
]);

/** Ready, and not on its way out. */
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
export function explainPods(pods: Pod[], evidence: Evidence): string | undefined {
  const unready = pods.filter((pod) => !isReady(pod)).sort(byName);
  // Evicted pods lie around long after they were replaced.
  const suspects = [...unready.filter((pod) => !hasEnded(pod)), ...unready.filter(hasEnded)];
  for (const pod of suspects) {
    const trouble = podTrouble(pod, evidence);
    if (trouble) return `Pod ${pod.metadata.name}: ${trouble}`;
  }
  return suspects[0] && `Pod ${suspects[0].metadata.name} is starting`;
}

/** What keeps a pod from being ready; undefined while it is merely starting. */
export function podTrouble(pod: Pod, evidence: Evidence): string | undefined {
  if (pod.metadata.deletionTimestamp) return describeDeletion(pod);
  if (hasEnded(pod)) return describeEnd(pod);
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
  troubleOf: (container: ContainerStatus, events: KubeEvent[]) => string | undefined,
): string | undefined {
  const events = eventsAbout(pod, evidence);
  for (const container of containersOf(pod)) {
    if (hasDoneItsWork(container, pod)) continue;
    const own = events.filter((event) => event.involvedObject.fieldPath?.endsWith(`{${container.name}}`));
    const trouble = troubleOf(container, own);
    if (trouble) return `container ${container.name} ${trouble}`;
  }
  return undefined;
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

export function schedulingTrouble(pod: Pod, evidence: Evidence): string | undefined {
  if (pod.spec?.nodeName) return undefined;
  const refusal = conditionOf(pod, 'PodScheduled', 'False');
  const message = refusal?.message?.replace(/\s*(?:no new claims to deallocate, )?preemption: .*$/s, '');
  // A claim that waits for its consumer is also unbound when the pod fits no node; then it is not the cause.
  if (!message || /unbound|VolumeBinding/.test(message)) {
    const names = claimNamesOf(pod);
    const claim = evidence.claims?.find(
      ({ metadata, status }) => names.includes(metadata.name) && status?.phase !== 'Bound',
    );
    if (claim) return `claim ${claim.metadata.name} is ${unboundReason(claim, evidence)}`;
  }
  return refusal && `unschedulable: ${message ?? refusal.reason ?? 'no node fits'}`;
}

/** Volumes and the network are set up before any container, and only Events tell of them. */
export function setupTrouble(pod: Pod, evidence: Evidence): string | undefined {
  if (containersOf(pod).some(({ state }) => state?.running ?? state?.terminated)) return undefined;
  const failures = eventsAbout(pod, evidence).filter(({ reason = '' }) => SETUP_FAILURES.has(reason));
  // The kubelet follows each cause with a general timeout, which says less.
  const causes = failures.filter(({ message }) => !message?.includes('Unable to attach or mount volumes'));
  return latestMessage(causes) ?? latestMessage(failures);
}

/** Every container is ready but the pod is not: a readiness gate, or a node that has gone silent. */
function readinessTrouble(pod: Pod): string | undefined {
  const containers = pod.status?.containerStatuses ?? [];
  if (containers.length === 0 || !containers.every(({ ready }) => ready)) return undefined;
  const condition = conditionsOf(pod).find(({ type, status }) => type === 'Ready' && status !== 'True');
  if (!condition) return undefined;
  return condition.reason ? describeCondition(condition) : `node ${pod.spec?.nodeName} does not report on it`;
}
