// The controller's worker for one Instance. Each time the queue runs it, it reconciles the Instance or checks it, and
// then sets what will wake it next. While it waits it holds no queue slot, only a timer.
import { type InstanceName, instanceRef } from '../api/instance-name.ts';
import { type Instance, isFinished, type Lock, type PlanRun } from '../api/kplan-objects.ts';
import { isOlder } from '../api/kube-object.ts';
import { FINALIZER } from '../api/labels.ts';
import type { Executor, InstanceListener } from '../executor/executor.ts';
import { nextWork } from '../instance/next-work.ts';
import { hasStarted, queueOf } from '../instance/run-queue.ts';
import { needsSaving } from '../instance/saved-state.ts';
import { isConflict, isNotFound } from '../kube/errors.ts';
import { tidyRuns } from '../reconcile/runs/history.ts';
import { reconcile } from '../reconcile/reconcile.ts';
import { type Attempt, Retries, RetryPolicies } from '../reconcile/retries.ts';
import { isTerminating } from '../reconcile/deletion/terminating-namespace.ts';
import { onAbort } from '../util/abort.ts';
import { sameJson } from '../util/json.ts';
import { Activity } from './activity.ts';
import { IdleChecks } from './idle/idle-checks.ts';
import { OWNED, type Watcher } from './idle/tenant-watches.ts';
import { InstanceReactions, type ReactionHost } from './instance-reactions.ts';
import type { LeaderSession } from './leader-session.ts';
import { dropLock, orphansIn, reportMissingInstance } from './orphans.ts';
import { DeferredEvents, ownWrite } from './own-writes.ts';
import { slimRun } from './records.ts';
import { type Job, Priority } from './work-queue.ts';

/** How often to look again at something that no watch shows. */
const UNOBSERVABLE_RECHECK = 30_000;
const LONGEST_SLEEP = 3_600_000;

function needsReconcile(instance: Instance, runs: PlanRun[]): boolean {
  const { metadata, status } = instance;
  const isDeleting = metadata.deletionTimestamp && metadata.finalizers?.includes(FINALIZER);
  const hasWork = nextWork(instance, runs) || queueOf(instance, runs).length > 0 || needsSaving(instance);
  return Boolean(status?.claim || isDeleting || hasWork);
}

/** Whether the Instance still exists and has no work left. */
function isIdle(attempt: Attempt | undefined): boolean {
  return attempt?.state === 'idle' && attempt.instance !== undefined;
}

/** A worker belongs to a name, so it also handles the runs of an Instance that does not exist. */
export class InstanceWorker implements Job, Watcher, ReactionHost {
  /** The latest that a watch or our own writes have shown. */
  instance: Instance | undefined;
  runs: PlanRun[] = [];
  private listener?: InstanceListener;
  private active?: AbortController;
  private idleChecks?: IdleChecks;
  private readonly reactions: InstanceReactions;
  private awaitedLock?: Lock;
  private timer?: NodeJS.Timeout;
  /** It exists only after a failure, so that a healthy Instance needs no memory for it. */
  private retries?: Retries;
  private readonly deferred = new DeferredEvents();

  constructor(
    readonly which: InstanceName,
    private readonly session: LeaderSession,
    /** Called when there is neither an Instance nor a run with this name any more. */
    private readonly onUnused: (worker: InstanceWorker) => void,
  ) {
    this.reactions = new InstanceReactions(this, session);
  }

  changed(priority: Priority = Priority.inspection): void {
    this.session.queue.add(this, priority);
  }

  /** Its account or its package has come or gone. */
  surroundingsChanged(): void {
    this.reactions.sawInstance({ recheck: true });
    this.changed();
  }

  sawInstance(instance: Instance, deleted: boolean): void {
    const before = this.instance;
    // A deletion that only a new list revealed comes with the last state that the watch had.
    if (this.deferred.defer(instance, deleted ? undefined : before, () => this.sawInstance(instance, false)))
      return;
    this.instance = deleted ? undefined : instance;
    const replaced = before !== undefined && before.metadata.uid !== instance.metadata.uid;
    if (deleted || replaced) this.close();
    if (replaced) this.listener?.instance(undefined);
    else this.tellReconcile(instance, deleted);
    if (before?.metadata.generation !== instance.metadata.generation) this.retries = undefined;
    this.reactions.sawInstance();
    this.changed(!deleted && nextWork(instance, []) ? Priority.change : Priority.inspection);
  }

  sawRun(run: PlanRun, deleted: boolean): void {
    const known = this.runs.find(({ metadata }) => metadata.name === run.metadata.name);
    if (this.deferred.defer(run, deleted ? undefined : known, () => this.sawRun(run, false))) return;
    this.runs = [...this.runs.filter((each) => each !== known), ...(deleted ? [] : [run])];
    this.listener?.run(run, deleted);
    this.reactions.triggers?.sawRuns();
    this.offerTriggerRecords();
    this.changed(hasStarted(run) || deleted ? Priority.inspection : Priority.trigger);
  }

