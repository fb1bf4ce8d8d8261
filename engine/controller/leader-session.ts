// Holds what the workers share while this replica is the leader. It all ends when the leadership does.
import type { Lock } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import { type ExecutorLease, whenLapsed } from '../kube/lease.ts';
import { abortable, onAbort, pause } from '../util/abort.ts';
import { TenantWatches } from './idle/tenant-watches.ts';
import { Packages } from './packages.ts';
import { instanceKey, Records, type WatchScope } from './records.ts';
import type { Reporter } from './reporting/reporter.ts';
import { ProbeSlots } from './triggers/sensors.ts';
import { TargetWatches } from './triggers/target-watches.ts';
import type { WorkQueue } from './work-queue.ts';

/** These are shared across leader elections. */
export interface ControllerDeps {
  cluster: Cluster;
  queue: WorkQueue;
  reporter: Reporter;
  clusterDomain: string;
}

/** How long to wait before trying a locked Instance again, if its Lease cannot be read. */
const LEASE_RECHECK = 5000;

/** One period of leadership over a watch scope. */
export class LeaderSession {
  /** Acts as the controller, and writes only while the Lease is held. */
  readonly cluster: Cluster;
  readonly records: Records;
  readonly packages: Packages;
  readonly watches = new TenantWatches();
  readonly targetWatches = new TargetWatches();
  readonly probeSlots = new ProbeSlots();
  readonly queue: WorkQueue;
  readonly reporter: Reporter;
  readonly clusterDomain: string;
  readonly shard: string | undefined;
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  private readonly expiries = new Map<string, Promise<void>>();
  private readonly reconciles = new Set<Promise<unknown>>();

  constructor(
    deps: ControllerDeps,
    scope: WatchScope,
    readonly lease: ExecutorLease,
  ) {
    ({ queue: this.queue, reporter: this.reporter, clusterDomain: this.clusterDomain } = deps);
    this.shard = scope.shard;
    // This does not use the session's signal, because a run that is handed over gets one last write.
    this.cluster = deps.cluster.with({ signal: lease.lost, fence: lease });
    this.records = new Records(deps.cluster, scope);
    this.packages = new Packages(this.records.versions);
  }

  /** Calls `onSynced` once the records are listed, and resolves after one of the signals aborts. Rejects if they cannot be listed. */
  async serve(signals: AbortSignal[], onSynced: () => void): Promise<void> {
    const { records, ending } = this;
    const stopListening = onAbort(signals, (reason) => ending.abort(reason));
    try {
      await abortable(Promise.all(records.all.map(({ ready }) => ready)), signals);
      onSynced();
      await abortable(new Promise(() => {}), [this.signal]).catch(() => {});
    } finally {
      stopListening();
      ending.abort(new Error('this replica is no longer the leader'));
      for (const informer of records.all) informer.release();
      await Promise.allSettled(this.reconciles);
    }
  }

  /** Resolves when the lock's holder has ended or died. All Instances that it has locked share one watch. */
  whenExpired({ namespace, lease: name }: Lock): Promise<void> {
    const key = instanceKey({ namespace, name });
    const expiry =
      this.expiries.get(key) ??
      whenLapsed(this.cluster.with({ signal: this.signal }), { namespace, name })
        .catch(() => pause(LEASE_RECHECK, [this.signal]).catch(() => {}))
        .finally(() => this.expiries.delete(key));
    this.expiries.set(key, expiry);
    return expiry;
  }

  /** Keeps `serve` from returning until the reconcile has ended. */
  track<T>(reconcile: Promise<T>): Promise<T> {
    this.reconciles.add(reconcile);
    return reconcile.finally(() => this.reconciles.delete(reconcile));
  }
}
