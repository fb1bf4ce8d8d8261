// Takes one command to its goal. The command reconciles the Instance itself, or watches a controller do that.
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import { Annotation } from '../../api/labels.ts';
import type { Executor } from '../../executor/executor.ts';
import { controllerWarnings } from '../../executor/without-controller.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isTransient, LeaseLostError, UnreachableError } from '../../kube/errors.ts';
import { ExecutorLease } from '../../kube/lease.ts';
import type { Package } from '../../package/package.ts';
import { DEFAULT_CLUSTER_DOMAIN } from '../../parameters/platform.ts';
import { reconcile, type ReconcileOptions, type ReconcileResult } from '../../reconcile/reconcile.ts';
import { type Attempt, type NextStep, Retries, RetryPolicies } from '../../reconcile/retries.ts';
import { TaskFailure } from '../../tasks/task.ts';
import { pause } from '../../util/abort.ts';
import { messageOf } from '../../util/errors.ts';
import type { Ending, Outcome, RunOptions } from '../outcome.ts';
import { chooseExecutor, type ExecutorChoice } from './choose-executor.ts';
import type { Goal } from './goals.ts';
import { localExecutor, whenUnlocked } from './local-executor.ts';
import { describeObstacle } from './obstacles.ts';
import { RunObserver } from './run-observer.ts';
import { readGoal, watchGoal } from './watch-goal.ts';

/** Progress arrives through watches. A read this often finds what they cannot show, such as a controller that has died. */
const READ_AGAIN = 5000;
/** How long --no-wait waits for a controller to create the run. */
const FIRST_RUN_WAIT = 10_000;

/**
 * An Operation is one command's work on an Instance. Call `begin`, write the change, call `waitFor`, and always call
 * `close` afterwards.
 */
export class Operation {
  /** The packages that are already loaded, by the OperatorVersion's name. */
  readonly packages = new Map<string, Package>();
  private readonly observer: RunObserver;
  private readonly signal: AbortSignal;
  private choice: ExecutorChoice = 'controller';
  private executing?: Promise<Executor>;

  constructor(
    private readonly cluster: Cluster,
    private readonly namespace: string,
    private readonly options: RunOptions,
  ) {
    this.observer = new RunObserver(options);
    this.signal = options.signal ?? new AbortController().signal;
  }

  /** Releases the Lease, if the command took one. */
  async close(): Promise<void> {
    await (await this.executing?.catch(() => undefined))?.lease.release();
  }

  note(text: string): void {
    this.observer.note(text);
  }

  /** Decides who executes. Returns the annotations, if any are needed, that keep a controller from taking the work. */
  async begin(instance: Instance): Promise<Record<string, string> | undefined> {
    await this.choose(instance);
    if (!this.isLocal || this.options.wait === false) return undefined;
    const { lease } = await this.executor();
    return this.choice === 'reserved' ? { [Annotation.executor]: lease.name } : undefined;
  }

  /**
   * `recheck` reads the spec again although it has not changed. `outdated` means that this is known to call for a
   * plan, which the status does not show yet. `run` is a run that the command has just created.
   */
  async waitFor(
    instance: Instance,
    goal: Goal,
    extra: { recheck?: boolean; outdated?: boolean; run?: PlanRun } = {},
  ): Promise<Outcome> {
    const { observer } = this;
    observer.setGoal(instance, goal);
    if (extra.run) observer.sawRun(extra.run);
    let statusIsCurrent = !extra.outdated;
    let ending: Ending;
    try {
      const obstacle = statusIsCurrent ? undefined : await this.refreshStatus(instance, goal);
      if (obstacle) return { ...obstacle, runs: [] };
      statusIsCurrent = true;
      ending = await (this.options.wait === false
        ? this.start(instance, goal)
        : this.follow(instance, goal, extra.recheck));
    } catch (error) {
      ending = await this.endingAfterError(error, instance, statusIsCurrent);
    }
    if (this.isLocal && !goal.queue) await this.noteWhatIsInactive();
    const runs = observer.runs();
    const next = ending.state === 'complete' ? goal.next?.(runs) : undefined;
    return next ? this.waitFor(instance, next) : { ...ending, runs };
  }

