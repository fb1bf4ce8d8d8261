// The kubelet reports a container with no probe as ready as soon as it starts, even one that crashes at once.
// This module waits until such a container has kept running.
import type { KubeObject } from '../../api/kube-object.ts';
import type { ContainerStatus, Pod, PodSpec, Termination } from '../built-in-kinds.ts';
import type { Evidence } from '../evidence.ts';
import { prefixed } from '../trouble.ts';
import type { Verdict } from '../verdict.ts';
import { crashLoopOf } from './container-trouble.ts';
import { podTemplateOf } from './pod-template.ts';
import { containersOf, hasEnded, inPod } from './pod-trouble.ts';

/** The kubelet looks at its containers once a second, and it cuts their times to whole seconds. */
const CRASH_IS_REPORTED_MS = 4000;
/** A container that ran for longer than this before it ended did not crash on starting. */
const LONGEST_START_MS = 60_000;
/** A start time that is further in the future comes from a wrong clock, and says nothing. */
const CLOCK_SKEW_MS = 10_000;

/** Names the containers that keep running, and whose readiness nothing tests. */
function unprobedIn({ containers = [], initContainers = [], restartPolicy }: PodSpec = {}): string[] {
  if (restartPolicy === 'Never' || restartPolicy === 'OnFailure') return [];
  return [...initContainers.filter((each) => each.restartPolicy === 'Always'), ...containers]
    .filter((each) => !each.readinessProbe && !each.startupProbe)
    .map(({ name }) => name);
}

/** Whether the counts of a workload can include a pod that is about to crash. */
export function hasUnprobedPods(workload: KubeObject): boolean {
  const { replicas } = (workload.spec ?? {}) as { replicas?: number };
  return replicas !== 0 && unprobedIn(podTemplateOf(workload)?.spec).length > 0;
}

/** Returns a waiting verdict if a container of these pods has no probe, and has just started or crashed. */
export function waitForNewContainers(pods: Pod[], { now }: Evidence): Verdict | undefined {
  if (now === undefined) return undefined;
  const doubts = pods
    .filter((pod) => !hasEnded(pod) && !pod.metadata.deletionTimestamp)
    .flatMap((pod) => {
      const names = unprobedIn(pod.spec);
      return containersOf(pod).flatMap(
        (each) => (names.includes(each.name) && doubtOf(each, pod, now)) || [],
      );
    });
  return doubts.find(({ problem }) => problem) ?? doubts[0];
}

function doubtOf(container: ContainerStatus, pod: Pod, now: number): Verdict | undefined {
  const { name, state = {} } = container;
  const crash = recentCrashOf(container);
  const subject = `Pod ${pod.metadata.name}: container ${name} `;
  const trouble = crash
    ? inPod(pod, prefixed(subject, crashLoopOf(crash)), name)
    : { reason: `${subject}has just started, and has no readiness probe` };
  const verdict: Verdict = { state: 'waiting', ...trouble };
  if (!state.running) return crash && verdict;
  const age = now - Date.parse(state.running.startedAt ?? '');
  const recheckIn = (crash ? lifeOf(crash) : 0) + CRASH_IS_REPORTED_MS - age;
  return recheckIn > 0 && age > -CLOCK_SKEW_MS ? { ...verdict, recheckIn } : undefined;
}

function recentCrashOf({ state = {}, lastState = {} }: ContainerStatus): Termination | undefined {
  const exit = state.terminated ?? lastState.terminated;
  return exit && (!state.running || lifeOf(exit) < LONGEST_START_MS) ? exit : undefined;
}

function lifeOf({ startedAt = '', finishedAt = '' }: Termination): number {
  return Date.parse(finishedAt) - Date.parse(startedAt);
}
