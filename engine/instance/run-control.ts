// Cancelling, approving and resuming a run.
import type { Cluster } from '../kube/cluster.ts';
import { isConflict } from '../kube/errors.ts';
import { isLive, LEASE } from '../kube/lease.ts';
import { retrying } from '../objects/retry.ts';
import { finallyHasBegun } from '../plan/advance.ts';
import { allSteps } from '../plan/conclude.ts';
import { InputError } from '../values/errors.ts';
import { type Instance, isFinished, type PlanRun } from '../values/kplan-objects.ts';
import { refOf } from '../values/kube-object.ts';
import { Label } from '../values/labels.ts';
import { removalGoal, rolloutGoal, runGoal } from './goals.ts';
import { chooseRun, historyOf, requireInstance, requireRun } from './lookup.ts';
import { Operation } from './operation.ts';
import type { Outcome, RunOptions } from './outcome.ts';
import { createRun, endUnexecuted, hasStarted, queueOf, runName } from './runs.ts';
import { followRun } from './trigger.ts';

export interface RunRequest {
  instance: string;
  /** Default: the active or latest run. */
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
    const outcome = await operation.pursue(instance, runGoal(name), { run });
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

/** A new run of the same plan. Two people who resume the same failure at once get the same one. */
export function runAfresh(
  cluster: Cluster,
  instance: Instance,
  failed: PlanRun,
  history: PlanRun[],
): Promise<PlanRun> {
  const { plan, args } = failed.spec;
  const name = runName(instance, plan, `${failed.metadata.uid}/${history[0]?.metadata.uid}`);
  return createRun(cluster, instance, { name, plan, args, cause: 'resume' });
}

/** Continues an unfinished run or rollout. After FAILED or CANCELLED it starts that plan afresh. */
export async function resumeRun(
  cluster: Cluster,
  request: RunRequest,
  options: RunOptions = {},
): Promise<Outcome> {
  const instance = await requireInstance(cluster, request.instance);
  const history = await historyOf(cluster, instance);
  const run = runToResume(instance, history, request.run);
  const { generation = 0, uid, deletionTimestamp } = instance.metadata;
  return new Operation(cluster, cluster.namespace, options).within(async (operation) => {
    await operation.begin(instance);
    await sweepLeases(cluster);
    const again = run && isFinished(run.status?.state) && run.status?.state !== 'COMPLETE';
    const next = again ? await runAfresh(cluster, instance, run, history) : run;
    if (deletionTimestamp) return operation.pursue(instance, removalGoal(uid, instance.status?.failedRun));
    if (next) return followRun(operation, instance, next);
    const outcome = await operation.pursue(instance, rolloutGoal({ generation, isNew: false }));
    if (outcome.runs.length > 0) return outcome;
    // The new spec called for no plan, as when it only lifts a suspension.
    const [queued] = outcome.state === 'complete' ? queueOf(instance, history) : [];
    if (queued) return followRun(operation, await requireInstance(cluster, request.instance), queued);
    return { ...outcome, runs: history.slice(0, 1) };
  });
}

/** Undefined where it is the rollout as a whole that has to go on. */
function runToResume(instance: Instance, history: PlanRun[], name: string | undefined): PlanRun | undefined {
  const chosen = chooseRun(instance, history, name);
  if (name !== undefined) return chosen;
  const { activeRun, owed = [], failedRun, observedGeneration } = instance.status ?? {};
  const hasNewSpec = observedGeneration !== instance.metadata.generation;
  if (chosen && chosen.metadata.name === activeRun)
    return hasNewSpec && chosen.spec.plan === owed[0] ? undefined : chosen;
  if (hasNewSpec || (owed.length > 0 && !failedRun)) return undefined;
  if (!failedRun) return hidesRefusal(chosen, instance) ? undefined : chosen;
  if (queueOf(instance, history).length > 0) return chosen;
  return history.find(({ metadata }) => metadata.name === failedRun) ?? standInFor(failedRun, instance);
}

function hidesRefusal(run: PlanRun | undefined, { status }: Instance): boolean {
  return run?.status?.state === 'COMPLETE' && status?.specError !== undefined;
}

/** The failed run itself may have been deleted. */
export function standInFor(failedRun: string, { apiVersion, metadata, status }: Instance): PlanRun {
  const spec = { instance: metadata.name, plan: status?.owed?.[0] ?? '' };
  return {
    apiVersion,
    kind: 'PlanRun',
    metadata: { ...metadata, uid: failedRun },
    spec,
    status: { state: 'FAILED' },
  };
}

/** An executor that was killed before it had claimed anything leaves a Lease that nobody else has cause to remove. */
export async function sweepLeases(cluster: Cluster): Promise<void> {
  const labelSelector = `${Label.managedBy}=kplan,!${Label.controller},!${Label.instance}`;
  for (const lease of await cluster.list({ ...LEASE, namespace: cluster.namespace, labelSelector })) {
    if (isLive(cluster, lease) || !lease.metadata.name.startsWith('kplan-executor-')) continue;
    await cluster.delete(refOf(lease), { resourceVersion: lease.metadata.resourceVersion }).catch(() => {});
  }
}
