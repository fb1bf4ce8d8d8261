// Executes one PlanRun to its end, under the Instance's lock. A run that had begun is resumed.
import { isFinished, type PlanRun, type PlanRunStatus } from '../../api/kplan-objects.ts';
import { isLifecycleRun } from '../../instance/lifecycle.ts';
import { reasonToQueue } from '../../instance/next-work.ts';
import { hasStarted, isPreempting, queueOf } from '../../instance/run-queue.ts';
import { isForced } from '../../instance/uninstall-flags.ts';
import { isRestoredRun, statusOfRestoredRun } from '../../records/restored-runs.ts';
import { createRun, endedStatus, labelRun, notePending, writeIdle } from '../../records/runs.ts';
import { MissingVersionError } from '../../records/operator-versions.ts';
import { isRetryable } from '../../kube/retry.ts';
import { StaleError } from '../../kube/stored-status.ts';
import { requestablePlan } from '../../package/calls/internal-plans.ts';
import { planOf } from '../../package/offline-scope.ts';
import { tasksOfPlan } from '../../package/outline.ts';
import type { Package, Plan } from '../../package/package.ts';
import { secretsOfRun } from '../../parameters/secrets-of-run.ts';
import { resumed } from '../../plan/events.ts';
import { initialStatus } from '../../plan/initial-status.ts';
import { driveRun } from '../../run/driver.ts';
import { assertOutputsCurrent } from '../../run/pause/outdated-outputs.ts';
import { assertNotOutdated } from '../../run/pause/outdated-state.ts';
import { endPause } from '../../run/pause/paused-status.ts';
import { RunContext } from '../../run/run-context.ts';
import type { InstanceServices } from '../../tasks/run-services.ts';
import { reasonToDropFiring } from '../../triggers/ask.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import type { ReconcileContext } from '../context.ts';
import { ReadyCause } from '../ready-cause.ts';
import { continueAsCancelled, notePendingFinally, removeJobsOf, replacedBy } from './deleted-run.ts';
import { servicesDuringRollout } from './during-rollout.ts';
import { mayReadSteps } from './kept-progress.ts';
import { instanceServices } from './instance-services.ts';
import { allowPreemption, appliedByPausedRun, pauseFor } from './preempt.ts';
import { recordRunResult } from './record-run-result.ts';
import { recoverFingerprints } from './recover-fingerprints.ts';
import { saveState } from '../restore-status.ts';
import { freezeInputs, scopeOf } from './run-inputs.ts';
import { wantsOtherVersion, watchInstance } from '../spec/supersede.ts';

/** Stores that the first owed plan's run is active, and creates it. `wasActive` means that the status already said so. */
export async function beginOwedRun(
  context: ReconcileContext,
  name: string,
  wasActive: boolean,
): Promise<PlanRun> {
  context.apply({ type: 'RunNamed', name });
  await context.save();
  if (wasActive) await removeJobsOf(context, name);
  const wanted = { name, plan: context.status.owed?.[0] ?? '', cause: 'lifecycle' } as const;
  return context.retryTransient(() => createRun(context.records, context.instance, wanted));
}

/** Returns the finished run. If something that the run needs is missing, it throws before the run begins. */
export async function executeRun(context: ReconcileContext, found: PlanRun): Promise<PlanRun> {
  await recoverFingerprints(context, found);
  if (isFinished(found.status?.state)) return found;
  try {
    const run = await prepareOrEnd(context, found);
    if (!(run instanceof RunContext)) return run;
    const lifecycle = isLifecycleRun(context.instance, run.object);
    await markActive(context, run.object, lifecycle);
    if (isPreempting(found) && !hasStarted(found))
      run.status.appliedByPaused = await appliedByPausedRun(context);
    const unwatchRuns = watchRuns(context, run);
    const unwatchInstance = await watchInstance(context, run, lifecycle);
    const readyCause = lifecycle ? readyCauseOf(context) : undefined;
    const onChange = (changed: PlanRun): void => {
      // If this write fails, it ends the reconcile, and the run with it.
      if (notePendingFinally(context, changed, mayReadSteps(run.package))) context.save().catch(() => {});
      readyCause?.seen(changed);
      context.executor.onRun(changed);
    };
    const endPreemptions = context.status.preemption
      ? undefined
      : allowPreemption(context, run, {
          execute: async (preempting) => recordRunResult(context, await executeRun(context, preempting)),
          continued: () => readyCause?.forget(),
        });
    return await driveRun(run, context.signal, onChange).finally(async () => {
      unwatchRuns();
      unwatchInstance();
      await endPreemptions?.();
      readyCause?.close();
    });
  } catch (error) {
    if (isRetryable(error) && !context.signal.aborted)
      await notePending(context.records, found, messageOf(error));
    throw error;
  }
}

