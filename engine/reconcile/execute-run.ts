// Takes one run from wherever it stands to its end.
import { isFinished, type PlanRun, type PlanRunStatus } from '../api/kplan-objects.ts';
import { rolloutReadiness } from '../instance/conditions.ts';
import { reasonToQueue } from '../instance/next-work.ts';
import { isForced } from '../instance/removal/mark-for-uninstall.ts';
import { isRestoredRun, statusOfRestoredRun } from '../instance/restore/restored-runs.ts';
import {
  createRun,
  endedStatus,
  hasStarted,
  labelRun,
  notePending,
  queueOf,
  writeIdle,
} from '../instance/runs.ts';
import { MissingVersionError } from '../instance/versions/operator-versions.ts';
import { canHeal } from '../kube/retry.ts';
import { StaleError } from '../kube/stored-status.ts';
import { planOf } from '../package/offline-scope.ts';
import type { Package } from '../package/package.ts';
import { secretsOfRun } from '../parameters/secrets-of-run.ts';
import { resumed } from '../plan/events.ts';
import { initialStatus } from '../plan/initial-status.ts';
import { RunDriver } from '../run/driver.ts';
import type { RunHost } from '../run/run-host.ts';
import { InputError, messageOf } from '../util/errors.ts';
import type { ChildRunner } from './children.ts';
import type { Session } from './context.ts';
import { continueAsCancelled, notePendingFinally, removeJobsOf, replacedBy } from './deleted-run.ts';
import { instanceServices } from './instance-services.ts';
import { saveState } from './restore-status.ts';
import { freezeInputs, scopeOf } from './run-inputs.ts';
import { wantsOtherVersion, watchInstance } from './supersede.ts';

/** Names the run as active, and creates it. `wasActive`: the status named it before, yet it does not exist. */
export async function beginOwedRun(session: Session, name: string, wasActive: boolean): Promise<PlanRun> {
  const { status } = session;
  status.activeRun = name;
  await session.save();
  if (wasActive) await removeJobsOf(session, name);
  const wanted = { name, plan: status.owed?.[0] ?? '', cause: 'lifecycle' } as const;
  return session.patiently(() => createRun(session.records, session.instance, wanted));
}

/** Returns the finished run. Throws NotYetError, with nothing begun, if something that it needs is missing. */
export async function executeRun(session: Session, found: PlanRun, runChild: ChildRunner): Promise<PlanRun> {
  if (isFinished(found.status?.state)) return found;
  if (isRestoredRun(found) && !hasStarted(found)) {
    return storeEnding(session, found, statusOfRestoredRun(found, session.records.now()));
  }
  const run = await session.patiently(() => labelRun(session.records, found));
  const refusal = reasonNotToRun(session, run);
  if (refusal) return endEarly(session, run, 'CANCELLED', refusal);
  let prepared: { status: PlanRunStatus; host: RunHost };
  try {
    prepared = await session.patiently(() => prepare(session, run, runChild));
  } catch (error) {
    if (error instanceof InputError) return endEarly(session, run, 'FAILED', error.message);
    const isOutOfDate = error instanceof MissingVersionError && wantsOtherVersion(session.instance);
    if (!isOutOfDate && !(canHeal(error) && mustEndAnyway(session, run))) throw error;
    return endEarly(session, run, 'CANCELLED', `ended without its finally steps: ${messageOf(error)}`);
  }
  const { status, host } = prepared;
  const lifecycle = status.inputs?.lifecycle === true;
  session.status.activeRun = run.metadata.name;
  if (lifecycle) {
    delete session.status.failedRun;
    session.describe(rolloutReadiness(session.status));
  }
  notePendingFinally(session, { ...run, status });
  await session.save();
  await saveState(session, lifecycle ? run.metadata.name : undefined);

  const driver = new RunDriver(run, status, planOf(host.package, run.spec.plan), host);
  const unwatchRuns = watchRuns(session, run, driver);
  const unwatchInstance = await watchInstance(session, driver, lifecycle);
  try {
    return await driver.drive();
  } finally {
    unwatchRuns();
    unwatchInstance();
  }
}

function reasonNotToRun(session: Session, run: PlanRun): string | undefined {
  const { instance, status } = session;
  if (hasStarted(run)) {
    return run.status?.inputs?.instanceUid === instance.metadata.uid ? undefined : 'its Instance was deleted';
  }
  if (replacedBy(session, run)) return undefined;
  if (run.spec.cancel) return 'cancelled before it began';
  return instance.metadata.deletionTimestamp && !status.deleting
    ? 'its Instance is being deleted'
    : undefined;
}