  /** The run does not wait for the watch, unless the watch was first. */
  fired(run: PlanRun): void {
    if (!this.runs.some(({ metadata }) => metadata.uid === run.metadata.uid))
      this.sawRun(ownWrite(slimRun(run)), false);
  }

  triggersChanged(): void {
    this.offerTriggerRecords();
    this.changed();
  }

  rolesChanged(): void {
    this.changed(Priority.change);
  }

  close(): void {
    clearTimeout(this.timer);
    this.closeWatches();
  }

  private closeWatches(): void {
    this.reactions.close();
    this.idleChecks?.close();
    this.idleChecks = undefined;
  }

  async run(leave: () => void): Promise<void> {
    const { session } = this;
    if (session.signal.aborted) return;
    clearTimeout(this.timer);
    const activity = new Activity(leave);
    try {
      const executor = this.executor(activity);
      const unfinished = await (this.instance
        ? this.reconcileOrCheck(this.instance, executor)
        : this.handleOrphans(executor));
      await this.reactions.keepRoleLabels(executor);
      this.wrote(await this.reactions.storeTriggerRecords(executor));
      if (unfinished) this.tryAgain(unfinished);
    } catch (error) {
      this.tryAgain({ state: 'failed', error });
    } finally {
      activity.end();
      if (!this.instance || session.signal.aborted) this.closeWatches();
    }
  }

  /** Returns the attempt if it has to be repeated. Otherwise it has arranged any wake-up that is needed. */
  private async reconcileOrCheck(known: Instance, executor: Executor): Promise<Attempt | void> {
    const lock = known.status?.claim;
    if (lock && sameJson(lock, this.awaitedLock)) return;
    if (needsReconcile(known, this.runs)) {
      const attempt = await this.reconcile(known, executor, false);
      if (!isIdle(attempt)) return attempt;
    }
    const { instance } = this;
    // Its cleanup has failed. If its namespace is deleted next, nothing about the Instance will change.
    if (instance?.metadata.deletionTimestamp) return this.wakeIn(UNOBSERVABLE_RECHECK);
    if (!instance) return;
    if (instance.status?.claim || nextWork(instance, [])) return this.changed(Priority.change);
    await tidyRuns(executor.cluster, instance, this.runs);
    return this.checkIdle(instance, executor);
  }

  /** Checks the health, drift, sources and schedules of an Instance that has no work. */
  private async checkIdle(instance: Instance, executor: Executor): Promise<Attempt | void> {
    const idleChecks = (this.idleChecks ??= new IdleChecks(this.session.watches, this));
    const { written, next, sources, incomplete } = await idleChecks.look(instance, executor);
    if (sources !== undefined) {
      const attempt = await this.reconcile(instance, executor, true);
      if (attempt && 'error' in attempt) await this.keepSchedules(executor);
      if (!isIdle(attempt)) return attempt;
      idleChecks.checkedSources = sources;
      return this.changed();
    }
    this.wrote(written);
    this.succeeded();
    const delay = next === undefined ? Infinity : next - executor.cluster.now();
    if (incomplete || next !== undefined)
      this.wakeIn(Math.min(delay, incomplete ? UNOBSERVABLE_RECHECK : LONGEST_SLEEP));
  }

  /** A Secret or ConfigMap that cannot be read must not stop the schedules. */
  private async keepSchedules(executor: Executor): Promise<void> {
    const { instance, runs, idleChecks } = this;
    if (instance && !needsReconcile(instance, runs)) await idleChecks?.keepSchedules(instance, executor);
  }

  /** Returns undefined if the reconcile was aborted. */
  private async reconcile(
    instance: Instance,
    executor: Executor,
    recheck: boolean,
  ): Promise<Attempt | undefined> {
    const { session } = this;
    const control = (this.active = new AbortController());
    const stopListening = onAbort([session.signal], (reason) => control.abort(reason));
    try {
      session.signal.throwIfAborted();
      const options = { signal: control.signal, recheck, watchesHealth: true };
      const result = await session.track(reconcile(executor, instance, options));
      if (result.instance && this.instance && isOlder(this.instance, result.instance))
        this.instance = ownWrite(result.instance);
      this.reactions.sawInstance();
      if (result.state !== 'blocked' || !control.signal.aborted) return result;
    } catch (error) {
      if (!control.signal.aborted) return { state: 'failed', error };
    } finally {
      stopListening();
      this.active = undefined;
    }
    if (!session.signal.aborted) await dropLock(executor, this.which);
    return undefined;
  }

