// Judges whether a Job has succeeded, has failed or is still running.
import type { KubeObject } from '../../api/kube-object.ts';
import type { Pod } from '../built-in-kinds.ts';
import { conditionOf, type Condition } from '../status/conditions.ts';
import { describeExit, startTrouble } from '../pods/container-trouble.ts';
import { creationTrouble } from '../pods/events.ts';
import { byName, type Evidence } from '../evidence.ts';
import {
  containersOf,
  describeEnd,
  firstContainerTrouble,
  hasEnded,
  schedulingTrouble,
  setupTrouble,
} from '../pods/pod-trouble.ts';
import { prefixed, type Trouble } from '../trouble.ts';
import { failed, healthy, waiting, type Verdict } from '../verdict.ts';

/** The fields of a Job that kplan reads. */
export interface Job extends KubeObject {
  spec?: { completions?: number; backoffLimit?: number; suspend?: boolean };
  status?: { succeeded?: number; failed?: number; ready?: number };
}

const DEFAULT_BACKOFF_LIMIT = 6;

// No reason names a pod: each retry has a new one, and the cause is still the same.
export function judgeJob(job: Job, evidence: Evidence): Verdict {
  const pods = (evidence.pods ?? []).toSorted(byAge);
  const failure = conditionOf(job, 'Failed');
  if (failure) return failed(`failed: ${describeFailure(failure, pods)}`);
  if (conditionOf(job, 'Complete')) return healthy('succeeded');
  const verge = conditionOf(job, 'FailureTarget');
  if (verge) return waiting(`failing: ${describeFailure(verge, pods)}`);
  if (job.spec?.suspend) return waiting('suspended');
  return judgeProgress(job, pods, evidence);
}

function describeFailure({ reason, message }: Condition, pods: Pod[]): string {
  const exit = lastFailure(pods);
  // At a deadline the pods are killed, so how they exited is not the cause.
  if (reason === 'BackoffLimitExceeded' && exit) return exit;
  return `${message ?? 'no reason given'}${reason ? ` (${reason})` : ''}`;
}

function judgeProgress(job: Job, pods: Pod[], evidence: Evidence): Verdict {
  const active = pods.filter((pod) => !hasEnded(pod) && !pod.metadata.deletionTimestamp);
  const obstacle =
    active.length === 0
      ? creationTrouble(job, evidence)
      : active.map((pod) => startObstacle(pod, evidence)).find(Boolean);
  const setback = describeSetback(job, pods);
  if (setback) return { ...waiting(setback), ...(obstacle && prefixed(`${setback}; now `, obstacle)) };
  if (obstacle || !hasStarted(job, pods)) return waiting('pending', obstacle);
  const completions = job.spec?.completions ?? 1;
  return waiting(
    completions > 1 ? `running, ${job.status?.succeeded ?? 0} of ${completions} completions` : 'running',
  );
}

function describeSetback({ spec, status }: Job, pods: Pod[]): string | undefined {
  const failures = Math.max(status?.failed ?? 0, pods.filter((pod) => pod.status?.phase === 'Failed').length);
  const exit = lastFailure(pods) ?? (failures > 0 ? 'a pod failed' : undefined);
  if (!exit) return undefined;
  // The pod's end shows before the Job's condition does.
  const seen = Math.max(failures, 1);
  return `${seen > (spec?.backoffLimit ?? DEFAULT_BACKOFF_LIMIT) ? 'failing' : 'retrying'}: ${exit}`;
}

function hasStarted({ status }: Job, pods: Pod[]): boolean {
  if (status?.ready || status?.succeeded) return true;
  return pods.some((pod) => containersOf(pod).some(({ state }) => state?.running ?? state?.terminated));
}

function startObstacle(pod: Pod, evidence: Evidence): Trouble | undefined {
  return (
    schedulingTrouble(pod, evidence) ??
    firstContainerTrouble(pod, evidence, startTrouble) ??
    setupTrouble(pod, evidence)
  );
}

function lastFailure(pods: Pod[]): string | undefined {
  return pods.map(failureOf).findLast(Boolean);
}

/** Under `restartPolicy: OnFailure` the attempts are restarts within one pod. */
function failureOf(pod: Pod): string | undefined {
  if (pod.status?.phase === 'Failed') return describeEnd(pod);
  if (pod.status?.phase === 'Succeeded') return undefined;
  // A sidecar is killed when the work is done, which is no failure.
  const working = pod.status?.phase === 'Pending' ? containersOf(pod) : (pod.status?.containerStatuses ?? []);
  for (const { name, state, lastState } of working) {
    const exit = state?.terminated ?? lastState?.terminated;
    if (exit?.exitCode) return `container ${name} ${describeExit(exit)}`;
  }
  return undefined;
}

function byAge(a: Pod, b: Pod): number {
  const born = (pod: Pod): number => Date.parse(pod.metadata.creationTimestamp ?? '') || 0;
  return born(a) - born(b) || byName(a, b);
}
