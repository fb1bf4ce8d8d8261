import type { InstanceName } from '../api/instance-name.ts';
import { type Claim, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import type { Executor } from '../instance/executor.ts';
import type { Cluster } from '../kube/cluster.ts';
import { type ExecutorLease, whenLapsed } from '../kube/lease.ts';
import { abortable, onAbort, pause } from '../util/abort.ts';
import type { Activity } from './activity.ts';
import { OWNED, TenantWatches } from './idle/tenant-watches.ts';
import { Attendant, type Office } from './instance-worker.ts';
import { Packages } from './packages.ts';
import { instanceKey, instanceOfRun, Records, slimRun, type Territory } from './records.ts';
import type { Reporter } from './reporting/reporter.ts';
import type { WorkQueue } from './work-queue.ts';

/** What outlasts a term. */
export interface Premises {
  cluster: Cluster;
  queue: WorkQueue;
  reporter: Reporter;
  clusterDomain: string;
}

const LEASE_RECHECK = 5000;

/** One term as the leader of a territory: it routes what the watches see to each Instance's attendant. */
export class Term implements Office {
  readonly records: Records;
  readonly watches = new TenantWatches();
  readonly queue: WorkQueue;
  readonly reporter: Reporter;
  readonly shard: string | undefined;
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  private readonly cluster: Cluster;
  private readonly packages: Packages;
  private readonly attendants = new Map<string, Map<string, Attendant>>();
  private readonly lapses = new Map<string, Promise<void>>();
  private readonly turns = new Set<Promise<unknown>>();

  constructor(
    private readonly premises: Premises,
    territory: Territory,
    private readonly lease: ExecutorLease,
  ) {
    ({ queue: this.queue, reporter: this.reporter } = premises);
    this.shard = territory.shard;
    // Not the term's signal: a run that is left gets one last write.
    this.cluster = premises.cluster.with({ signal: lease.lost, fence: lease });
    this.records = new Records(premises.cluster, territory);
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
      for (const inNamespace of this.attendants.values())
        inNamespace.forEach((attendant) => attendant.close());
      await Promise.allSettled(this.turns);
    }
  }

  executor(activity?: Activity): Executor {
    const { lease, records, packages, reporter } = this;
    const cluster = this.cluster.with({ onCall: activity?.onCall });
    return {
      cluster,
      lease,
      clusterDomain: this.premises.clusterDomain,
      actAs: (instance) => records.actAs(cluster, instance),
      packageOf: (namespace, name) => packages.get(cluster, namespace, name),
      runsOf: async (instance) => this.attendant(instance).runs,
      watch: (instance, listener) => this.attendant(instance).listen(listener),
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

  track(turn: Promise<unknown>): void {
    const done = (): boolean => this.turns.delete(turn);
    this.turns.add(turn);
    turn.then(done, done);
  }

  forget(attendant: Attendant): void {
    const { namespace, name } = attendant.which;
    const inNamespace = this.attendants.get(namespace);
    if (inNamespace?.get(name) === attendant) inNamespace.delete(name);
    if (inNamespace?.size === 0) this.attendants.delete(namespace);
  }

  private attendant({ namespace, name }: InstanceName): Attendant {
    const inNamespace = this.attendants.get(namespace) ?? new Map<string, Attendant>();
    const attendant = inNamespace.get(name) ?? new Attendant({ namespace, name }, this);
    this.attendants.set(namespace, inNamespace.set(name, attendant));
    return attendant;
  }

  private route(): void {
    const { instances, runs, versions, accounts } = this.records;
    for (const instance of instances.list()) this.attendant(instance.metadata).sawInstance(instance, false);
    for (const run of runs.list()) this.attendant(instanceOfRun(run)).sawRun(run, false);
    instances.subscribe((instance, change, previous) => {
      if (change === 'MODIFIED') this.reporter.conditions(instance, previous);
      this.attendant(instance.metadata).sawInstance(instance, change === 'DELETED');
    });
    runs.subscribe((run, change, previous) => {
      const replaced = previous && previous.metadata.uid !== run.metadata.uid;
      if (replaced) this.attendant(instanceOfRun(previous)).sawRun(previous, true);
      this.attendant(instanceOfRun(run)).sawRun(run, change === 'DELETED');
    });
    const inNamespace = (namespace = ''): Iterable<Attendant> =>
      this.attendants.get(namespace)?.values() ?? [];
    versions.subscribe(({ metadata }) => {
      for (const attendant of inNamespace(metadata.namespace)) {
        const { namespace, name } = attendant.which;
        if (instances.get(name, namespace)?.spec.operatorVersion === metadata.name) attendant.changed();
      }
    });
    accounts.subscribe(({ metadata }, change) => {
      if (change !== 'MODIFIED') for (const attendant of inNamespace(metadata.namespace)) attendant.changed();
    });
  }

  private executed(run: PlanRun): void {
    const attendant = this.attendant(instanceOfRun(run));
    this.reporter.run(run, this.records.instances.get(run.spec.instance, run.metadata.namespace));
    // Ahead of the watch, or the run would look queued for a moment.
    if (isFinished(run.status?.state)) attendant.finished(slimRun(run));
  }
}
