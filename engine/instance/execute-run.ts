// Takes one run from wherever it stands to its end.
import { entriesOf, isJob } from '../objects/inventory.ts';
import { ownedSelector } from '../objects/owner.ts';
import { awaitGone, deleteObjects } from '../objects/remove.ts';
import { canHeal } from '../objects/retry.ts';
import { planOf } from '../package/offline-scope.ts';
import { resumed } from '../plan/events.ts';
import { initialStatus } from '../plan/initial-status.ts';
import { RunDriver } from '../run/driver.ts';
import { redactorOf } from '../run/redact.ts';
import type { RunHost } from '../run/run-host.ts';
import { StaleError } from '../run/stored-status.ts';
import { labelValue } from '../values/derived-name.ts';
import { InputError, messageOf } from '../values/errors.ts';
import { isFinished, type PlanRun, type PlanRunStatus } from '../values/kplan-objects.ts';
import { Label } from '../values/labels.ts';
import { secretValuesOf } from './base-scope.ts';
import type { ChildRunner } from './children.ts';
import { rolloutReadiness } from './conditions.ts';
import { instanceServices } from './instance-services.ts';
import { isForced } from './mark-for-uninstall.ts';
import { reasonToQueue } from './next-work.ts';
import { MissingVersionError } from './operator-versions.ts';
import { freezeInputs, scopeOf } from './run-inputs.ts';
import { createRun, endUnexecuted, hasStarted, labelRun, notePending, queueOf } from './runs.ts';
import type { Session } from './session.ts';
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

/** The Jobs of a run whose record was deleted must not go on beside the next run's. */
export async function removeJobsOf(session: Session, run: string): Promise<void> {
  const { cluster } = await session.account();
  const labelSelector = `${ownedSelector(session.instance.metadata)},${Label.run}=${labelValue(run)}`;
  for (const { apiVersion, kind, namespace } of entriesOf(session.status.inventory).filter(isJob)) {
    const jobs = await cluster.list({ apiVersion, kind, namespace, labelSelector });
    await awaitGone(cluster, await deleteObjects(cluster, jobs), (reason) => session.note(reason));
  }
}

/** Returns the finished run. Throws NotYetError, with nothing begun, if something that it needs is missing. */
export async function executeRun(session: Session, found: PlanRun, runChild: ChildRunner): Promise<PlanRun> {
  if (isFinished(found.status?.state)) return found;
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
  await session.save();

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

function reasonNotToRun({ instance, status }: Session, run: PlanRun): string | undefined {
  if (hasStarted(run)) {
    return run.status?.inputs?.instanceUid === instance.metadata.uid ? undefined : 'its Instance was deleted';
  }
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
  const ended = await session.patiently(() => endUnexecuted(session.records, run, state, message));
  if (!ended) throw new StaleError(`PlanRun ${run.metadata.name} changed meanwhile`);
  session.executor.onRun(ended);
  return ended;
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
  const queuedAs = run.status?.queuedAs ?? run.metadata.resourceVersion;
  const status = stored ?? { ...initialStatus(plan, pkg.operator.tasks, records.now()), inputs, queuedAs };
  if (stored) resumed(plan, status, records.now());
  const secrets = secretValuesOf(scope);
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
    redact: redactorOf(
      secrets.some((value) => value !== null) ? [...secrets, ...(await account.frozen.all())] : [],
    ),
    instance: instanceServices(session, account, pkg, runChild),
    onChange: (changed) => executor.onRun(changed),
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
