// Tells restored PlanRuns from new ones. A run that comes back from a backup has no status, so only its annotation
// shows that it is not a new request.
import { isFinished, type PlanRun, type PlanRunStatus } from '../api/kplan-objects.ts';
import { refOf } from '../api/kube-object.ts';
import { Annotation, Label } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError, isTransient } from '../kube/errors.ts';
import { endRun } from '../plan/conclude.ts';

/** What the annotation says of a run that has begun. The rest is added when it ends. */
type Mark = { name: string; uid?: string } & Partial<
  Pick<PlanRunStatus, 'state' | 'startedAt' | 'finishedAt'>
>;

function markOf({ metadata }: PlanRun): Mark | undefined {
  try {
    const mark = JSON.parse(metadata.annotations?.[Annotation.begun] ?? '') as Mark;
    // A copy under another name is a new request.
    return mark.name === metadata.name ? mark : undefined;
  } catch {
    return undefined;
  }
}

export function isRestoredRun(run: PlanRun): boolean {
  const mark = markOf(run);
  return mark !== undefined && mark.uid !== run.metadata.uid;
}

/** Returns the annotation that a run lacks. kplan's own runs need none, because they name their Instance's UID. */
export function missingMark(run: PlanRun): Record<string, string> | undefined {
  const { name, uid, labels, annotations } = run.metadata;
  if (labels?.[Label.cause] || isRestoredRun(run)) return undefined;
  const { state, startedAt, finishedAt } = run.status ?? {};
  const mark: Mark = isFinished(state) ? { name, uid, state, startedAt, finishedAt } : { name, uid };
  const text = JSON.stringify(mark);
  return annotations?.[Annotation.begun] === text ? undefined : { [Annotation.begun]: text };
}

/** Notes how a finished run ended, if that is not noted yet. */
export async function markEnded(cluster: Cluster, run: PlanRun): Promise<void> {
  const annotations = isFinished(run.status?.state) ? missingMark(run) : undefined;
  if (!annotations) return;
  await cluster
    .patch(refOf(run), { metadata: { uid: run.metadata.uid, annotations } })
    .catch((error: unknown) => {
      // A controller tries again later. A refusal must not hold up the Instance's other work.
      if (!(error instanceof ApiError) || isTransient(error)) throw error;
    });
}

/** The status of a restored run: it ended as it had, or counts as cancelled if the backup does not say. */
export function statusOfRestoredRun(run: PlanRun, now: number): PlanRunStatus {
  const { state, startedAt, finishedAt } = markOf(run) ?? {};
  const status: PlanRunStatus = { state: 'PENDING', startedAt };
  if (state && isFinished(state)) {
    const message = `restored from a backup: it had ended as ${state}, and was not run again`;
    endRun(status, state, Date.parse(finishedAt ?? '') || now, message);
  } else {
    const message = 'restored from a backup: it had begun, its outcome is unknown, and it was not run again';
    endRun(status, 'CANCELLED', now, message);
  }
  return status;
}
