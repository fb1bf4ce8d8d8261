// Reconciles one Instance: takes its lock, does all the work that it needs and that the caller allows, and releases
// the lock. The CLI and the controller both execute plans through this function.
import { instanceRef } from '../api/instance-name.ts';
import { hasNewSpec, type Instance, isFinished, type Lock, type PlanRun } from '../api/kplan-objects.ts';
import type { Executor } from '../executor/executor.ts';
import { isLifecycleRun } from '../instance/lifecycle.ts';
import { nextWork, reasonToQueue, type Work } from '../instance/next-work.ts';
import { nextPreemptingRun } from '../instance/preemption.ts';
import { isPreempting, queueOf } from '../instance/run-queue.ts';
import { needsSaving } from '../instance/saved-state.ts';
import { foreignFinalizers } from '../instance/state.ts';
import { isRetryable } from '../kube/retry.ts';
import { StaleError } from '../kube/stored-status.ts';
import { isRestoredRun } from '../records/restored-runs.ts';
import { notePending } from '../records/runs.ts';
import { abortable, onAbort, type Signals, throwIfAborted } from '../util/abort.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { ReconcileContext } from './context.ts';
import { beginDeletion, removeInstance } from './deletion/remove-instance.ts';
import {
  isTerminating,
  releaseWithoutCleanup,
  saysNamespaceIsTerminating,
} from './deletion/terminating-namespace.ts';
import { heldByAnother, reservationOf } from './lock.ts';
import { restoreStatus, saveState } from './restore-status.ts';
import { endDeletedRun, wasDeleted } from './runs/deleted-run.ts';
import { beginOwedRun, executeRun } from './runs/execute-run.ts';
import { currentRuns, tidyRuns } from './runs/history.ts';
import { recordRunResult } from './runs/record-run-result.ts';
import { observeSpec } from './spec/observe-spec.ts';
import { awaitsInterruption } from './spec/supersede.ts';
import { tidyAfterReconcile } from './tidy-after-reconcile.ts';

/** What one call of `reconcile` may do. */
export interface ReconcileOptions {
  /** Stops the reconcile. An active run is left as it is, and can be resumed. */
  signal: AbortSignal;
  /** Whether this executor may execute the run. By default it may execute any. */
  mayRun?(run: { name: string; lifecycle: boolean }): boolean;
  /** If false, queued runs are not even listed. */
  queue?: boolean;
  /** Reads the spec again although its generation is the same, because a Secret or ConfigMap may have changed. */
  recheck?: boolean;
  /** Creates the run of the first owed plan, but executes nothing. */
  prepareOnly?: boolean;
  /** The caller updates Ready from the objects' health between runs, as the controller does. */
  watchesHealth?: boolean;
}

/** Why a reconcile ended. `Retries` decides what the caller does next. */
export type ReconcileResult =
  /** No work is left. `instance` is undefined if the Instance is gone. */
  | { state: 'idle'; instance: Instance | undefined }
  /** Another executor holds the lock. */
  | { state: 'busy'; instance: Instance; lock: Lock }
  /** `mayRun` refused the next run. */
  | { state: 'declined'; instance: Instance; run: string }
  /** Something is missing or was refused. A watch of the Instance will not show when that is fixed. */
  | { state: 'blocked'; instance: Instance; error: unknown };

const GONE: ReconcileResult = { state: 'idle', instance: undefined };

/** `known` may be out of date: nothing is done until a read or a write has shown that it is current. */
export async function reconcile(
  executor: Executor,
  known: Instance,
  options: ReconcileOptions,
): Promise<ReconcileResult> {
  const signals = [options.signal, executor.lease.lost];
  const cluster = executor.cluster.with({ signal: options.signal });
  const reread = (): Promise<Instance | undefined> => cluster.get<Instance>(instanceRef(known.metadata));
  const first = options.recheck || mustBeReread(known) ? await reread() : known;
  for (let instance = first; instance; instance = await reread()) {
    const { deletionTimestamp, namespace } = instance.metadata;
    if (deletionTimestamp && (await isTerminating(cluster, namespace))) return abandon(executor, instance);
    const lock = instance.status?.claim ?? reservationOf(instance, hasNewSpec(instance));
    if (lock && (await heldByAnother(executor, lock))) return { state: 'busy', instance, lock };
    throwIfAborted(signals);
    const context = new ReconcileContext(executor, instance);
    const stopListening = onAbort(signals, (reason) => context.end(reason));
    let failure: unknown;
    try {
      const result = await doWork(context, options);
      return await unlock(context, result, signals);
    } catch (error) {
      failure = error;
    } finally {
      stopListening();
      context.end(new Error('the reconcile has ended'));
      // The lock does not hold back this executor's own next reconcile, so writes in flight must end first.
      // If the Lease is lost, other executors wait until it expires.
      await context.records.writesEnded(context.signal).catch(() => {});
    }
    if (deletionTimestamp && saysNamespaceIsTerminating(failure)) return abandon(executor, instance);
    // If another executor wrote the status first, start again from what it wrote.
    if (!(failure instanceof StaleError)) throw failure;
  }
  return GONE;
}

function mustBeReread({ status = {} }: Instance): boolean {
  // A command sees a restored Instance's saved state as its status, before any executor has stored that.
  const isRestored = status.firstUid && !status.observedGeneration;
  return Boolean(status.claim || status.activeRun || isRestored);
}