/** Returns the run ready to be driven. If it must not or cannot run, it is ended, and the finished PlanRun is returned. */
async function prepareOrEnd(context: ReconcileContext, found: PlanRun): Promise<RunContext | PlanRun> {
  if (isRestoredRun(found) && !hasStarted(found)) {
    return storeEnding(context, found, statusOfRestoredRun(found, context.records.now()));
  }
  const run = await context.retryTransient(() => labelRun(context.records, found));
  const refusal = reasonNotToRun(context, run);
  if (refusal) return endEarly(context, run, 'CANCELLED', refusal);
  try {
    const healed = await reasonToSkip(context, run);
    if (healed) return await endEarly(context, run, 'SKIPPED', healed);
    return await context.retryTransient(() => prepare(context, run));
  } catch (error) {
    if (error instanceof InputError) return endEarly(context, run, 'FAILED', error.message);
    // A trigger's run that cannot start must not hold up the others. The trigger fires again.
    if (run.spec.trigger && !hasStarted(run) && isRetryable(error))
      return endEarly(context, run, 'FAILED', messageOf(error));
    const isOutOfDate = error instanceof MissingVersionError && wantsOtherVersion(context.instance);
    if (!isOutOfDate && !(isRetryable(error) && mustEndAnyway(context, run))) throw error;
    return endEarly(context, run, 'CANCELLED', `ended without its finally steps: ${messageOf(error)}`);
  }
}

/** Asks a trigger's condition again when its run is about to start. */
async function reasonToSkip(context: ReconcileContext, run: PlanRun): Promise<string | undefined> {
  if (!run.spec.trigger || hasStarted(run)) return undefined;
  return context.retryTransient(async () => {
    const { cluster } = await context.account();
    return reasonToDropFiring(run, context.instance, { executor: context.executor, cluster });
  });
}

/** Stores in the Instance that the run is active, before any of its tasks begins. */
async function markActive(context: ReconcileContext, run: PlanRun, lifecycle: boolean): Promise<void> {
  context.apply({ type: 'RunStarted', run });
  notePendingFinally(context, run, false);
  await Promise.all([context.save(), isPreempting(run) && pauseFor(context, run)]);
  // A repair should not wait for this write. A Remember task makes it when it matters.
  if (!context.status.preemption) await saveState(context, lifecycle ? run.metadata.name : undefined);
}

/** Shows in the Instance's Ready condition what its rollout waits for. */
function readyCauseOf(context: ReconcileContext): ReadyCause {
  return new ReadyCause({
    note: (cause) => context.apply({ type: 'RunWaiting', cause }),
    save: () => context.save(),
  });
}

function reasonNotToRun(context: ReconcileContext, run: PlanRun): string | undefined {
  const { instance, status } = context;
  if (hasStarted(run)) {
    return run.status?.inputs?.instanceUid === instance.metadata.uid ? undefined : 'its Instance was deleted';
  }
  if (replacedBy(context, run)) return undefined;
  if (run.spec.cancel) return 'cancelled before it began';
  return instance.metadata.deletionTimestamp && !status.deleting
    ? 'its Instance is being deleted'
    : undefined;
}

/** Whether the user wants the run to end even though something that it needs is missing. */
function mustEndAnyway({ instance, status }: ReconcileContext, { spec }: PlanRun): boolean {
  const isInTheWay = instance.metadata.deletionTimestamp !== undefined && !status.deleting;
  return isInTheWay || isForced(instance) || (spec.cancel ?? 'graceful') !== 'graceful';
}

async function endEarly(
  context: ReconcileContext,
  run: PlanRun,
  state: 'FAILED' | 'CANCELLED' | 'SKIPPED',
  message: string,
): Promise<PlanRun> {
  if (hasStarted(run) && context.status.activeRun === run.metadata.name) {
    await context.save();
    await removeJobsOf(context, run.metadata.name).catch((error: unknown) => {
      if (!isRetryable(error) || !mustEndAnyway(context, run)) throw error;
      context.note(`the Jobs of run ${run.metadata.name} were not stopped: ${messageOf(error)}`);
    });
  }
  return storeEnding(context, run, endedStatus(run, state, message, context.records.now()));
}

