// Defines the metrics about the controller itself, and adds those of its Instances to each scrape.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import { DEFAULT_MAX_INSTANCE_SERIES } from '../../api/metrics-limit.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { instanceMetrics } from './instance-metrics.ts';

/** A Snapshot is the controller's state at the time of a scrape. */
export interface Snapshot {
  /** It lists only what this replica leads, so that a standby or another shard does not report the same series. */
  instances: Instance[];
  runs: PlanRun[];
  /** The API server's time, in milliseconds. */
  now: number;
  leads: { namespace: string; leading: boolean }[];
  work: Record<string, number>;
  watches: number;
}

/** Metrics holds the controller's counters, and writes the answer to a scrape. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly common = { registers: [this.registry] };
  readonly runs = new Counter({
    ...this.common,
    name: 'kplan_runs_total',
    help: 'Runs that this replica has finished.',
    labelNames: ['state'],
  });
  readonly runSeconds = new Histogram({
    ...this.common,
    name: 'kplan_run_duration_seconds',
    help: 'The duration of the runs that this replica has finished.',
    buckets: [0.1, 0.5, 2, 10, 30, 120, 600, 1800, 7200],
  });
  readonly firings = new Counter({
    ...this.common,
    name: 'kplan_trigger_firings_total',
    help: 'Runs that this replica has created for triggers.',
  });
  readonly requests = new Counter({
    ...this.common,
    name: 'kplan_api_requests_total',
    help: 'Requests to the API server. The code is 0 if no answer came.',
    labelNames: ['method', 'code'],
  });
  readonly retries = new Counter({
    ...this.common,
    name: 'kplan_retries_total',
    help: 'Times that work on an Instance was postponed because something was missing, refused or broken.',
  });
  private readonly instances = this.gauge(
    'instances',
    'Instances that this replica serves, by their Ready condition.',
    'ready',
  );
  private readonly drifted = this.gauge('instances_drifted', 'Instances whose objects others have changed.');
  private readonly leader = this.gauge(
    'leader',
    '1 if this replica is the leader for the namespace in scope. An empty scope means all namespaces.',
    'scope',
  );
  private readonly work = this.gauge(
    'work',
    'Instances that are queued, on a worker, or waiting in a run.',
    'state',
  );
  private readonly watches = this.gauge('watches', 'Watches that are open.');
  private readonly omitted = this.gauge(
    'instances_omitted',
    'Instances that have no series of their own, because --max-instance-series is reached.',
    'state',
  );

  constructor(private readonly maxInstanceSeries: number = DEFAULT_MAX_INSTANCE_SERIES) {
    // By default, prom-client samples the event loop 100 times a second, which keeps an idle controller busy.
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 1000 });
    for (const state of ['COMPLETE', 'FAILED', 'CANCELLED', 'SKIPPED']) this.runs.inc({ state }, 0);
  }

  async expose(snapshot: Snapshot): Promise<{ contentType: string; text: string }> {
    const { instances, leads, work, watches } = snapshot;
    const { text, omitted } = await instanceMetrics(snapshot, this.maxInstanceSeries);
    for (const [state, count] of Object.entries(omitted)) this.omitted.set({ state }, count);
    const having = (type: string, wanted: string): number =>
      instances.filter(({ status }) => (conditionOf(status, type)?.status ?? 'Unknown') === wanted).length;
    for (const ready of ['True', 'False', 'Unknown']) this.instances.set({ ready }, having('Ready', ready));
    this.drifted.set(having('Drifted', 'True'));
    for (const { namespace, leading } of leads) this.leader.set({ scope: namespace }, Number(leading));
    for (const [state, count] of Object.entries(work)) this.work.set({ state }, count);
    this.watches.set(watches);
    return { contentType: this.registry.contentType, text: `${await this.registry.metrics()}\n${text}` };
  }

  private gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ ...this.common, name: `kplan_${name}`, help, labelNames });
  }
}
