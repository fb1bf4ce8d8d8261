import type { InstanceName } from '../api/instance-name.ts';
import { type Claim, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import type { Executor } from '../executor/executor.ts';
import type { Cluster } from '../kube/cluster.ts';
import { type ExecutorLease, whenLapsed } from '../kube/lease.ts';
import { abortable, onAbort, pause } from '../util/abort.ts';
import type { Activity } from './activity.ts';
import { OWNED, TenantWatches } from './idle/tenant-watches.ts';
import { InstanceWorker, type WorkerDeps } from './instance-worker.ts';
import { Packages } from './packages.ts';
import { instanceKey, instanceOfRun, Records, slimRun, type WatchScope } from './records.ts';
import type { Reporter } from './reporting/reporter.ts';
import type { WorkQueue } from './work-queue.ts';

/** What outlasts a term. */
export interface ControllerDeps {
  cluster: Cluster;
  queue: WorkQueue;
  reporter: Reporter;
  clusterDomain: string;
}

const LEASE_RECHECK = 5000;

/** One term as the leader of a territory: it routes what the watches see to each Instance's attendant. */
export class LeaderSession implements WorkerDeps {
  readonly records: Records;
  readonly watches = new TenantWatches();
  readonly queue: WorkQueue;
  readonly reporter: Reporter;
  readonly shard: string | undefined;
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  private readonly cluster: Cluster;
  private readonly packages: Packages;
  private readonly workers = new Map<string, Map<string, InstanceWorker>>();
  private readonly lapses = new Map<string, Promise<void>>();
  private readonly reconciles = new Set<Promise<unknown>>();

  constructor(
    private readonly deps: ControllerDeps,
    scope: WatchScope,
    private readonly lease: ExecutorLease,
  ) {
    ({ queue: this.queue, reporter: this.reporter } = deps);
    this.shard = scope.shard;
    // Not the term's signal: a run that is left gets one last write.
    this.cluster = deps.cluster.with({ signal: lease.lost, fence: lease });
    this.records = new Records(deps.cluster, scope);
    this.packages = new Packages(this.records.versions);
  }

  /** Serves until one of the signals aborts. Rejects if the records cannot be listed. */
  async serve(signals: AbortSignal[], onSynced: () => void): Promise<void> {
    const { records, ending } = this;
    const stopListening = onAbort(signals, (reason) => ending.abort(reason));
    try {
      await abortable(Promise.all(records.all.map(({ ready }) => ready)), signals);
      this.route();
      onSynced();
      await abortable(new Promise(() => {}), [this.signal]).catch(() => {});
    } finally {
      stopListening();
      ending.abort(new Error('the term has ended'));
      for (const informer of records.all) informer.release();
      for (const inNamespace of this.workers.values()) inNamespace.forEach((worker) => worker.close());
      await Promise.allSettled(this.reconciles);
    }
  }

  executor(activity?: Activity): Executor {
    const { lease, records, packages, reporter } = this;
    const cluster = this.cluster.with({ onCall: activity?.onCall });
    return {
      cluster,
      lease,
      clusterDomain: this.deps.clusterDomain,
      actAs: (instance) => records.actAs(cluster, instance),
      packageOf: (namespace, name) => packages.get(cluster, namespace, name),
      runsOf: async (instance) => this.worker(instance).runs,
      watch: (instance, listener) => this.worker(instance).listen(listener),
      watchSelector: () => OWNED,
      onRun: (run) => this.executed(run),
      onNote: (instance, note) => reporter.note(instance, note),
    };
  }

  whenLapsed({ namespace, lease: name }: Claim): Promise<void> {
    const key = instanceKey({ namespace, name });
    const lapse =
      this.lapses.get(key) ??
      whenLapsed(this.cluster.with({ signal: this.signal }), { namespace, name })
        .catch(() => pause(LEASE_RECHECK, [this.signal]).catch(() => {}))
        .finally(() => this.lapses.delete(key));
    this.lapses.set(key, lapse);
    return lapse;
  }

  track(reconcile: Promise<unknown>): void {
    const done = (): boolean => this.reconciles.delete(reconcile);
    this.reconciles.add(reconcile);
    reconcile.then(done, done);
  }

  forget(worker: InstanceWorker): void {
    const { namespace, name } = worker.which;
    const inNamespace = this.workers.get(namespace);
    if (inNamespace?.get(name) === worker) inNamespace.delete(name);
    if (inNamespace?.size === 0) this.workers.delete(namespace);
  }

  private worker({ namespace, name }: InstanceName): InstanceWorker {
    const inNamespace = this.workers.get(namespace) ?? new Map<string, InstanceWorker>();
    const worker = inNamespace.get(name) ?? new InstanceWorker({ namespace, name }, this);
    this.workers.set(namespace, inNamespace.set(name, worker));
    return worker;
  }

  private route(): void {
    const { instances, runs, versions, accounts } = this.records;
    for (const instance of instances.list()) this.worker(instance.metadata).sawInstance(instance, false);
    for (const run of runs.list()) this.worker(instanceOfRun(run)).sawRun(run, false);
    instances.subscribe((instance, change, previous) => {
      if (change === 'MODIFIED') this.reporter.conditions(instance, previous);
      this.worker(instance.metadata).sawInstance(instance, change === 'DELETED');
    });
    runs.subscribe((run, change, previous) => {
      const replaced = previous && previous.metadata.uid !== run.metadata.uid;
      if (replaced) this.worker(instanceOfRun(previous)).sawRun(previous, true);
      this.worker(instanceOfRun(run)).sawRun(run, change === 'DELETED');
    });
    const inNamespace = (namespace = ''): Iterable<InstanceWorker> =>
      this.workers.get(namespace)?.values() ?? [];
    versions.subscribe(({ metadata }) => {
      for (const worker of inNamespace(metadata.namespace)) {
        const { namespace, name } = worker.which;
        if (instances.get(name, namespace)?.spec.operatorVersion === metadata.name) worker.changed();
      }
    });
    accounts.subscribe(({ metadata }, change) => {
      if (change !== 'MODIFIED') for (const worker of inNamespace(metadata.namespace)) worker.changed();
    });
  }

  private executed(run: PlanRun): void {
    const worker = this.worker(instanceOfRun(run));
    this.reporter.run(run, this.records.instances.get(run.spec.instance, run.metadata.namespace));
    // Ahead of the watch, or the run would look queued for a moment.
    if (isFinished(run.status?.state)) worker.finished(slimRun(run));
  }
}
