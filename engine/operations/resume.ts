// Continues an unfinished run or rollout, or runs a failed plan again.
import { needsSuccessor } from '../api/interruption.ts';
import { hasNewSpec, type Instance, type PlanRun } from '../api/kplan-objects.ts';
import { refOf } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import { requesterAnnotation } from '../api/explain/requester.ts';
import { isLifecycleRun } from '../instance/lifecycle.ts';
import { hasStarted, queueOf, runName } from '../instance/run-queue.ts';
import { isRestoredRun } from '../records/restored-runs.ts';
import { createRun, type NewRun } from '../records/runs.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isLive, LEASE } from '../kube/lease.ts';
import { replacementName, wasDeleted } from '../reconcile/runs/deleted-run.ts';
import { hasSucceeded } from '../plan/pass.ts';
import { InputError } from '../util/errors.ts';
import { chooseRun, historyOf, requireInstance, type RunRequest } from './lookup.ts';
import type { Outcome, RunOptions } from './outcome.ts';
import { deletedRunGoal, type Goal, removalGoal, rolloutGoal, runAndRolloutGoal } from './waiting/goals.ts';
import { Operation } from './waiting/operation.ts';
import { askWhoAsks } from './who-asks.ts';

/** Creates a new run of the same plan. Two users who resume the same failure at once get the same run. */
export async function runAgain(
  cluster: Cluster,
  instance: Instance,
  failed: PlanRun,
  { history, annotations }: { history: PlanRun[] } & Pick<NewRun, 'annotations'>,
): Promise<PlanRun> {
  const { plan, args, trigger } = failed.spec;
  // A repair would run with no check that it is still needed, and with arguments from an earlier state.
  if (trigger) {
    throw new InputError(
      `run ${failed.metadata.name} is not run again, because trigger ${trigger.name} started it and fires again while its condition holds. To run its plan regardless: kplan plan trigger --name ${plan}`,
    );
  }
  const name = runName(instance, plan, `${failed.metadata.uid}/${history[0]?.metadata.uid}`);
  const requester = requesterAnnotation(await askWhoAsks(cluster)());
  return createRun(cluster, instance, {
    name,
    plan,
    args,
    annotations: { ...annotations, ...requester },
    cause: 'resume',
  });
}

/** Continues an unfinished run or rollout. After FAILED or CANCELLED it starts a new run of that plan. */
export async function resumeRun(
  cluster: Cluster,
  request: RunRequest,
  options: RunOptions = {},
): Promise<Outcome> {
  // Ask now, so that `runAgain` finds the answer ready.
  askWhoAsks(cluster);
  const instance = await requireInstance(cluster, request.instance);
  const history = await historyOf(cluster, instance);
  const outcome = await continueWork(cluster, instance, { history, name: request.run }, options);
  if (outcome.state !== 'complete' || outcome.runs.length > 0 || instance.metadata.deletionTimestamp)
    return outcome;
  // The new spec triggered no plan, for example because it only unsets `suspend`. So look for a run to resume.
  if (hasNewSpec(instance) && !outcome.earlierRun) return resumeRun(cluster, request, options);
  return nothingToResume(outcome.earlierRun ?? history.find(hasStarted));
}

function nothingToResume(earlierRun: PlanRun | undefined): Outcome {
  const { state, finishedAt } = earlierRun?.status ?? {};
  const latest = earlierRun ? ` Run ${earlierRun.metadata.name} had ended as ${state} at ${finishedAt}.` : '';
  return { state: 'complete', runs: [], earlierRun, message: `There is nothing to resume.${latest}` };
}

async function continueWork(
  cluster: Cluster,
  instance: Instance,
  { history, name }: { history: PlanRun[]; name: string | undefined },
  options: RunOptions,
): Promise<Outcome> {
  const { deletionTimestamp } = instance.metadata;
  const run = resumableRun(instance, history, name);
  const deleted = name === undefined && !deletionTimestamp ? deletedActiveRun(instance, history) : undefined;
  if (run && !deleted && !deletionTimestamp && isRecordedSuccess(run, instance)) {
    await sweepLeases(cluster);
    return nothingToResume(run);
  }
  const operation = new Operation(cluster, cluster.namespace, options);
  try {
    const annotations = await operation.begin(instance);
    await sweepLeases(cluster);
    if (deleted) return await operation.waitFor(instance, deletedRunGoal(deleted, replacementName(instance)));
    const next =
      run && endedBadly(run) ? await runAgain(cluster, instance, run, { history, annotations }) : run;
    return await operation.waitFor(instance, goalOf(instance, next), {
      run: deletionTimestamp ? undefined : next,
    });
  } finally {
    await operation.close();
  }
}

