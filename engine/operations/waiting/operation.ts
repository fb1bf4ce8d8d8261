// One command's dealings with an Instance: it executes the runs itself, or leaves them to a controller.
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import { Annotation } from '../../api/labels.ts';
import { controllerFor, controllersOf } from '../../executor/controller-presence.ts';
import type { Executor } from '../../executor/executor.ts';
import { accountNameOf, createAccount, isAccountMissing } from '../../executor/service-account.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isTransient, LeaseLostError, UnreachableError } from '../../kube/errors.ts';
import { ExecutorLease } from '../../kube/lease.ts';
import { NotYetError } from '../../kube/retry.ts';
import type { Package } from '../../package/package.ts';
import { DEFAULT_CLUSTER_DOMAIN } from '../../parameters/platform.ts';
import { type ReconcileResult, reconcile } from '../../reconcile/reconcile.ts';
import { TaskFailure } from '../../tasks/task.ts';
import { messageOf } from '../../util/errors.ts';
import type { Ending, Outcome, RunOptions } from '../outcome.ts';
import { obstacleIn, GoalWaiter, type ReconcileRequest } from './goal-waiter.ts';
import type { Goal } from './goals.ts';
import { localChildRunner, localExecutor, whenFree } from './local-executor.ts';
import { RunObserver } from './run-observer.ts';

export class Operation {
  /** By the OperatorVersion's name. */
  readonly packages = new Map<string, Package>();
  private readonly observer: RunObserver;
  private readonly signal: AbortSignal;
  private executing?: Promise<Executor>;
  private local = false;
  /** Whether a controller has to be kept from taking the work. */
  private reserves = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly namespace: string,
    private readonly options: RunOptions,
  ) {
    this.observer = new RunObserver(options);
    this.signal = options.signal ?? new AbortController().signal;
  }

  /** Runs `action`, and gives up the Lease afterwards. */
  async within<T>(action: (operation: this) => Promise<T>): Promise<T> {
    try {
      return await action(this);
    } finally {
      await (await this.executing?.catch(() => undefined))?.lease.release();
    }
  }

  note(text: string): void {
    this.observer.note(text);
  }

  /** Decides who executes, and readies that. Returns the annotations that keep a controller from taking the work. */
  async begin(instance: Instance): Promise<Record<string, string> | undefined> {
    await this.chooseExecutor(instance);
    if (!this.local || this.options.wait === false) return undefined;
    const { lease } = await this.executor();
    return this.reserves ? { [Annotation.executor]: lease.name } : undefined;
  }

  /**
   * `recheck` reads the spec again though it is the same. `outdated`: that is known to call for a plan, which
   * the status does not show yet. `run` is one that the command has just created.
   */
  async waitFor(
    instance: Instance,
    goal: Goal,
    extra: { recheck?: boolean; outdated?: boolean; run?: PlanRun } = {},
  ): Promise<Outcome> {
    const { cluster, observer, signal } = this;
    observer.aimAt(instance, goal);
    if (extra.run) observer.saw(extra.run);
    const waiter = new GoalWaiter(instance, goal, {
      cluster,
      signal,
      observer,
      reconcileOnce: async (request) => (this.local ? this.reconcileOnce(goal, request) : undefined),
      reconsider: () => this.chooseExecutor(instance),
    });
    let { outdated } = extra;
    try {
      const obstacle = outdated
        ? await waiter.retryTransient(() => this.observeHere(instance, goal))
        : undefined;
      if (obstacle) return { ...obstacle, runs: [] };
      outdated = false;
      const ending = await (this.options.wait === false ? waiter.start() : waiter.follow(extra.recheck));
      return { ...ending, runs: observer.all() };
    } catch (error) {
      // A child Instance's cleanup failed.
      if (error instanceof TaskFailure)
        return { state: 'failed', message: error.message, runs: observer.all() };
      const cutOff = error instanceof LeaseLostError || isTransient(error);
      if (!signal.aborted && !cutOff) throw error;
      const message = cutOff ? messageOf(error) : undefined;
      const seen = outdated ? undefined : await waiter.lastLook();
      return { ...(seen ?? { state: 'unfinished', message }), runs: observer.all() };
    }
  }

  /** Even beside a controller, which may notice late or not at all. Undefined once the status is current. */
  private async observeHere(instance: Instance, goal: Goal): Promise<Ending | undefined> {
    const executes = this.local && this.options.wait !== false;
    const allowed = executes ? goal : { ...goal, mayRun: () => false };
    for (;;) {
      const result = await this.reconcileOnce(allowed, { instance, recheck: true });
      const { revision, activeRun } = result.instance?.status ?? {};
      if (revision !== instance.status?.revision) return undefined;
      if (result.state !== 'busy')
        return activeRun || result.state === 'blocked'
          ? { state: 'unfinished', message: obstacleIn(result) }
          : undefined;
      if (this.options.wait === false) return { state: this.local ? 'unfinished' : 'started' };
      await whenFree(this.cluster.with({ signal: this.signal }), instance.metadata, result.claim);
    }
  }

  private async chooseExecutor(instance: Instance): Promise<void> {
    const { cluster, namespace } = this;
    const served =
      !this.options.local && controllerFor(await controllersOf(cluster, namespace), instance.metadata);
    const lacksAccount = served ? !(await this.hasAccount(instance)) : false;
    this.local = !served || lacksAccount;
    this.reserves = this.options.local === true || lacksAccount;
  }

  /** Only an install makes the account. Any other command leaves a missing one missing. */
  private async hasAccount(instance: Instance): Promise<boolean> {
    const { cluster, namespace } = this;
    const name = accountNameOf(instance);
    if (!(await isAccountMissing(cluster, namespace, name))) return true;
    if (instance.metadata.uid) {
      this.note(
        `ServiceAccount ${name} does not exist, so this command executes runs itself; kplan doctor --instance ${instance.metadata.name} shows how to create it for the controller`,
      );
      return false;
    }
    await createAccount(cluster, namespace, name);
    this.note(
      `created ServiceAccount ${name}, with the edit role in namespace ${namespace}, for the controller to act as`,
    );
    return true;
  }

  private executor(): Promise<Executor> {
    const { cluster, namespace, packages, observer } = this;
    this.executing ??= ExecutorLease.acquire(cluster, { namespace }).then(
      (lease) =>
        localExecutor(cluster, lease, {
          clusterDomain: this.options.clusterDomain ?? DEFAULT_CLUSTER_DOMAIN,
          packages,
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

  private async reconcileOnce(
    goal: Goal,
    { instance, ...extra }: ReconcileRequest,
  ): Promise<ReconcileResult> {
    const { observer, signal } = this;
    const executor = await this.executor();
    const result = await reconcile(executor, instance, {
      ...extra,
      signal,
      queue: goal.queue,
      mayRun: (run) => goal.mayRun(run, observer.all()),
      runChild: localChildRunner(executor),
    }).catch(async (error: unknown) => {
      if (!(error instanceof LeaseLostError && error.inOutage)) throw error;
      // An executor that was paused stands down. One that lost the server tries again, under a new Lease.
      this.executing = undefined;
      await executor.lease.release();
      throw new UnreachableError(error.message);
    });
    observer.sawInstance(result.instance);
    if (result.state === 'blocked' && !(result.error instanceof NotYetError) && !isTransient(result.error))
      throw result.error;
    return result;
  }
}