/** What the run needs is missing, and the user will not wait for it. */
function mustEndAnyway({ instance, status }: Session, { spec }: PlanRun): boolean {
  const isInTheWay = instance.metadata.deletionTimestamp !== undefined && !status.deleting;
  return isInTheWay || isForced(instance) || (spec.cancel ?? 'graceful') !== 'graceful';
}

async function endEarly(
  session: Session,
  run: PlanRun,
  state: 'FAILED' | 'CANCELLED',
  message: string,
): Promise<PlanRun> {
  if (hasStarted(run) && session.status.activeRun === run.metadata.name) {
    await session.save();
    await removeJobsOf(session, run.metadata.name).catch((error: unknown) => {
      if (!canHeal(error) || !mustEndAnyway(session, run)) throw error;
      session.note(`the Jobs of run ${run.metadata.name} were not stopped: ${messageOf(error)}`);
    });
  }
  return storeEnding(session, run, endedStatus(run, state, message, session.records.now()));
}

async function storeEnding(session: Session, run: PlanRun, status: PlanRunStatus): Promise<PlanRun> {
  const ended = await session.patiently(() => writeIdle(session.records, run, status));
  if (!ended) throw new StaleError(`PlanRun ${run.metadata.name} changed meanwhile`);
  session.executor.onRun(ended);
  return ended;
}

function firstStatus(session: Session, run: PlanRun, pkg: Package): PlanRunStatus {
  const now = session.records.now();
  const status = initialStatus(planOf(pkg, run.spec.plan), pkg.operator.tasks, now);
  const replaced = replacedBy(session, run);
  if (replaced) continueAsCancelled(status, replaced, now);
  return { ...status, queuedAs: run.status?.queuedAs ?? run.metadata.resourceVersion };
}

async function prepare(
  session: Session,
  run: PlanRun,
  runChild: ChildRunner,
): Promise<{ status: PlanRunStatus; host: RunHost }> {
  const { executor, records } = session;
  const { target } = session.status;
  if (!target) throw new InputError('its Instance has never had a valid spec');
  const stored = hasStarted(run) ? structuredClone(run.status) : undefined;
  const pkg = await session.packageOf((stored?.inputs?.values ?? target).operatorVersion);
  const plan = planOf(pkg, run.spec.plan);
  const account = await session.account();
  const inputs = stored?.inputs ?? (await freezeInputs(session, run, target, pkg));
  const scope = await scopeOf(run, inputs, pkg, account);
  // Finally steps may find what a deleted run made by that run's name.
  scope.run.id = replacedBy(session, run)?.run ?? scope.run.id;
  const status = stored ?? { ...firstStatus(session, run, pkg), inputs };
  if (stored) resumed(plan, status, records.now());
  // A deleted run's outputs are taken over masked, and their true values are kept under its name.
  const recorded = { ...run, metadata: { ...run.metadata, name: scope.run.id }, status };
  const secrets = await secretsOfRun(recorded, account.frozen, { pkg, scope, owner: session.owner(pkg) });
  const host: RunHost = {
    records,
    cluster: account.cluster,
    signal: session.signal,
    executor: executor.lease.name,
    assertClaim: () => executor.lease.assertHeld(),
    package: pkg,
    owner: {
      ...session.owner(pkg),
      adopts: session.instance.spec.adopt === true && inputs.lifecycle === true,
    },
    scope,
    secrets,
    redact: secrets.redact,
    instance: instanceServices(session, account, { pkg, scope }, runChild),
    onChange(changed) {
      // A write that fails ends the session, and with it the run.
      if (notePendingFinally(session, changed)) session.save().catch(() => {});
      executor.onRun(changed);
    },
  };
  return { status, host };
}

/** Passes on cancels and approvals, and lets the runs that arrive meanwhile say what they wait for. */
function watchRuns(session: Session, active: PlanRun, driver: RunDriver): () => void {
  const waiting = new Map<string, PlanRun>();
  return session.listen({
    run: (run, deleted) => {
      if (run.metadata.uid === active.metadata.uid) return driver.seen(deleted ? undefined : run);
      if (deleted || hasStarted(run)) return void waiting.delete(run.metadata.name);
      waiting.set(run.metadata.name, run);
      const queue = queueOf(session.instance, [...waiting.values()]);
      if (!queue.includes(run)) return undefined;
      const reason = reasonToQueue(session.instance, queue[queue.indexOf(run) - 1]);
      // Only a courtesy: the run takes its turn whether or not this gets through.
      return void notePending(session.records, run, reason).catch(() => {});
    },
  });
}
