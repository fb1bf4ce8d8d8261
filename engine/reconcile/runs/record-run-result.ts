// Accounts for a finished run: what is still owed, `previous`, pruning and history.
import { hasNewSpec, type PlanRun, type Rollout, type RunInputs } from '../../api/kplan-objects.ts';
import { rolloutReadiness } from '../../instance/conditions.ts';
import { owedRunName } from '../../instance/run-queue.ts';
import { markEnded } from '../../records/restored-runs.ts';
import { MissingVersionError } from '../../records/operator-versions.ts';
import { isRetryable } from '../../kube/retry.ts';
import { markRolledOut } from '../../parameters/generated-values.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import { sameJson } from '../../util/json.ts';
import type { ChildRunner } from '../children/children.ts';
import type { ReconcileContext } from '../context.ts';
import { keepFinalizer } from '../finalizer.ts';
import { trimHistory } from './history.ts';
import { prune } from '../pruning/prune.ts';
import { supersedes, wantsOtherVersion } from '../spec/supersede.ts';

/** These count as a rollout even if they are triggered by hand, as one does to mend a failed check. */
const ROLLOUT_PLANS = ['deploy', 'update', 'upgrade'];

function isLifecycleRun(context: ReconcileContext, run: PlanRun): boolean {
  return run.status?.inputs?.lifecycle === true || run.metadata.name === owedRunName(context.instance);
}

/** The status is stored later. Until then the run counts as active, and a crash leads here again. */
export async function recordRunResult(
  context: ReconcileContext,
  run: PlanRun,
  runChild: ChildRunner,
): Promise<void> {
  const { status } = context;
  context.runs.set(run.metadata.name, run);
  await context.retryTransient(() => markEnded(context.records, run));
  if (context.store.gone) return;
  // It ended before it began. A schedule with a wrong plan makes such runs for ever.
  if (status.activeRun !== run.metadata.name) return housekeeping(context, () => trimHistory(context));
  const lifecycle = isLifecycleRun(context, run);
  const complete = run.status?.state === 'COMPLETE';
  const isLast = lifecycle && complete && status.owed?.length === 1 && !status.deleting;
  if (isLast) await finishRollout(context, runChild);
  await tidy(context, run);
  if (!lifecycle) await recordCheck(context, run);
  delete status.activeRun;
  delete status.pendingFinally;
  if (!lifecycle) return;
  if (isLast) advancePrevious(context);
  if (complete) status.owed = status.owed?.slice(1);
  else status.failedRun = run.metadata.name;
  context.describe(rolloutReadiness(status, run.status?.message));
}

/** A check that was cancelled says nothing about the service, so the last result stands. */
async function recordCheck(
  context: ReconcileContext,
  { metadata, spec, status: run }: PlanRun,
): Promise<void> {
  const { status } = context;
  const { [spec.plan]: earlier, ...others } = status.failedChecks ?? {};
  if (run?.state === 'COMPLETE' && status.failedChecks && ROLLOUT_PLANS.includes(spec.plan)) {
    delete status.failedChecks;
  } else if (run?.state === 'COMPLETE' && earlier) {
    status.failedChecks = Object.keys(others).length > 0 ? others : undefined;
  } else if (run?.state === 'FAILED' && run.inputs && (await isCheck(context, run.inputs, spec.plan))) {
    const cause = `plan ${spec.plan} failed (run ${metadata.name}): ${run.message}`;
    status.failedChecks = { ...others, [spec.plan]: cause };
  } else {
    return;
  }
  context.describe(rolloutReadiness(status));
}

async function isCheck(context: ReconcileContext, { values }: RunInputs, plan: string): Promise<boolean> {
  const pkg = await context.packageOf(values.operatorVersion).catch((error: unknown) => {
    if (!(error instanceof MissingVersionError || error instanceof InputError)) throw error;
  });
  return pkg?.operator.plans[plan]?.check === true;
}

/** If a newer spec is already waiting, it may want back what this one dropped. */
async function isOutdated(context: ReconcileContext): Promise<boolean> {
  const { instance } = context;
  if (!hasNewSpec(instance)) return false;
  return supersedes(context, instance).catch((error: unknown) => isRetryable(error) || Promise.reject(error));
}

function sameValues(a: Rollout | undefined, b: Rollout | undefined): boolean {
  return sameJson(
    [a?.operatorVersion, a?.parameters, a?.secrets],
    [b?.operatorVersion, b?.parameters, b?.secrets],
  );
}

async function finishRollout(context: ReconcileContext, runChild: ChildRunner): Promise<void> {
  const { status } = context;
  // All that is left of a deleted Instance is about to go, and its OperatorVersion may have gone already.
  if (!status.target || context.instance.metadata.deletionTimestamp) return;
  const pkg = await context.packageOf(status.target.operatorVersion).catch((error: unknown) => {
    // GitOps tools prune the old OperatorVersion as they apply the next. That one's rollout does the rest.
    if (!(error instanceof MissingVersionError) || !wantsOtherVersion(context.instance)) throw error;
  });
  if (!pkg) return;
  if (pkg.parameters.some(({ generate }) => generate)) {
    const { cluster, frozen } = await context.account();
    await markRolledOut(cluster, context.owner(pkg), pkg.parameters, await frozen.open(status.target));
  }
  if (await isOutdated(context)) return;
  await prune(context, pkg, runChild);
  const needed =
    !context.owner(pkg).setsReferences || (status.inventory ?? []).some((group) => group.needsFinalizer);
  if (!needed) await keepFinalizer(context, false);
}

function advancePrevious({ status }: ReconcileContext): void {
  if (!sameValues(status.previous, status.target)) status.replaced = status.previous;
  status.previous = status.target;
  delete status.failedChecks;
}

async function tidy(context: ReconcileContext, run: PlanRun): Promise<void> {
  const { status } = context;
  await housekeeping(context, async ({ operatorVersion }) => {
    const owner = context.owner(await context.packageOf(operatorVersion));
    await (await context.account()).frozen.forgetUnused(status, owner);
    const isFirstRun = status.revision === 1 && run.metadata.name === owedRunName(context.instance);
    if (!isFirstRun) await trimHistory(context);
  });
}

/** What is left undone now is done after the next run. */
async function housekeeping(
  context: ReconcileContext,
  chores: (target: Rollout) => Promise<void>,
): Promise<void> {
  const { target, deleting } = context.status;
  if (!target || deleting) return;
  try {
    await chores(target);
  } catch (error) {
    context.signal.throwIfAborted();
    context.note(`old runs and values were not removed: ${messageOf(error)}`);
  }
}
