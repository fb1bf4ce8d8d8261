// This module handles Jobs that were deleted but are still there, as on a lost node. Their pods may still be running.
import { labelValue } from '../../api/derived-name.ts';
import { type KubeObject, nameOf } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { conditionOf } from '../../health/status/conditions.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import { NotYetError } from '../../kube/retry.ts';
import { awaitGone } from '../../objects/removing/remove.ts';
import { onAbort } from '../../util/abort.ts';
import { LONGEST_TIMER } from '../../util/duration.ts';
import type { StopResult, TaskContext } from '../task.ts';

const DEFAULT_GRACE_SECONDS = 30;
/** The kubelet and the garbage collector get this much time beyond the pods' own grace period. */
const MARGIN_MS = 45_000;

/** The deadline counts from the deletion, so that a resumed run does not start the wait again. */
function deadlineOf(job: KubeObject, now: number): number {
  const spec = podTemplateOf(job)?.spec as { terminationGracePeriodSeconds?: number } | undefined;
  const grace = spec?.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
  return (Date.parse(job.metadata.deletionTimestamp ?? '') || now) + grace * 1000 + MARGIN_MS;
}

/** Waits until deleted Jobs are gone, their deadline passes, or the run is cancelled by force. */
export async function awaitStopped(jobs: KubeObject[], context: TaskContext): Promise<StopResult> {
  const { cluster, run } = context;
  if (jobs.length === 0 || run.forced.aborted) return {};
  const now = cluster.now();
  const left = Math.max(...jobs.map((job) => deadlineOf(job, now))) - now;
  const givingUp = new AbortController();
  const timer = setTimeout(() => givingUp.abort(), Math.min(Math.max(left, 2000), LONGEST_TIMER));
  const stopListening = onAbort([run.forced], () => givingUp.abort());
  let reason = jobs.map(nameOf).join(', ');
  try {
    await awaitGone(cluster.with({ signal: givingUp.signal }), jobs, (text) =>
      context.report((reason = text)),
    );
    return {};
  } catch (error) {
    if (!givingUp.signal.aborted) throw error;
    if (run.forced.aborted) return {};
    const note = `A Job did not stop in time, and no other Job of this Instance will start until it is gone: ${reason}`;
    return { note, permanent: true };
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

/** Throws NotYetError while one of these Jobs is terminating, or was left running by an earlier run. */
export function assertNoLeftovers(jobs: KubeObject[], { run }: TaskContext): void {
  const leftover = jobs.find((job) => {
    const { deletionTimestamp, labels } = job.metadata;
    if (conditionOf(job, 'Complete') ?? conditionOf(job, 'Failed')) return false;
    return deletionTimestamp !== undefined || labels?.[Label.run] !== labelValue(run.name);
  });
  if (!leftover) return;
  const { deletionTimestamp, labels, name, namespace } = leftover.metadata;
  const advice = deletionTimestamp
    ? `see what holds its pods with kubectl get pods -n ${namespace} -l job-name=${name}`
    : `to stop it, run kubectl delete job -n ${namespace} ${name} --cascade=foreground`;
  throw new NotYetError(
    `waiting for ${nameOf(leftover)} of run ${labels?.[Label.run]} to ${deletionTimestamp ? 'be deleted' : 'end'}; ${advice}`,
  );
}
