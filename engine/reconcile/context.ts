import type { Instance, InstanceStatus, PlanRun } from '../api/kplan-objects.ts';
import { type Readiness, setReadiness } from '../instance/conditions.ts';
import type { Executor, InstanceListener } from '../executor/executor.ts';
import { packageFor } from '../records/package-copies.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isTransient } from '../kube/errors.ts';
import { retrying } from '../kube/retry.ts';
import { StaleError, StoredStatus } from '../kube/stored-status.ts';
import { type Owner, ownerOf } from '../objects/owner.ts';
import type { Package } from '../package/package.ts';
import { FrozenValues } from '../parameters/frozen-values.ts';
import { sameJson } from '../util/json.ts';
import { takeBack } from './late-create.ts';
import { lockOf } from './lock.ts';
import { tidyAfterReconcile } from './tidy-after-reconcile.ts';

/** The Instance's identity, and the secret values that only it may read. */
export interface Account {
  cluster: Cluster;
  frozen: FrozenValues;
}

/** One executor's turn at one Instance. The claim is stored with the first write of the status. */
export class ReconcileContext {
  /** The executor's own identity. It writes only while the Lease is held. */
  readonly records: Cluster;
  readonly store: StoredStatus<Instance, InstanceStatus>;
  readonly status: InstanceStatus;
  /** The runs as this session last saw them, which is later than any cache has. */
  readonly runs = new Map<string, PlanRun>();
  readonly deletedRuns = new Set<string>();
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  private readonly listeners = new Set<Partial<InstanceListener>>();
  private readonly packages = new Set<Package>();
  private readonly atStart: Instance;
  private accounts?: { name: string | undefined; account: Account };
  private isLocked = false;
  private unwatch?: () => void;

  constructor(
    readonly executor: Executor,
    instance: Instance,
  ) {
    const { cluster, lease } = executor;
    this.records = cluster.with({ signal: lease.lost, beforeWrite: () => lease.assertHeld() });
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

  async account(): Promise<Account> {
    const { instance, executor, signal } = this;
    const name = instance.spec.serviceAccountName;
    if (this.accounts && this.accounts.name === name) return this.accounts.account;
    const cluster: Cluster = (await executor.actAs(instance)).with({
      signal,
      fence: executor.lease,
      onLateCreate: (object) => takeBack(object, this, cluster),
    });
    this.accounts = { name, account: { cluster, frozen: new FrozenValues(cluster, instance.metadata) } };
    return this.accounts.account;
  }

  /** Stores the status, with the claim. Without that write we may do nothing more, so a failure ends the session. */
  async save(): Promise<void> {
    this.status.claim = lockOf(this.executor);
    try {
      await this.store.save();
      this.isLocked = true;
      if (this.store.gone) throw new StaleError(`Instance ${this.instance.metadata.name} is gone`);
    } catch (error) {
      if (!this.store.gone) this.end(error);
      throw error;
    }
  }

  /** Does the chores that end a turn, and stores the status without the claim. */
  async release(): Promise<void> {
    await tidyAfterReconcile(this, this.atStart, [...this.packages]);
    delete this.status.claim;
    return this.store.save();
  }

  /** Rides out trouble with the API server, for as long as the Lease does. */
  retryTransient<T>(action: () => Promise<T>): Promise<T> {
    return retrying(action, { signals: [this.signal], when: isTransient });
  }

  describe(readiness: Readiness): void {
    setReadiness(this.status, readiness, this.records.now());
  }

  note(text: string): void {
    this.executor.onNote(this.instance, text);
  }

  /** Returns what ends the subscription. */
  listen(listener: Partial<InstanceListener>): () => void {
    this.listeners.add(listener);
    this.unwatch ??= this.executor.watch(this.instance.metadata, {
      instance: (instance) => this.store.seen(instance),
      run: (run, deleted) => {
        for (const each of this.listeners) each.run?.(run, deleted);
      },
    });
    return () => void this.listeners.delete(listener);
  }

  end(reason: unknown): void {
    this.ending.abort(reason);
    this.unwatch?.();
    this.unwatch = () => {};
  }
}
