// Holds what one executor needs while it reconciles one Instance, and is the only writer of that Instance's status.
import type { Instance, InstanceStatus, PlanRun } from '../api/kplan-objects.ts';
import type { Executor, InstanceListener } from '../executor/executor.ts';
import type { InstanceEvent } from '../instance/events.ts';
import { hasStarted } from '../instance/run-queue.ts';
import { transition } from '../instance/transition.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isTransient } from '../kube/errors.ts';
import { retrying } from '../kube/retry.ts';
import { StaleError, StoredStatus } from '../kube/stored-status.ts';
import { type Owner, ownerOf } from '../objects/owner.ts';
import type { Package } from '../package/package.ts';
import { FrozenValues } from '../parameters/frozen-values.ts';
import { packageFor } from '../records/package-copies.ts';
import { runRef } from '../records/runs.ts';
import type { RunContext } from '../run/run-context.ts';
import { sameJson } from '../util/json.ts';
import { undoLateCreate } from './late-create.ts';
import { lockOf } from './lock.ts';

/** The client that acts as the Instance's ServiceAccount, and the secret values that only that account may read. */
export interface Account {
  cluster: Cluster;
  frozen: FrozenValues;
}

/** The state of one reconcile. The lock on the Instance is stored with the first write of the status. */
export class ReconcileContext {
  /** The executor's own identity. It writes only while the Lease is held. */
  readonly records: Cluster;
  readonly store: StoredStatus<Instance, InstanceStatus>;
  /** Always the latest status, with the events that are not stored yet. Only apply() changes it. */
  readonly status: InstanceStatus;
  /** The runs as this reconcile last saw them. A cache may still hold older versions. */
  readonly runs = new Map<string, PlanRun>();
  readonly deletedRuns = new Set<string>();
  /** The packages that this reconcile has read. */
  readonly packages = new Set<Package>();
  /** The Instance as this reconcile found it. */
  readonly atStart: Instance;
  /** The run that this reconcile is driving, while it is held or paused for a preempting run. */
  heldRun?: RunContext;
  /** The runs that the watch has shown, and that have not started. */
  private readonly unstarted = new Map<string, PlanRun>();
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  private readonly listeners = new Set<Partial<InstanceListener>>();
  private accounts?: { name: string | undefined; account: Account };
  private isLocked = false;
  private unwatch?: () => void;

  constructor(
    readonly executor: Executor,
    instance: Instance,
  ) {
    const { cluster, lease } = executor;
    this.atStart = instance;
    this.records = cluster.with({ signal: lease.lost, fence: lease });
    this.status = structuredClone(instance.status ?? {});
    this.store = new StoredStatus(this.records, instance, this.status, {
      stillOurs: (latest) => this.isLocked && sameJson(latest.status?.claim, lockOf(executor)),
      onChange: () => {
        for (const listener of this.listeners)
          listener.instance?.(this.store.gone ? undefined : this.instance);
      },
    });
  }

  get instance(): Instance {
    return this.store.object;
  }

  owner(pkg: Package): Owner {
    return ownerOf(this.instance, pkg.operator);
  }

  async packageOf(operatorVersion: string): Promise<Package> {
    const pkg = await packageFor(this.executor, this.instance, operatorVersion);
    this.packages.add(pkg);
    return pkg;
  }

  async readRun(name: string): Promise<PlanRun | undefined> {
    const ref = runRef(this.instance.metadata.namespace, name);
    const created = await this.executor.takeNewRun?.(name);
    return created ?? this.retryTransient(() => this.records.get<PlanRun>(ref));
  }

  async account(): Promise<Account> {
    const { instance, executor, signal } = this;
    const name = instance.spec.serviceAccountName;
    if (this.accounts && this.accounts.name === name) return this.accounts.account;
    const cluster: Cluster = (await executor.actAs(instance)).with({
      signal,
      fence: executor.lease,
      onLateCreate: (object) => undoLateCreate(object, this, cluster),
    });
    this.accounts = { name, account: { cluster, frozen: new FrozenValues(cluster, instance.metadata) } };
    return this.accounts.account;
  }

  /** Changes the status. The change is stored by the next save() or release(). */
  apply(event: InstanceEvent): void {
    Object.assign(this.status, transition(this.instance, event, this.records.now()));
  }

  /** Stores the status with the lock. Nothing more may be done without that write, so a failure ends the reconcile. */
  async save(): Promise<void> {
    this.apply({ type: 'Locked', lock: lockOf(this.executor) });
    try {
      await this.store.save();
      this.isLocked = true;
      if (this.store.gone) throw new StaleError(`Instance ${this.instance.metadata.name} is gone`);
    } catch (error) {
      if (!this.store.gone) this.end(error);
      throw error;
    }
  }

  /** Stores the status without the lock. */
  release(): Promise<void> {
    this.apply({ type: 'Unlocked' });
    return this.store.save();
  }

  /** Retries temporary errors of the API server for as long as the Lease is held. */
  retryTransient<T>(action: () => Promise<T>): Promise<T> {
    return retrying(action, { signals: [this.signal], when: isTransient });
  }

  note(text: string): void {
    this.executor.onNote(this.instance, text);
  }

  /** Reports changes of the Instance and its runs. Returns a function that ends the subscription. */
  listen(listener: Partial<InstanceListener>): () => void {
    this.listeners.add(listener);
    this.unwatch ??= this.executor.watch(this.instance.metadata, {
      instance: (instance) => this.store.seen(instance),
      run: (run, deleted) => {
        if (deleted || hasStarted(run)) this.unstarted.delete(run.metadata.name);
        else this.unstarted.set(run.metadata.name, run);
        for (const each of this.listeners) each.run?.(run, deleted);
      },
      event: (event) => {
        if (!this.isLocked || this.listeners.size === 0) return;
        this.apply(event);
        // A write that fails ends the reconcile, which reports it.
        this.save().catch(() => {});
      },
    });
    return () => void this.listeners.delete(listener);
  }

  /** The runs that wait to start, as far as the watch has shown. It sends no request. */
  pendingRuns(): PlanRun[] {
    const isOver = (name: string): boolean => this.runs.has(name) || this.deletedRuns.has(name);
    return [...this.unstarted.values()].filter(({ metadata }) => !isOver(metadata.name));
  }

  end(reason: unknown): void {
    this.ending.abort(reason);
    this.unwatch?.();
    this.unwatch = () => {};
  }
}