  private tryAgain(attempt: Attempt): void {
    const { session } = this;
    if (session.signal.aborted) return;
    const error = 'error' in attempt ? attempt.error : undefined;
    if (error && !isConflict(error) && !isNotFound(error)) session.reporter.trouble(this.which, error);
    const retries = this.retries ?? new Retries(RetryPolicies.controller);
    const next = retries.after(attempt);
    if (next.action === 'retry') this.retries = retries;
    if (next.action === 'retry') this.wakeIn(next.delay, Priority.change);
    if (next.action === 'awaitLock') this.wakeWhenExpired(next.lock);
  }

  private succeeded(): void {
    this.retries = undefined;
    this.session.reporter.trouble(this.which, undefined);
  }

  /** If the holder releases the lock instead, the watch of the Instance wakes the worker. */
  private wakeWhenExpired(lock: Lock): void {
    if (sameJson(lock, this.awaitedLock)) return;
    this.awaitedLock = lock;
    void this.session.whenExpired(lock).then(() => {
      if (this.awaitedLock !== lock) return;
      this.awaitedLock = undefined;
      this.changed(Priority.change);
    });
  }

  /** The requests of the Executor count as `activity`, which tells the queue when the worker only waits. */
  executor(activity: Activity): Executor {
    const { lease, records, packages, reporter, clusterDomain } = this.session;
    const cluster = this.session.cluster.with({ onCall: activity.onCall });
    return {
      cluster,
      lease,
      clusterDomain,
      actAs: (instance) => records.actAs(cluster, instance),
      packageOf: (namespace, name) => packages.get(cluster, namespace, name),
      runsOf: async () => this.runs,
      takeNewRun: async (name) => this.reactions.triggers?.takeNewRun(name),
      watch: (_instance, listener) => this.listen(listener),
      watchSelector: () => OWNED,
      runChild: async () => {},
      onRun: (run) => this.executed(run),
      onNote: (instance, note) => reporter.note(instance, note),
    };
  }

  /** Only one reconcile is in progress at a time, so there is only one listener. */
  private listen(listener: InstanceListener): () => void {
    this.listener = listener;
    if (this.instance) listener.instance(this.instance);
    for (const run of this.runs) listener.run(run, false);
    return () => (this.listener = undefined);
  }

  private executed(run: PlanRun): void {
    const { reporter, records } = this.session;
    reporter.run(run, records.instances.get(this.which.name, this.which.namespace));
    if (!isFinished(run.status?.state)) return;
    // Until the watch shows that the run has finished, it would look queued. A run that the watch lacks is not added.
    this.runs = this.runs.map((each) =>
      each.metadata.uid === run.metadata.uid && isOlder(each, run) ? ownWrite(slimRun(run)) : each,
    );
  }

  /** While a run is active, only its reconcile may write the Instance's status. */
  private offerTriggerRecords(): void {
    const event = this.listener && this.instance && this.reactions.triggers?.unstored(this.instance);
    if (event) this.listener?.event?.(event);
  }

  private wrote(written: Instance | undefined): void {
    if (written && this.instance && !isOlder(written, this.instance))
      this.sawInstance(ownWrite(written), false);
  }

  private tellReconcile(instance: Instance, deleted: boolean): void {
    const { active } = this;
    if (!active) return;
    if (deleted) return void this.abortIfMoved(active, instance);
    this.listener?.instance(instance);
    if (instance.metadata.deletionTimestamp) void this.abortIfNamespaceEnds(active);
  }

  /** A watch reports an Instance that moved to another shard as deleted, but the other shard must be able to resume its run. */
  private async abortIfMoved(active: AbortController, { metadata }: Instance): Promise<void> {
    const live = await this.session.cluster.get(instanceRef(this.which)).catch(() => null);
    if (live === null || live?.metadata.uid === metadata.uid)
      active.abort(new Error('it has left this shard'));
    else if (this.active === active) this.listener?.instance(undefined);
  }

  /** In a namespace that is being deleted, a run could only wait for its deadline. */
  private async abortIfNamespaceEnds(active: AbortController): Promise<void> {
    const isEnding = await isTerminating(this.session.cluster, this.which.namespace).catch(() => false);
    if (isEnding && this.listener) active.abort(new Error('its namespace is being deleted'));
  }

  /** The Instance belongs to another shard, or does not exist. */
  private async handleOrphans(executor: Executor): Promise<void> {
    const { which } = this;
    const orphans = orphansIn(this.runs, this.session.shard);
    if ((orphans.length > 0 || this.retries) && !(await dropLock(executor, which)))
      await reportMissingInstance(executor, which, orphans);
    this.succeeded();
    if (!this.instance && this.runs.length === 0) this.onUnused(this);
  }

  private wakeIn(milliseconds: number, priority?: Priority): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.changed(priority), Math.max(milliseconds, 1)).unref();
  }
}
