// One executor's turn at an Instance: claim it, do all that it needs and that is allowed, and let go.
import { instanceRef } from '../api/instance-name.ts';
import { type Claim, hasNewSpec, type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { conditionOf, rolloutReadiness } from '../instance/conditions.ts';
import { type Executor } from '../executor/executor.ts';
import { nextWork, reasonToQueue, type Work } from '../instance/next-work.ts';
import { queueOf } from '../instance/run-queue.ts';
import { isRestoredRun } from '../records/restored-runs.ts';
import { needsSaving } from '../instance/saved-state.ts';
import { notePending, runRef } from '../records/runs.ts';
import { isRetryable } from '../kube/retry.ts';
import { StaleError } from '../kube/stored-status.ts';
import { onAbort, throwIfAborted, abortable } from '../util/abort.ts';
import { InputError, messageOf } from '../util/errors.ts';
import type { ChildRunner } from './children/children.ts';
import { ReconcileContext } from './context.ts';
import { endDeletedRun, wasDeleted } from './runs/deleted-run.ts';
import { beginOwedRun, executeRun } from './runs/execute-run.ts';
import { currentRuns, tidyRuns } from './runs/history.ts';
import { heldByAnother, reservationOf } from './lock.ts';
import { observeSpec } from './spec/observe-spec.ts';
import { recordRunResult } from './runs/record-run-result.ts';
import { beginDeletion, removeInstance } from './deletion/remove-instance.ts';
import { restoreStatus, saveState } from './restore-status.ts';
import { isTerminating, letGo, saysNamespaceIsTerminating } from './deletion/terminating-namespace.ts';

export interface ReconcileOptions {
  /** Leaves an active run as it is, to be resumed. */
  signal: AbortSignal;
  /** Whether this executor may execute the run. Default: any. */
  mayRun?(run: { name: string; lifecycle: boolean }): boolean;
  /** False: do not even look for queued runs. */
  queue?: boolean;
  /** Read the spec again, though its generation is the same: a Secret or ConfigMap may have changed. */
  recheck?: boolean;
  /** Create the run of the first owed plan, but execute nothing. */
  prepareOnly?: boolean;
  /** The caller keeps Ready in step with the objects' health between runs, as a controller does. */
  watchesHealth?: boolean;
  /** How child Instances are worked on. Default: by someone else. */
  runChild?: ChildRunner;
}

export type ReconcileResult =
  /** Nothing more can be done. `instance` is undefined if it is gone. */
  | { state: 'idle'; instance: Instance | undefined }
  /** Another executor is at work, until that Lease lapses or the Instance changes. */
  | { state: 'busy'; instance: Instance; claim: Claim }
  /** The next run is not one that this executor may run. */
  | { state: 'declined'; instance: Instance; run: string }
  /** Something is missing or refused. No watch of the Instance will tell when it is mended: try again later. */
  | { state: 'blocked'; instance: Instance; error: unknown };

/** `known` may come from a cache that lags: nothing is done before a read or a write has shown it to be current. */
export async function reconcile(
  executor: Executor,
  known: Instance,
  options: ReconcileOptions,
): Promise<ReconcileResult> {
  const cluster = executor.cluster.with({ signal: options.signal });
  const reread = (): Promise<Instance | undefined> => cluster.get<Instance>(instanceRef(known.metadata));
  const { claim, activeRun, firstUid, observedGeneration } = known.status ?? {};
  // A command sees a restored Instance's saved state as its status, before any executor has stored that.
  const mustBeCurrent = options.recheck || claim || activeRun || (firstUid && !observedGeneration);
  for (let instance = mustBeCurrent ? await reread() : known; instance; instance = await reread()) {
    const { deletionTimestamp, namespace } = instance.metadata;
    if (deletionTimestamp && (await isTerminating(cluster, namespace))) return abandon(executor, instance);
    try {
      return await lockAndWork(executor, instance, options);
    } catch (error) {
      if (deletionTimestamp && saysNamespaceIsTerminating(error)) return abandon(executor, instance);
      if (!(error instanceof StaleError)) throw error;
    }
  }
  return GONE;
}

const GONE: ReconcileResult = { state: 'idle', instance: undefined };

async function lockAndWork(
  executor: Executor,
  instance: Instance,
  options: ReconcileOptions,
): Promise<ReconcileResult> {
  const signals = [options.signal, executor.lease.lost];
  const claim = instance.status?.claim ?? reservationOf(instance, hasNewSpec(instance));
  if (claim && (await heldByAnother(executor, claim))) return { state: 'busy', instance, claim };
  throwIfAborted(signals);
  const context = new ReconcileContext(executor, instance);
  const stopListening = onAbort(signals, (reason) => context.end(reason));
  try {
    const result = await doWork(context, options);
    if (!result.instance) return GONE;
    await context.records.writesEnded(context.signal);
    if (needsSaving(context.instance)) await abortable(saveState(context), signals);
    await abortable(context.release(), signals);
    return context.store.gone ? GONE : { ...result, instance: context.instance };
  } finally {
    stopListening();
    context.end(new Error('the turn is over'));
    // Our own next turn would not wait for the claim. If the Lease is lost, its lapse keeps others waiting.
    await context.records.writesEnded(context.signal).catch(() => {});
  }
}

async function abandon(executor: Executor, instance: Instance): Promise<ReconcileResult> {
  await letGo(
    executor.cluster,
    instance,
    () => executor.actAs(instance),
    (text) => executor.onNote(instance, text),
  );
  return GONE;
}

async function doWork(context: ReconcileContext, options: ReconcileOptions): Promise<ReconcileResult> {
  let { recheck = false } = options;
  try {
    await context.retryTransient(() => restoreStatus(context, options));
    while (!context.store.gone) {
      await context.records.writesEnded(context.signal);
      context.signal.throwIfAborted();
      const work = recheck && mayObserve(context.instance) ? OBSERVE : await findWork(context, options);
      const ended = work ? await perform(context, work, options) : idle(context);
      if (ended) return ended;
      if (work?.kind === 'observe') recheck = false;
    }
    return GONE;
  } catch (error) {
    context.signal.throwIfAborted();
    if (saysNamespaceIsTerminating(error) || !(isRetryable(error) || error instanceof InputError))
      throw error;
    if (recheck || nextWork(context.instance, [])) {
      context.describe({ state: 'progressing', reason: 'Waiting', message: messageOf(error) });
    }
    return { state: 'blocked', instance: context.instance, error };
  }
}

const OBSERVE: Work = { kind: 'observe' };

async function findWork(context: ReconcileContext, options: ReconcileOptions): Promise<Work | undefined> {
  const own = nextWork(context.instance, []);
  if (!own && context.status.firstUid && !options.watchesHealth) await tidyRestoredRuns(context);
  if (own || options.queue === false) return own;
  const runs = await context.retryTransient(() => currentRuns(context));
  const queued = nextWork(context.instance, runs);
  if (queued) return queued;
  const queue = queueOf(context.instance, runs);
  for (const [index, run] of queue.entries()) {
    await notePending(context.records, run, reasonToQueue(context.instance, queue[index - 1]));
  }
  return undefined;
}

/** A controller does this between turns. With none, restored runs would look as if they were queued. */
async function tidyRestoredRuns({ executor, records, instance }: ReconcileContext): Promise<void> {
  await tidyRuns(records, instance, await executor.runsOf(instance.metadata));
}

function idle(context: ReconcileContext): ReconcileResult {
  const { status } = context;
  if (conditionOf(status, 'Ready')?.reason === 'Waiting') context.describe(rolloutReadiness(status));
  return { state: 'idle', instance: context.instance };
}

function mayObserve({ metadata, status }: Instance): boolean {
  return !status?.activeRun && !metadata.deletionTimestamp;
}

const bySomeoneElse: ChildRunner = async () => {};

async function perform(
  context: ReconcileContext,
  work: Work,
  options: ReconcileOptions,
): Promise<ReconcileResult | undefined> {
  const { runChild = bySomeoneElse } = options;
  if (work.kind === 'run') return performRun(context, work, options, runChild);
  if (work.kind === 'observe') await context.retryTransient(() => observeSpec(context, options));
  if (work.kind === 'beginDeletion') await beginDeletion(context);
  if (work.kind !== 'remove') return undefined;
  if (options.prepareOnly) return { state: 'idle', instance: context.instance };
  await removeInstance(context, runChild);
  return GONE;
}

async function performRun(
  context: ReconcileContext,
  work: Extract<Work, { kind: 'run' }>,
  options: ReconcileOptions,
  runChild: ChildRunner,
): Promise<ReconcileResult | undefined> {
  const { name, begun, owed } = work;
  const { instance, records } = context;
  const ref = runRef(instance.metadata.namespace, name);
  const found = owed && !begun ? undefined : await context.retryTransient(() => records.get<PlanRun>(ref));
  const isDeleted = begun && wasDeleted(instance, found);
  if (!found && (isDeleted || !owed)) context.deletedRuns.add(name);
  if (isDeleted) await endDeletedRun(context, name);
  if (isDeleted || (!found && !owed)) return undefined;
  const obstacle = await obstacleTo(context, work, found, options);
  if (obstacle) return obstacle;
  const run = found ?? (await beginOwedRun(context, name, begun));
  if (options.prepareOnly) {
    context.executor.onRun(run);
    return { state: 'declined', instance, run: name };
  }
  const finished = await executeRun(context, run, runChild).catch(async (error: unknown) => {
    if (isRetryable(error) && !context.signal.aborted) await notePending(records, run, messageOf(error));
    throw error;
  });
  await recordRunResult(context, finished, runChild);
  return undefined;
}

/** Any executor may account for a run that has finished, or that had begun before a backup. */
async function obstacleTo(
  context: ReconcileContext,
  { name, begun, owed }: Extract<Work, { kind: 'run' }>,
  run: PlanRun | undefined,
  options: ReconcileOptions,
): Promise<ReconcileResult | undefined> {
  const { instance, executor } = context;
  if (run && (isFinished(run.status?.state) || isRestoredRun(run))) return undefined;
  const lifecycle = owed || run?.spec.plan === instance.status?.owed?.[0];
  if (options.mayRun?.({ name, lifecycle }) === false) return { state: 'declined', instance, run: name };
  const claim = run && reservationOf(run, !begun);
  return claim && (await heldByAnother(executor, claim)) ? { state: 'busy', instance, claim } : undefined;
}