/** Does one piece of work after another. The first write of the status takes the lock. */
async function doWork(context: ReconcileContext, options: ReconcileOptions): Promise<ReconcileResult> {
  let { recheck = false } = options;
  try {
    await context.retryTransient(() => restoreStatus(context, options));
    while (!context.store.gone) {
      await context.records.writesEnded(context.signal);
      context.signal.throwIfAborted();
      const work = await findWork(context, options, recheck);
      if (!work) return idle(context);
      if (work.kind === 'remove') return await remove(context, options);
      if (work.kind === 'beginDeletion') await beginDeletion(context);
      if (work.kind === 'observe') {
        await context.retryTransient(() => observeSpec(context, options));
        recheck = false;
      }
      if (work.kind !== 'run') continue;
      const { run, result } = await openRun(context, work, options);
      if (result) return result;
      if (run) await recordRunResult(context, await executeRun(context, run));
    }
    return GONE;
  } catch (error) {
    return blockedBy(context, error, recheck);
  }
}

async function findWork(
  context: ReconcileContext,
  options: ReconcileOptions,
  recheck: boolean,
): Promise<Work | undefined> {
  // The controller's list of runs costs no request.
  const known = options.watchesHealth ? await currentRuns(context) : context.pendingRuns();
  if (nextPreemptingRun(context.instance, known)) return nextWork(context.instance, known);
  if (recheck && !context.status.activeRun && !context.instance.metadata.deletionTimestamp)
    return { kind: 'observe' };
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

/** The controller does this between reconciles. Without a controller, restored runs would look as if they were queued. */
async function tidyRestoredRuns({ executor, records, instance }: ReconcileContext): Promise<void> {
  await tidyRuns(records, instance, await executor.runsOf(instance.metadata));
}

/**
 * Finds or creates the PlanRun that is next. Returns the `run` to execute, or the `result` that ends the reconcile.
 * If the PlanRun was deleted, it returns neither, and the caller looks for other work.
 */
async function openRun(
  context: ReconcileContext,
  work: RunWork,
  options: ReconcileOptions,
): Promise<{ run?: PlanRun; result?: ReconcileResult }> {
  const { name, begun, owed } = work;
  const { instance } = context;
  const found = owed && !begun ? undefined : await context.readRun(name);
  const isDeleted = begun && wasDeleted(instance, found);
  if (!found && (isDeleted || !owed)) context.deletedRuns.add(name);
  if (isDeleted) await endDeletedRun(context, name);
  if (isDeleted || (!found && !owed)) return {};
  const result = await obstacleTo(context, work, found, options);
  if (result) return { result };
  const run = found ?? (await beginOwedRun(context, name, begun));
  if (!options.prepareOnly) return { run };
  context.executor.onRun(run);
  return { result: { state: 'declined', instance, run: name } };
}

type RunWork = Extract<Work, { kind: 'run' }>;

async function obstacleTo(
  context: ReconcileContext,
  { name, begun }: RunWork,
  run: PlanRun | undefined,
  options: ReconcileOptions,
): Promise<ReconcileResult | undefined> {
  const { instance, executor } = context;
  // Any executor may record the result of a run that has finished, or that was restored from a backup.
  if (run && (isFinished(run.status?.state) || isRestoredRun(run))) return undefined;
  const lifecycle = isLifecycleRun(instance, run ?? name);
  if (options.mayRun?.({ name, lifecycle }) === false && !(await isInTheWay(context, run, begun, options)))
    return { state: 'declined', instance, run: name };
  const lock = run && reservationOf(run, !begun);
  return lock && (await heldByAnother(executor, lock)) ? { state: 'busy', instance, lock } : undefined;
}

/** Whoever holds the lock executes a preempting run, or stops one that a new spec interrupts. Nothing can go on before that. */
async function isInTheWay(
  context: ReconcileContext,
  run: PlanRun | undefined,
  begun: boolean,
  { prepareOnly }: ReconcileOptions,
): Promise<boolean> {
  if (!begun) return run !== undefined && isPreempting(run);
  if (context.status.preemption) return true;
  return run !== undefined && !prepareOnly && awaitsInterruption(context, run);
}

async function remove(
  context: ReconcileContext,
  { prepareOnly }: ReconcileOptions,
): Promise<ReconcileResult> {
  if (prepareOnly) return { state: 'idle', instance: context.instance };
  await removeInstance(context);
  return foreignFinalizers(context.instance).length > 0 ? idle(context) : GONE;
}

function idle(context: ReconcileContext): ReconcileResult {
  context.apply({ type: 'Unblocked' });
  return { state: 'idle', instance: context.instance };
}

/** Turns an error that someone can fix into a result, and shows it in Ready. Throws any other error. */
function blockedBy(context: ReconcileContext, error: unknown, recheck: boolean): ReconcileResult {
  context.signal.throwIfAborted();
  if (saysNamespaceIsTerminating(error) || !(isRetryable(error) || error instanceof InputError)) throw error;
  if (recheck || nextWork(context.instance, []))
    context.apply({ type: 'Blocked', message: messageOf(error) });
  return { state: 'blocked', instance: context.instance, error };
}

/** Stores the status without the lock. Returns the result with the Instance as it was stored. */
async function unlock(
  context: ReconcileContext,
  result: ReconcileResult,
  signals: Signals,
): Promise<ReconcileResult> {
  if (!result.instance) return GONE;
  await context.records.writesEnded(context.signal);
  if (needsSaving(context.instance)) await abortable(saveState(context), signals);
  await abortable(tidyAfterReconcile(context), signals);
  await abortable(context.release(), signals);
  return context.store.gone ? GONE : { ...result, instance: context.instance };
}

/** No cleanup can run in a namespace that is being deleted, so the Instance only gives up its finalizer. */
async function abandon(executor: Executor, instance: Instance): Promise<ReconcileResult> {
  await releaseWithoutCleanup(
    executor.cluster,
    instance,
    () => executor.actAs(instance),
    (text) => executor.onNote(instance, text),
  );
  return GONE;
}
