// Cancels a run.
import { type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { refOf } from '../api/kube-object.ts';
import { hasStarted } from '../instance/run-queue.ts';
import { endUnexecuted } from '../records/runs.ts';
import type { Cluster } from '../kube/cluster.ts';
import { finallyHasBegun, isCleaningUp } from '../plan/stop.ts';
import { InputError } from '../util/errors.ts';
import { requireInstance, requireRun, type RunRequest } from './lookup.ts';
import type { Outcome, RunOptions } from './outcome.ts';
import { runGoal } from './waiting/goals.ts';
import { Operation } from './waiting/operation.ts';

/** The outcome is `complete` once the run has stopped, in whatever state. */
export async function cancelRun(
  cluster: Cluster,
  request: RunRequest & { force?: boolean },
  options: RunOptions = {},
): Promise<Outcome> {
  const instance = await requireInstance(cluster, request.instance);
  if (request.run === undefined) assertOneRun(instance);
  const found = await requireRun(cluster, instance, request.run);
  const { name } = found.metadata;
  if (isFinished(found.status?.state))
    throw new InputError(`run ${name} is already ${found.status?.state}, so there is nothing to cancel`);
  const cancel = request.force ? forceFor(found) : (found.spec.cancel ?? 'graceful');
  const run = await cluster.patch<PlanRun>(refOf(found), { spec: { cancel } });
  const isQueued = !hasStarted(run) && instance.status?.activeRun !== name;
  const ended = isQueued
    ? await endUnexecuted(cluster, run, 'CANCELLED', 'cancelled before it began')
    : undefined;
  if (ended) {
    options.onRun?.(ended);
    return { state: 'complete', runs: [ended] };
  }
  const operation = new Operation(cluster, cluster.namespace, options);
  try {
    await operation.begin(instance);
    const outcome = await operation.waitFor(instance, runGoal(name), { run });
    return outcome.state === 'failed' ? { ...outcome, state: 'complete' } : outcome;
  } finally {
    await operation.close();
  }
}

/** A forced cancel during the finally or undo steps stops those too, even if an earlier forced cancel started them. */
function forceFor({ spec, status }: PlanRun): 'force' | 'abandon' {
  if (spec.cancel === 'force' && status && isCleaningUp(status)) return 'abandon';
  return spec.cancel === 'abandon' || (status && finallyHasBegun(status)) ? 'abandon' : 'force';
}

function assertOneRun({ status }: Instance): void {
  const paused = status?.preemption?.pausedRun;
  if (paused)
    throw new InputError(
      `run ${status.activeRun} of a trigger is active, and run ${paused} is paused. Choose one with --run`,
    );
}
