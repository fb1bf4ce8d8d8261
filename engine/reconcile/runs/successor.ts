// Queues the plan of an interrupted run again, so that it runs with the new values once they are rolled out.
import { requesterAnnotation, requesterOfRun } from '../../api/explain/requester.ts';
import { needsSuccessor } from '../../api/interruption.ts';
import type { PlanRun } from '../../api/kplan-objects.ts';
import { Annotation } from '../../api/labels.ts';
import { successorName } from '../../instance/run-queue.ts';
import { createRun } from '../../records/runs.ts';
import type { ReconcileContext } from '../context.ts';

/** It is safe to repeat. Call it before the Instance stops naming `ended` as its active run. */
export async function queueSuccessor(context: ReconcileContext, ended: PlanRun): Promise<void> {
  if (!needsSuccessor(ended) || context.instance.metadata.deletionTimestamp) return;
  // Someone may have cancelled or deleted the run while it was stopping.
  const run = await context.readRun(ended.metadata.name);
  if (!run || !needsSuccessor(run)) return;
  const { metadata, spec } = run;
  const requester = requesterOfRun(run);
  const reservation = metadata.annotations?.[Annotation.executor];
  const annotations = {
    [Annotation.successorOf]: metadata.name,
    ...(requester && requesterAnnotation(requester)),
    ...(reservation && { [Annotation.executor]: reservation }),
  };
  const name = successorName(context.instance, run);
  const wanted = { name, plan: spec.plan, args: spec.args, cause: 'resume', annotations } as const;
  await context.retryTransient(() => createRun(context.records, context.instance, wanted));
}