  /** A package's backups and repairs must not seem to be in place when nothing runs them. */
  private async noteWhatIsInactive(): Promise<void> {
    const { instance } = this.observer;
    if (!instance || this.signal.aborted) return;
    const warnings = await controllerWarnings(
      this.cluster.with({ signal: AbortSignal.timeout(READ_AGAIN) }),
      [instance],
    ).catch(() => []);
    for (const warning of warnings) this.note(warning);
  }

  /** Alternates between reconciling and watching, until the goal is reached or nothing brings it closer. */
  private async follow(instance: Instance, goal: Goal, recheck = false): Promise<Ending> {
    const { observer } = this;
    const retries = new Retries(RetryPolicies.command);
    for (;;) {
      const attempt = this.isLocal
        ? await this.reconcileHere(observer.instance ?? instance, goal, { recheck })
        : undefined;
      if (!attempt) retries.reset();
      const next = attempt && retries.after(attempt);
      if (next?.action === 'throw') throw next.error;
      if (attempt?.state === 'failed') {
        await this.sleepAfter(attempt.error, next);
        continue;
      }
      if (attempt?.state !== 'busy') recheck = false;
      const ending = this.endingAfter(attempt, next) ?? (await this.watch(instance, attempt, next));
      if (ending) return ending;
    }
  }

  /** Calls `reconcile` in this process. It throws only if the command was interrupted. */
  private async reconcileHere(
    instance: Instance,
    goal: Goal,
    options: Pick<ReconcileOptions, 'recheck' | 'prepareOnly'>,
  ): Promise<Attempt> {
    const { observer, signal } = this;
    try {
      signal.throwIfAborted();
      const result = await reconcile(await this.executor(), instance, {
        ...options,
        signal,
        queue: goal.queue,
        mayRun: (run) => goal.mayRun(run, observer.runs()),
      });
      observer.sawInstance(result.instance);
      return result;
    } catch (error) {
      signal.throwIfAborted();
      // A process that lost its Lease because it was paused must stop. After an outage it continues with a new Lease.
      if (!(error instanceof LeaseLostError && error.inOutage)) return { state: 'failed', error };
      await this.close();
      this.executing = undefined;
      return { state: 'failed', error: new UnreachableError(error.message) };
    }
  }

  /** How the command ends after its own reconcile, if that is decided. */
  private endingAfter(result: ReconcileResult | undefined, next: NextStep | undefined): Ending | undefined {
    const { observer } = this;
    if (!result || result.state === 'busy') return undefined;
    const ending = observer.ending();
    // Runs that others executed, or that failed earlier, may still have to be read.
    if (ending) return observer.hasSeenAllRuns() ? ending : undefined;
    if (next?.action === 'stop')
      return { state: 'unfinished', message: describeObstacle(result, observer.runs()) };
    if (result.state === 'blocked') observer.note(messageOf(result.error));
    return undefined;
  }

  /** Watches until the next attempt is due, and then reads the goal. Without a `result`, a controller executes. */
  private async watch(
    instance: Instance,
    result: ReconcileResult | undefined,
    next: NextStep | undefined,
  ): Promise<Ending | undefined> {
    const { observer } = this;
    const { metadata } = instance;
    const cluster = this.cluster.with({ signal: this.signal });
    const delay = next?.action === 'retry' ? next.delay : READ_AGAIN;
    const later = ({ signals }: Cluster): Promise<void> => pause(delay, signals);
    if (next?.action === 'awaitLock') {
      await watchGoal(cluster, metadata, observer, {
        limit: (scoped) => whenUnlocked(scoped, metadata, next.lock).catch(() => later(scoped)),
      });
    } else {
      const version = result?.instance?.metadata.resourceVersion;
      const isEnough = result && (() => observer.instance?.metadata.resourceVersion !== version);
      await watchGoal(cluster, metadata, observer, { limit: later, isEnough });
    }
    const ending = await this.retryInOutage(() => readGoal(cluster, metadata, observer));
    // The controller may have died meanwhile.
    if (!ending && !result) await this.retryInOutage(() => this.choose(instance));
    return ending;
  }