/** While the Instance is being deleted, only a run that is part of the deletion can continue. */
function resumableRun(instance: Instance, history: PlanRun[], name: string | undefined): PlanRun | undefined {
  const run = runToResume(instance, history, name);
  if (run && (!instance.metadata.deletionTimestamp || isPartOfDeletion(run, instance))) return run;
  if (name === undefined) return undefined;
  throw new InputError(`Instance ${instance.metadata.name} is being deleted, so run ${name} cannot continue`);
}

/** An interrupted run does not count, because its successor runs the plan again. */
function endedBadly(run: PlanRun): boolean {
  return (run.status?.state === 'FAILED' || run.status?.state === 'CANCELLED') && !needsSuccessor(run);
}

function goalOf(instance: Instance, run: PlanRun | undefined): Goal {
  const { generation = 0, uid, deletionTimestamp } = instance.metadata;
  const { failedRun } = instance.status ?? {};
  if (deletionTimestamp) return removalGoal(uid, failedRun);
  if (run) return runAndRolloutGoal(instance, run.metadata.name, { resumes: true });
  return rolloutGoal({ generation, isNew: false, failedEarlier: failedRun });
}

function deletedActiveRun(instance: Instance, history: PlanRun[]): string | undefined {
  const { activeRun } = instance.status ?? {};
  const found = history.find(({ metadata }) => metadata.name === activeRun);
  return wasDeleted(instance, found) ? activeRun : undefined;
}

/** A COMPLETE run that is still the active one is not yet recorded in the Instance, and other plans may follow it. */
function isRecordedSuccess({ metadata, status }: PlanRun, instance: Instance): boolean {
  return hasSucceeded(status ?? { state: 'PENDING' }) && metadata.name !== instance.status?.activeRun;
}

function isPartOfDeletion({ metadata, spec }: PlanRun, { status }: Instance): boolean {
  return metadata.name === status?.activeRun || (spec.plan === 'cleanup' && status?.deleting === true);
}

/** Returns undefined if the whole rollout must continue, and not one run. */
function runToResume(instance: Instance, history: PlanRun[], name: string | undefined): PlanRun | undefined {
  if (name !== undefined) return chooseRun(instance, history, name);
  // A backup holds only some of the runs, so the latest of those may have been followed by a success.
  const own = history.filter((run) => !isRestoredRun(run));
  const { owed = [], failedRun } = instance.status ?? {};
  const current = currentRunIn(own, instance);
  const chosen = current ?? chooseRun(instance, own, undefined);
  if (current) return hasNewSpec(instance) && isLifecycleRun(instance, current) ? undefined : current;
  if (hasNewSpec(instance) || (owed.length > 0 && !failedRun)) return undefined;
  if (!failedRun) return hidesRefusal(chosen, instance) ? undefined : chosen;
  if (queueOf(instance, history).length > 0) return chosen;
  return history.find(({ metadata }) => metadata.name === failedRun) ?? placeholderFor(failedRun, instance);
}

/** A preempting run is executed on the way to the run that it paused. */
function currentRunIn(runs: PlanRun[], { status }: Instance): PlanRun | undefined {
  const name = status?.preemption?.pausedRun ?? status?.activeRun;
  return runs.find(({ metadata }) => metadata.name === name);
}

function hidesRefusal(run: PlanRun | undefined, { status }: Instance): boolean {
  return run?.status?.state === 'COMPLETE' && status?.specError !== undefined;
}

/** Builds a placeholder for a failed run, because the run itself may have been deleted. */
export function placeholderFor(failedRun: string, { apiVersion, metadata, status }: Instance): PlanRun {
  const spec = { instance: metadata.name, plan: status?.owed?.[0] ?? '' };
  return {
    apiVersion,
    kind: 'PlanRun',
    metadata: { ...metadata, uid: failedRun },
    spec,
    status: { state: 'FAILED' },
  };
}

/** Removes the Leases of executors that were killed before they took a lock. Nothing else removes those. */
export async function sweepLeases(cluster: Cluster): Promise<void> {
  const labelSelector = `${Label.managedBy}=kplan,!${Label.controller},!${Label.instance}`;
  for (const lease of await cluster.list({ ...LEASE, namespace: cluster.namespace, labelSelector })) {
    if (isLive(cluster, lease) || !lease.metadata.name.startsWith('kplan-executor-')) continue;
    await cluster.delete(refOf(lease), { resourceVersion: lease.metadata.resourceVersion }).catch(() => {});
  }
}
