import { type InstanceName, instanceRef } from '../api/instance-name.ts';
import { type Claim, type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { isOlder } from '../api/kube-object.ts';
import { FINALIZER, Label } from '../api/labels.ts';
import type { Executor, InstanceListener } from '../executor/executor.ts';
import { nextWork } from '../instance/next-work.ts';
import { hasStarted, queueOf } from '../instance/run-queue.ts';
import { needsSaving } from '../instance/saved-state.ts';
import { endUnexecuted, notePending } from '../records/runs.ts';
import { isConflict, isNotFound } from '../kube/errors.ts';
import { tidyRuns } from '../reconcile/runs/history.ts';
import { reconcile } from '../reconcile/reconcile.ts';
import { isTerminating } from '../reconcile/deletion/terminating-namespace.ts';
import { backOff, onAbort } from '../util/abort.ts';
import { sameJson } from '../util/json.ts';
import { Activity } from './activity.ts';
import { IdleChecks } from './idle/idle-checks.ts';
import type { TenantWatches, Watcher } from './idle/tenant-watches.ts';
import { DeferredEvents, ownWrite } from './own-writes.ts';
import type { Reporter } from './reporting/reporter.ts';
import { type Job, Priority, type WorkQueue } from './work-queue.ts';

/** What all attendants of one term of leadership share. */
export interface WorkerDeps {
  signal: AbortSignal;
  shard: string | undefined;
  queue: WorkQueue;
  watches: TenantWatches;
  reporter: Reporter;
  /** Whose requests count as `activity`. */
  executor(activity?: Activity): Executor;
  /** Resolves when that executor has ended or died. */
  whenLapsed(claim: Claim): Promise<void>;
  /** The term does not end before this has. */
  track(reconcile: Promise<unknown>): void;
  forget(worker: InstanceWorker): void;
}

const RETRY = { first: 200, most: 15_000 };
const UNOBSERVABLE_RECHECK = 30_000;
const LONGEST_SLEEP = 3_600_000;

function needsReconcile(instance: Instance, runs: PlanRun[]): boolean {
  const { metadata, status } = instance;
  const leaving = metadata.deletionTimestamp && metadata.finalizers?.includes(FINALIZER);
  const hasWork = nextWork(instance, runs) || queueOf(instance, runs).length > 0 || needsSaving(instance);
  return Boolean(status?.claim || leaving || hasWork);
}

/** Sees to one Instance's name: whenever it is woken, it does what the current state calls for. */
export class InstanceWorker implements Job, Watcher {
  /** The latest that a watch or our own writes have shown. */
  private instance?: Instance;
  runs: PlanRun[] = [];
  private listener?: InstanceListener;
  private active?: AbortController;
  private idleChecks?: IdleChecks;
  private awaited?: Claim;
  private timer?: NodeJS.Timeout;
  private failures = 0;
  private readonly deferred = new DeferredEvents();

  constructor(
    readonly which: InstanceName,
    private readonly deps: WorkerDeps,
  ) {}

  changed(priority: Priority = Priority.inspection): void {
    this.deps.queue.add(this, priority);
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
    if (before?.metadata.generation !== instance.metadata.generation) this.failures = 0;
    this.changed(!deleted && nextWork(instance, []) ? Priority.change : Priority.inspection);
  }

  sawRun(run: PlanRun, deleted: boolean): void {
    const known = this.runs.find(({ metadata }) => metadata.name === run.metadata.name);
    if (this.deferred.defer(run, deleted ? undefined : known, () => this.sawRun(run, false))) return;
    this.runs = [...this.runs.filter((each) => each !== known), ...(deleted ? [] : [run])];
    this.listener?.run(run, deleted);
    this.changed(hasStarted(run) || deleted ? Priority.inspection : Priority.trigger);
  }

  /** A run that the watch has yet to show, or has already seen deleted, is left to the watch. */
  finished(run: PlanRun): void {
    this.runs = this.runs.map((each) =>
      each.metadata.uid === run.metadata.uid && isOlder(each, run) ? ownWrite(run) : each,
    );
  }

  /** Only one turn is ever under way, so there is only one listener. */
  listen(listener: InstanceListener): () => void {
    this.listener = listener;
    if (this.instance) listener.instance(this.instance);
    for (const run of this.runs) listener.run(run, false);
    return () => (this.listener = undefined);
  }

  close(): void {
    clearTimeout(this.timer);
    this.idleChecks?.close();
    this.idleChecks = undefined;
  }

  async run(leave: () => void): Promise<void> {
    const { deps, which } = this;
    if (deps.signal.aborted) return;
    clearTimeout(this.timer);
    const activity = new Activity(leave);
    try {
      const executor = deps.executor(activity);
      await (this.instance ? this.reconcileOrCheck(this.instance, executor) : this.handleOrphans(executor));
    } catch (error) {
      if (deps.signal.aborted) return;
      if (!isConflict(error) && !isNotFound(error)) deps.reporter.trouble(which, error);
      this.retry();
    } finally {
      activity.end();
      if (!this.instance || deps.signal.aborted) this.idleChecks?.close();
    }
  }

  private async reconcileOrCheck(known: Instance, executor: Executor): Promise<void> {
    const { claim } = known.status ?? {};
    if (claim && sameJson(claim, this.awaited)) return;
    if (needsReconcile(known, this.runs) && !(await this.runReconcile(known, executor, false))) return;
    const { instance } = this;
    // Its cleanup has failed. Should its namespace be deleted next, nothing about the Instance will change.
    if (instance?.metadata.deletionTimestamp) return this.wakeIn(UNOBSERVABLE_RECHECK);
    if (!instance) return;
    if (instance.status?.claim || nextWork(instance, [])) return this.changed(Priority.change);
    await tidyRuns(executor.cluster, instance, this.runs);
    await this.rest(instance, executor);
  }

  private async rest(instance: Instance, executor: Executor): Promise<void> {
    const idleChecks = (this.idleChecks ??= new IdleChecks(this.deps.watches, this));
    const { written, next, sources, incomplete } = await idleChecks.look(instance, executor);
    if (sources !== undefined) {
      const isThrough = await this.runReconcile(instance, executor, true).catch(async (error: unknown) => {
        const latest = this.instance;
        if (latest && !needsReconcile(latest, this.runs)) await idleChecks.keepSchedules(latest, executor);
        throw error;
      });
      if (!isThrough) return;
      idleChecks.checkedSources = sources;
      return this.changed();
    }
    if (written && this.instance && !isOlder(written, this.instance))
      this.sawInstance(ownWrite(written), false);
    this.failures = 0;
    this.deps.reporter.trouble(this.which, undefined);
    const delay = next === undefined ? Infinity : next - executor.cluster.now();
    if (incomplete || next !== undefined)
      this.wakeIn(Math.min(delay, incomplete ? UNOBSERVABLE_RECHECK : LONGEST_SLEEP));
  }

  /** Returns whether the Instance needs nothing more. If not, it has seen to being woken again. */
  private async runReconcile(instance: Instance, executor: Executor, recheck: boolean): Promise<boolean> {
    const { deps } = this;
    const control = (this.active = new AbortController());
    const stopListening = onAbort([deps.signal], (reason) => control.abort(reason));
    try {
      deps.signal.throwIfAborted();
      const working = reconcile(executor, instance, { signal: control.signal, recheck, watchesHealth: true });
      deps.track(working);
      const result = await working;
      if (result.instance && this.instance && isOlder(this.instance, result.instance))
        this.instance = ownWrite(result.instance);
      if (result.state === 'busy') this.await(result.claim);
      if (result.state === 'blocked') throw result.error;
      return result.state === 'idle' && result.instance !== undefined;
    } catch (error) {
      if (!control.signal.aborted) throw error;
      if (!deps.signal.aborted) await this.dropLock(executor);
      return false;
    } finally {
      stopListening();
      this.active = undefined;
    }
  }

  private await(claim: Claim): void {
    if (sameJson(claim, this.awaited)) return;
    this.awaited = claim;
    const free = (): void => {
      if (this.awaited !== claim) return;
      this.awaited = undefined;
      this.changed(Priority.change);
    };
    void this.deps.whenLapsed(claim).then(free);
  }

  private tellReconcile(instance: Instance, deleted: boolean): void {
    const { active } = this;
    if (!active) return;
    if (deleted) return void this.abortIfMoved(active, instance);
    this.listener?.instance(instance);
    if (instance.metadata.deletionTimestamp) void this.abortIfNamespaceEnds(active);
  }

  /** A watch reports an Instance that moved to another shard as deleted, but its run must be left to go on. */
  private async abortIfMoved(active: AbortController, { metadata }: Instance): Promise<void> {
    const { cluster } = this.deps.executor();
    const live = await cluster.get(instanceRef(this.which)).catch(() => null);
    if (live === null || live?.metadata.uid === metadata.uid)
      active.abort(new Error('it has left this shard'));
    else if (this.active === active) this.listener?.instance(undefined);
  }

  /** In a namespace that is being deleted, a run could only wait for its deadline. */
  private async abortIfNamespaceEnds(active: AbortController): Promise<void> {
    const isEnding = await isTerminating(this.deps.executor().cluster, this.which.namespace).catch(
      () => false,
    );
    if (isEnding && this.listener) active.abort(new Error('its namespace is being deleted'));
  }

  /** Our Lease lives on, so the claim would never lapse. */
  private async dropLock({ cluster, lease }: Executor): Promise<Instance | undefined> {
    const live = await cluster.get<Instance>(instanceRef(this.which));
    if (live?.status?.claim?.lease !== lease.name) return live;
    return cluster.replaceStatus<Instance>({ ...live, status: { ...live.status, claim: undefined } });
  }

  /** Runs whose Instance is not ours: it is another shard's, or there is none. */
  private async handleOrphans(executor: Executor): Promise<void> {
    const { deps, which } = this;
    const orphans = this.runs.filter(
      ({ metadata, status }) =>
        !isFinished(status?.state) && (metadata.labels?.[Label.shard] ?? deps.shard) === deps.shard,
    );
    if ((orphans.length > 0 || this.failures > 0) && !(await this.dropLock(executor))) {
      for (const run of orphans) {
        if (hasStarted(run))
          await endUnexecuted(executor.cluster, run, 'CANCELLED', 'its Instance was deleted');
        else await notePending(executor.cluster, run, `Instance ${which.name} does not exist`);
      }
    }
    this.failures = 0;
    deps.reporter.trouble(which, undefined);
    if (!this.instance && this.runs.length === 0) deps.forget(this);
  }

  private retry(): void {
    this.wakeIn(backOff(++this.failures, RETRY.first, RETRY.most), Priority.change);
  }

  private wakeIn(milliseconds: number, priority?: Priority): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.changed(priority), Math.max(milliseconds, 1)).unref();
  }
}
