// Records a finished run in its Instance's status. After a rollout it also prunes, and after any run it trims the history.
import { hasNewSpec, type PlanRun, type Rollout } from '../../api/kplan-objects.ts';
import { completesRollout, isLifecycleRun } from '../../instance/lifecycle.ts';
import { owedRunName } from '../../instance/run-queue.ts';
import { isRetryable } from '../../kube/retry.ts';
import { markRolledOut } from '../../parameters/generated-values.ts';
import { MissingVersionError } from '../../records/operator-versions.ts';
import { markEnded } from '../../records/restored-runs.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import type { ReconcileContext } from '../context.ts';
import { keepFinalizer } from '../finalizer.ts';
import { prune } from '../pruning/prune.ts';
import { supersedes, wantsOtherVersion } from '../spec/supersede.ts';
import { resultsOfCalls } from './called-checks.ts';
import { trimHistory } from './history.ts';
import { handBackToPausedRun } from './preempt.ts';
import { queueSuccessor } from './successor.ts';

/** The status is stored later. Until then the run is still the active one, so this is repeated after a crash. */
export async function recordRunResult(context: ReconcileContext, run: PlanRun): Promise<void> {
  context.runs.set(run.metadata.name, run);
  await context.retryTransient(() => markEnded(context.records, run));
  if (context.store.gone) return;
  context.apply({ type: 'ResultsSeen', runs: [run] });
  // The run ended before it started. A schedule that names a wrong plan keeps creating such runs.
  if (context.status.activeRun !== run.metadata.name)
    return housekeeping(context, () => trimHistory(context));
  if (completesRollout(context.instance, run)) await finishRollout(context);
  await handBackToPausedRun(context, run);
  await queueSuccessor(context, run);
  await tidy(context, run);
  context.apply({ type: 'RunEnded', run, ...(await checksOf(context, run)) });
}

async function checksOf(
  context: ReconcileContext,
  run: PlanRun,
): Promise<{ isFailedCheck: boolean; calledChecks?: Record<string, string | null> }> {
  const { state, inputs } = run.status ?? {};
  const failed = state === 'FAILED' && !isLifecycleRun(context.instance, run);
  const called = resultsOfCalls(run);
  if (!inputs || (!failed && called.length === 0)) return { isFailedCheck: false };
  const pkg = await context.packageOf(inputs.values.operatorVersion).catch((error: unknown) => {
    if (!(error instanceof MissingVersionError || error instanceof InputError)) throw error;
  });
  const isCheck = (plan: string): boolean => pkg?.operator.plans[plan]?.check === true;
  return {
    isFailedCheck: failed && isCheck(run.spec.plan),
    calledChecks: Object.fromEntries(called.filter(([plan]) => isCheck(plan))),
  };
}

/** A newer spec that is already waiting may need the objects that this one dropped. */
async function isOutdated(context: ReconcileContext): Promise<boolean> {
  const { instance } = context;
  if (!hasNewSpec(instance)) return false;
  return supersedes(context, instance).catch((error: unknown) => isRetryable(error) || Promise.reject(error));
}

async function finishRollout(context: ReconcileContext): Promise<void> {
  const { status } = context;
  // The objects of a deleted Instance are about to be removed, and its OperatorVersion may be gone already.
  if (!status.target || context.instance.metadata.deletionTimestamp) return;
  const pkg = await context.packageOf(status.target.operatorVersion).catch((error: unknown) => {
    // GitOps tools prune the old OperatorVersion as they apply the next. The next rollout prunes instead.
    if (!(error instanceof MissingVersionError) || !wantsOtherVersion(context.instance)) throw error;
  });
  if (!pkg) return;
  if (pkg.parameters.some(({ generate }) => generate)) {
    const { cluster, frozen } = await context.account();
    await markRolledOut(cluster, context.owner(pkg), pkg.parameters, await frozen.open(status.target));
  }
  if (await isOutdated(context)) return;
  await prune(context, pkg);
  const needed =
    !context.owner(pkg).setsReferences || (status.inventory ?? []).some((group) => group.needsFinalizer);
  if (!needed) await keepFinalizer(context, false);
}

async function tidy(context: ReconcileContext, run: PlanRun): Promise<void> {
  const { status } = context;
  await housekeeping(context, async ({ operatorVersion }) => {
    const owner = context.owner(await context.packageOf(operatorVersion));
    // A paused run still needs its secret arguments and masked outputs.
    if (!status.preemption?.pausedRun) await (await context.account()).frozen.forgetUnused(status, owner);
    const isFirstRun = status.revision === 1 && run.metadata.name === owedRunName(context.instance);
    if (!isFirstRun) await trimHistory(context);
  });
}

/** A failure here is only reported, because the same work is tried again after the next run. */
async function housekeeping(
  context: ReconcileContext,
  work: (target: Rollout) => Promise<void>,
): Promise<void> {
  const { target, deleting } = context.status;
  if (!target || deleting) return;
  try {
    await work(target);
  } catch (error) {
    context.signal.throwIfAborted();
    context.note(`old runs and values were not removed: ${messageOf(error)}`);
  }
}
