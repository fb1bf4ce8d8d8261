// Cancelling and approving a run.
import { type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { refOf } from '../api/kube-object.ts';
import { endUnexecuted, hasStarted } from '../records/runs.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict } from '../kube/errors.ts';
import { isLive, LEASE } from '../kube/lease.ts';
import { retrying } from '../kube/retry.ts';
import { finallyHasBegun } from '../plan/advance.ts';
import { allSteps } from '../plan/conclude.ts';
import { InputError } from '../util/errors.ts';
import { requireInstance, requireRun } from './lookup.ts';
import type { Outcome, RunOptions } from './outcome.ts';
import { runGoal } from './waiting/goals.ts';
import { Operation } from './waiting/operation.ts';

export interface RunRequest {
  instance: string;
  /** Default: the active run, else the next in the queue, else the latest. */
  run?: string;
}

/** The outcome is `complete` once the run has stopped, in whatever state. */
export async function cancelRun(
  cluster: Cluster,
  request: RunRequest & { force?: boolean },
  options: RunOptions = {},
): Promise<Outcome> {
  const instance = await requireInstance(cluster, request.instance);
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
  return new Operation(cluster, cluster.namespace, options).within(async (operation) => {
    await operation.begin(instance);
    const outcome = await operation.waitFor(instance, runGoal(name), { run });
    return outcome.state === 'failed' ? { ...outcome, state: 'complete' } : outcome;
  });
}

/** Force that is asked for during the finally steps stops those too, even if it was force that led there. */
function forceFor({ spec, status }: PlanRun): 'force' | 'abandon' {
  return spec.cancel === 'abandon' || (status && finallyHasBegun(status)) ? 'abandon' : 'force';
}

export async function isAttended(cluster: Cluster, { status }: Instance): Promise<boolean> {
  const claim = status?.claim;
  return (
    claim !== undefined &&
    isLive(cluster, await cluster.get({ ...LEASE, namespace: claim.namespace, name: claim.lease }))
  );
}

/** Approves every task of the run that awaits it now. `attended`: an executor is there to go on. */
export async function approveRun(
  cluster: Cluster,
  request: RunRequest,
): Promise<{ run: PlanRun; tasks: string[]; attended: boolean }> {
  const instance = await requireInstance(cluster, request.instance);
  let asked: { name: string; approval?: string }[] | undefined;
  const approve = async (): Promise<PlanRun> => {
    const { metadata, spec, status, ...type } = await requireRun(cluster, instance, request.run);
    // After a conflict, still only what was awaiting approval when the user asked.
    asked ??= (status ? allSteps(status) : [])
      .flatMap(({ tasks }) => tasks)
      .filter(({ approval }) => approval);
    if (asked.length === 0)
      throw new InputError(`run ${metadata.name} is ${status?.state ?? 'PENDING'}, and awaits no approval`);
    const approved = [...new Set([...(spec.approved ?? []), ...asked.map(({ approval }) => approval)])];
    const patch = { metadata: { resourceVersion: metadata.resourceVersion }, spec: { approved } };
    return cluster.patch<PlanRun>(refOf({ ...type, metadata }), patch);
  };
  const run = await retrying(approve, { signals: cluster.signals, when: isConflict });
  return { run, tasks: (asked ?? []).map(({ name }) => name), attended: await isAttended(cluster, instance) };
}