async function storeEnding(context: ReconcileContext, run: PlanRun, status: PlanRunStatus): Promise<PlanRun> {
  const ended = await context.retryTransient(() => writeIdle(context.records, run, status));
  if (!ended) throw new StaleError(`PlanRun ${run.metadata.name} changed meanwhile`);
  context.executor.onRun(ended);
  return ended;
}

function firstStatus(context: ReconcileContext, run: PlanRun, pkg: Package): PlanRunStatus {
  const now = context.records.now();
  const status = initialStatus(planOf(pkg, run.spec.plan), tasksOfPlan(pkg.operator, run.spec.plan), now);
  const replaced = replacedBy(context, run);
  if (replaced) continueAsCancelled(status, replaced, now);
  return { ...status, queuedAs: run.status?.queuedAs ?? run.metadata.resourceVersion };
}

/** Refuses an internal plan, unless the package itself has asked for the run. */
function planToRun(context: ReconcileContext, run: PlanRun, pkg: Package): Plan {
  const isOwn = run.spec.trigger ?? (isLifecycleRun(context.instance, run) || replacedBy(context, run));
  return (isOwn || hasStarted(run) ? planOf : requestablePlan)(pkg, run.spec.plan);
}

async function prepare(context: ReconcileContext, run: PlanRun): Promise<RunContext> {
  const { executor, records } = context;
  const { target } = context.status;
  if (!target) throw new InputError('its Instance has never had a valid spec');
  const stored = hasStarted(run) ? structuredClone(run.status) : undefined;
  const pkg = await context.packageOf((stored?.inputs?.values ?? target).operatorVersion);
  const plan = planToRun(context, run, pkg);
  const account = await context.account();
  const inputs = stored?.inputs ?? (await freezeInputs(context, run, target, pkg));
  const scope = await scopeOf(run, inputs, pkg, account);
  // Finally steps may use the deleted run's name to find what it made.
  scope.run.id = replacedBy(context, run)?.run ?? scope.run.id;
  const status = stored ?? { ...firstStatus(context, run, pkg), inputs };
  if (stored) endPause(status, records.now());
  if (stored || status.stop) resumed(plan, status, records.now(), pkg.operator);
  // A deleted run's outputs are taken over masked, and their true values are kept under its name.
  const recorded = { ...run, metadata: { ...run.metadata, name: scope.run.id }, status };
  const secrets = await secretsOfRun(recorded, account.frozen, { pkg, scope, owner: context.owner(pkg) });
  const services = instanceServices(context, account, { pkg, scope });
  const instance: InstanceServices = {
    ...services,
    ...(await servicesDuringRollout(context, { ...run, status }, pkg, services)),
    assertNotOutdated: (...change) => assertNotOutdated({ status, templates: pkg.templates }, ...change),
    assertOutputsCurrent: (yielded) => assertOutputsCurrent({ status, templates: pkg.templates }, yielded),
  };
  return new RunContext(run, status, executor.lease, {
    records,
    cluster: account.cluster,
    package: pkg,
    owner: {
      ...context.owner(pkg),
      adopts: context.instance.spec.adopt === true && inputs.lifecycle === true,
    },
    scope,
    secrets,
    instance,
  });
}

/** Passes cancels and approvals to the active run, and writes into each new run what it waits for. */
function watchRuns(context: ReconcileContext, active: RunContext): () => void {
  const { uid } = active.object.metadata;
  return context.listen({
    run: (run, deleted) => {
      if (run.metadata.uid === uid) return active.seen(deleted ? undefined : run);
      // A preempting run is about to be executed, and a message would only be in the way of its first status.
      if (context.heldRun === active || (isPreempting(run) && !context.status.preemption)) return undefined;
      const queue = queueOf(context.instance, context.pendingRuns());
      if (!queue.includes(run)) return undefined;
      const reason = reasonToQueue(context.instance, queue[queue.indexOf(run) - 1]);
      // This is only a message: the run starts in its order even if the write fails.
      return void notePending(context.records, run, reason).catch(() => {});
    },
  });
}