  /** For --no-wait: makes sure that there is a run to show, and waits no longer. */
  private async start(instance: Instance, goal: Goal): Promise<Ending> {
    const { observer } = this;
    let message: string | undefined;
    if (this.isLocal) {
      const attempt = await this.reconcileHere(instance, goal, { prepareOnly: true });
      if (attempt.state === 'failed') throw attempt.error;
      const next = new Retries(RetryPolicies.command).after(attempt);
      if (next.action === 'throw') throw next.error;
      if (attempt.state !== 'busy')
        message = 'no controller watches this namespace, so nothing executes it yet';
    } else if (!goal.queue) {
      await watchGoal(this.cluster.with({ signal: this.signal }), instance.metadata, observer, {
        limit: ({ signals }) => pause(FIRST_RUN_WAIT, signals),
        isEnough: () => observer.runs().length > 0,
      });
    }
    return observer.ending() ?? { state: 'started', message };
  }

  /**
   * Makes the status show the plans that a changed Secret or ConfigMap calls for. The command does that even if there
   * is a controller, which may notice the change late or never. Returns an ending only if something prevents it.
   */
  private async refreshStatus(instance: Instance, goal: Goal): Promise<Ending | undefined> {
    const waits = this.options.wait !== false;
    const allowed = this.isLocal && waits ? goal : { ...goal, mayRun: () => false };
    const retries = new Retries(RetryPolicies.command);
    for (;;) {
      const attempt = await this.reconcileHere(instance, allowed, { recheck: true });
      const next = retries.after(attempt);
      if (next.action === 'throw') throw next.error;
      if (attempt.state === 'failed') {
        await this.sleepAfter(attempt.error, next);
        continue;
      }
      const { revision, activeRun } = attempt.instance?.status ?? {};
      if (revision !== instance.status?.revision) return undefined;
      if (attempt.state !== 'busy') {
        const isStuck = activeRun || attempt.state === 'blocked';
        return isStuck ? { state: 'unfinished', message: describeObstacle(attempt, []) } : undefined;
      }
      if (!waits) return { state: this.isLocal ? 'unfinished' : 'started' };
      await this.retryInOutage(() =>
        whenUnlocked(this.cluster.with({ signal: this.signal }), instance.metadata, attempt.lock),
      );
    }
  }

  /** An interruption, a lost Lease and a long outage leave the work unfinished. Other errors are thrown again. */
  private async endingAfterError(
    error: unknown,
    instance: Instance,
    statusIsCurrent: boolean,
  ): Promise<Ending> {
    // A child Instance's cleanup failed.
    if (error instanceof TaskFailure) return { state: 'failed', message: error.message };
    const isCutOff = error instanceof LeaseLostError || isTransient(error);
    if (!this.signal.aborted && !isCutOff) throw error;
    const unfinished: Ending = { state: 'unfinished', message: isCutOff ? messageOf(error) : undefined };
    if (!statusIsCurrent) return unfinished;
    // Another executor may have reached the goal meanwhile.
    const cluster = this.cluster.with({ signal: AbortSignal.timeout(READ_AGAIN) });
    return (await readGoal(cluster, instance.metadata, this.observer).catch(() => undefined)) ?? unfinished;
  }

  private async retryInOutage<T>(action: () => Promise<T>): Promise<T> {
    const retries = new Retries(RetryPolicies.command);
    for (;;) {
      try {
        return await action();
      } catch (error) {
        this.signal.throwIfAborted();
        await this.sleepAfter(error, retries.after({ state: 'failed', error }));
      }
    }
  }

  /** Shows the error and sleeps until the retry. Throws the error if the policy allows no retry. */
  private async sleepAfter(error: unknown, next: NextStep | undefined): Promise<void> {
    if (next?.action !== 'retry') throw error;
    this.note(messageOf(error));
    await pause(next.delay, [this.signal]);
  }

  private get isLocal(): boolean {
    return this.choice !== 'controller';
  }

  private async choose(instance: Instance): Promise<void> {
    this.choice = this.options.local
      ? 'reserved'
      : await chooseExecutor(this.cluster, instance, (text) => this.note(text));
  }

  /** Takes a Lease when it is first called. */
  private executor(): Promise<Executor> {
    const { cluster, namespace, packages, observer } = this;
    this.executing ??= ExecutorLease.acquire(cluster, { namespace }).then(
      (lease) =>
        localExecutor(packages, {
          cluster,
          lease,
          clusterDomain: this.options.clusterDomain ?? DEFAULT_CLUSTER_DOMAIN,
          onRun: (run) => observer.executed(run),
          onNote: (_instance, note) => observer.note(note),
        }),
      (error: unknown) => {
        this.executing = undefined;
        throw error;
      },
    );
    return this.executing;
  }
}
