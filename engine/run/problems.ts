// This module keeps a waiting task's typed problem in the run's status, with the last lines of a container that crashes.
import { isActive, type Problem, type TaskStatus } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import { type ApiError, isForbidden } from '../kube/errors.ts';
import { isRetryable, retrying } from '../kube/retry.ts';
import { crashLogOf } from '../objects/observing/crash-log.ts';
import { pause } from '../util/abort.ts';
import { sameJson } from '../util/json.ts';
import type { Redact } from '../util/redact.ts';

/** A task or the final check. */
type Waiter = Pick<TaskStatus, 'state' | 'problem' | 'log' | 'stopping'>;

/** These are the parts of a run that reading a crash log needs. */
interface LogReader {
  cluster: Cluster;
  secrets: { redact: Redact; add(values: string[]): void };
  wake(): void;
}

// The kubelet may be replacing the container just when its log is asked for.
const TRIES = 4;
const RETRY_PAUSE = 1500;

/** Call it whenever the waiter's message changes. */
export function noteProblem(waiter: Waiter, problem: Problem | undefined, reader: LogReader): void {
  // A task that is stopping keeps the problem that it was stuck on.
  if (waiter.stopping || sameJson({ ...waiter.problem }, { ...problem })) return;
  clearProblem(waiter);
  if (!problem) return;
  waiter.problem = problem;
  // The lines only add to the message, so a failure to read them must not affect the run.
  if (problem.type === 'CrashLoop') addCrashLog(waiter, problem, reader).catch(() => {});
}

export function clearProblem(waiter: Waiter): void {
  if (waiter.problem) delete waiter.log;
  delete waiter.problem;
}

/** Repeats `action` while it is refused in a way that someone may fix, and reports each refusal with its problem. */
export function retryAndReport<T>(
  action: () => Promise<T>,
  signal: AbortSignal,
  report: (message: string, problem?: Problem) => void,
): Promise<T> {
  let problem: Problem | undefined;
  const when = (error: unknown): boolean => {
    problem = lacksPermission(error) ? { type: 'Forbidden' } : undefined;
    return isRetryable(error);
  };
  return retrying(action, { signals: [signal], when, report: (message) => report(message, problem) });
}

/** A quota or an admission policy also answers 403, but with other words than RBAC. */
function lacksPermission(error: unknown): boolean {
  return (
    isForbidden(error) &&
    /User ".*" cannot |is attempting to grant RBAC/.test((error as ApiError).serverMessage)
  );
}

async function addCrashLog(waiter: Waiter, problem: Problem, reader: LogReader): Promise<void> {
  const { cluster, secrets } = reader;
  const maskWith = (values: string[]): Redact => {
    secrets.add(values);
    return secrets.redact;
  };
  const isCurrent = (): boolean => waiter.problem === problem && isActive(waiter.state);
  for (let tries = 0; tries < TRIES && isCurrent(); tries++) {
    const log = await crashLogOf(problem, cluster, maskWith).catch(() => undefined);
    if (log && isCurrent()) {
      waiter.log = log;
      return reader.wake();
    }
    await pause(RETRY_PAUSE, cluster.signals);
  }
}
