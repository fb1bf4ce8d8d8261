import { type InstanceName, instanceRef } from '../api/instance-name.ts';
import { type Claim, type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { isOlder } from '../api/kube-object.ts';
import { FINALIZER, Label } from '../api/labels.ts';
import type { Executor, InstanceListener } from '../instance/executor.ts';
import { nextWork } from '../instance/next-work.ts';
import { needsSaving } from '../instance/restore/saved-state.ts';
import { endUnexecuted, hasStarted, notePending, queueOf } from '../instance/runs.ts';
import { isConflict, isNotFound } from '../kube/errors.ts';
import { tidyRuns } from '../reconcile/history.ts';
import { workOn } from '../reconcile/reconcile.ts';
import { isTerminating } from '../reconcile/terminating-namespace.ts';
import { backOff, onAbort } from '../util/abort.ts';
import { sameJson } from '../util/json.ts';
import { Activity } from './activity.ts';
import { BetweenRuns } from './idle/idle-checks.ts';
import type { TenantWatches, Watcher } from './idle/tenant-watches.ts';
import { DeferredEvents, ownWrite } from './own-writes.ts';
import type { Reporter } from './reporting/reporter.ts';
import { type Job, Priority, type WorkQueue } from './work-queue.ts';

/** What all attendants of one term of leadership share. */
export interface Office {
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
  track(turn: Promise<unknown>): void;
  forget(attendant: Attendant): void;
}

const RETRY = { first: 200, most: 15_000 };
const UNOBSERVABLE_RECHECK = 30_000;
const LONGEST_SLEEP = 3_600_000;

function needsTurn(instance: Instance, runs: PlanRun[]): boolean {
  const { metadata, status } = instance;
  const leaving = metadata.deletionTimestamp && metadata.finalizers?.includes(FINALIZER);
  const hasWork = nextWork(instance, runs) || queueOf(instance, runs).length > 0 || needsSaving(instance);
  return Boolean(status?.claim || leaving || hasWork);
}

/** Sees to one Instance's name: whenever it is woken, it does what the current state calls for. */
export class Attendant implements Job, Watcher {
  /** The latest that a watch or our own writes have shown. */
  private instance?: Instance;
  runs: PlanRun[] = [];
  private listener?: InstanceListener;
  private turn?: AbortController;
  private atRest?: BetweenRuns;
  private awaited?: Claim;
  private timer?: NodeJS.Timeout;
  private failures = 0;
  private readonly deferred = new DeferredEvents();

  constructor(
    readonly which: InstanceName,
    private readonly office: Office,
  ) {}

  changed(priority: Priority = Priority.inspection): void {
    this.office.queue.add(this, priority);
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
    else this.tellTurn(instance, deleted);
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
    this.atRest?.close();
    this.atRest = undefined;
  }

  async run(leave: () => void): Promise<void> {
    const { office, which } = this;
    if (office.signal.aborted) return;
    clearTimeout(this.timer);
    const activity = new Activity(leave);
    try {
      const executor = office.executor(activity);
      await (this.instance ? this.attend(this.instance, executor) : this.attendOrphans(executor));
    } catch (error) {
      if (office.signal.aborted) return;
      if (!isConflict(error) && !isNotFound(error)) office.reporter.trouble(which, error);
      this.retry();
    } finally {
      activity.end();
      if (!this.instance || office.signal.aborted) this.atRest?.close();
    }
  }

  private async attend(known: Instance, executor: Executor): Promise<void> {
    const { claim } = known.status ?? {};
    if (claim && sameJson(claim, this.awaited)) return;
    if (needsTurn(known, this.runs) && !(await this.takeTurn(known, executor, false))) return;
    const { instance } = this;
    // Its cleanup has failed. Should its namespace be deleted next, nothing about the Instance will change.
    if (instance?.metadata.deletionTimestamp) return this.wakeIn(UNOBSERVABLE_RECHECK);
    if (!instance) return;
    if (instance.status?.claim || nextWork(instance, [])) return this.changed(Priority.change);
    await tidyRuns(executor.cluster, instance, this.runs);
    await this.rest(instance, executor);
  }

  private async rest(instance: Instance, executor: Executor): Promise<void> {
    const atRest = (this.atRest ??= new BetweenRuns(this.office.watches, this));
    const { written, next, sources, incomplete } = await atRest.look(instance, executor);
    if (sources !== undefined) {
      const isThrough = await this.takeTurn(instance, executor, true).catch(async (error: unknown) => {
        const latest = this.instance;
        if (latest && !needsTurn(latest, this.runs)) await atRest.keepSchedules(latest, executor);
        throw error;
      });
      if (!isThrough) return;
      atRest.checkedSources = sources;
      return this.changed();
    }
    if (written && this.instance && !isOlder(written, this.instance))
      this.sawInstance(ownWrite(written), false);
    this.failures = 0;
    this.office.reporter.trouble(this.which, undefined);
    const delay = next === undefined ? Infinity : next - executor.cluster.now();
    if (incomplete || next !== undefined)
      this.wakeIn(Math.min(delay, incomplete ? UNOBSERVABLE_RECHECK : LONGEST_SLEEP));
  }

  /** Returns whether the Instance needs nothing more. If not, it has seen to being woken again. */
  private async takeTurn(instance: Instance, executor: Executor, recheck: boolean): Promise<boolean> {
    const { office } = this;
    const control = (this.turn = new AbortController());
    const stopListening = onAbort([office.signal], (reason) => control.abort(reason));
    try {
      office.signal.throwIfAborted();
      const working = workOn(executor, instance, { signal: control.signal, recheck, watchesHealth: true });
      office.track(working);
      const turn = await working;
      if (turn.instance && this.instance && isOlder(this.instance, turn.instance))
        this.instance = ownWrite(turn.instance);
      if (turn.state === 'busy') this.await(turn.claim);
      if (turn.state === 'blocked') throw turn.error;
      return turn.state === 'idle' && turn.instance !== undefined;
    } catch (error) {
      if (!control.signal.aborted) throw error;
      if (!office.signal.aborted) await this.dropClaim(executor);
      return false;
    } finally {
      stopListening();
      this.turn = undefined;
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
    void this.office.whenLapsed(claim).then(free);
  }

  private tellTurn(instance: Instance, deleted: boolean): void {
    const { turn } = this;
    if (!turn) return;
    if (deleted) return void this.endTurnIfMoved(turn, instance);
    this.listener?.instance(instance);
    if (instance.metadata.deletionTimestamp) void this.endTurnIfDoomed(turn);
  }

  /** A watch reports an Instance that moved to another shard as deleted, but its run must be left to go on. */
  private async endTurnIfMoved(turn: AbortController, { metadata }: Instance): Promise<void> {
    const { cluster } = this.office.executor();
    const live = await cluster.get(instanceRef(this.which)).catch(() => null);
    if (live === null || live?.metadata.uid === metadata.uid) turn.abort(new Error('it has left this shard'));
    else if (this.turn === turn) this.listener?.instance(undefined);
  }

  /** In a namespace that is being deleted, a run could only wait for its deadline. */
  private async endTurnIfDoomed(turn: AbortController): Promise<void> {
    const doomed = await isTerminating(this.office.executor().cluster, this.which.namespace).catch(
      () => false,
    );
    if (doomed && this.listener) turn.abort(new Error('its namespace is being deleted'));
  }

  /** Our Lease lives on, so the claim would never lapse. */
  private async dropClaim({ cluster, lease }: Executor): Promise<Instance | undefined> {
    const live = await cluster.get<Instance>(instanceRef(this.which));
    if (live?.status?.claim?.lease !== lease.name) return live;
    return cluster.replaceStatus<Instance>({ ...live, status: { ...live.status, claim: undefined } });
  }

  /** Runs whose Instance is not ours: it is another shard's, or there is none. */
  private async attendOrphans(executor: Executor): Promise<void> {
    const { office, which } = this;
    const orphans = this.runs.filter(
      ({ metadata, status }) =>
        !isFinished(status?.state) && (metadata.labels?.[Label.shard] ?? office.shard) === office.shard,
    );
    if ((orphans.length > 0 || this.failures > 0) && !(await this.dropClaim(executor))) {
      for (const run of orphans) {
        if (hasStarted(run))
          await endUnexecuted(executor.cluster, run, 'CANCELLED', 'its Instance was deleted');
        else await notePending(executor.cluster, run, `Instance ${which.name} does not exist`);
      }
    }
    this.failures = 0;
    office.reporter.trouble(which, undefined);
    if (!this.instance && this.runs.length === 0) office.forget(this);
  }

  private retry(): void {
    this.wakeIn(backOff(++this.failures, RETRY.first, RETRY.most), Priority.change);
  }

  private wakeIn(milliseconds: number, priority?: Priority): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.changed(priority), Math.max(milliseconds, 1)).unref();
  }
}
