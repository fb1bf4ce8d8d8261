import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Instance } from '../../api/kplan-objects.ts';
import { conditionOf } from '../../instance/conditions.ts';

/** How things stand when metrics are asked for. */
export interface Snapshot {
  instances: Instance[];
  leads: { namespace: string; leading: boolean }[];
  work: Record<string, number>;
  watches: number;
}

/** No label holds a name that users choose, so the number of series does not grow with the fleet. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly common = { registers: [this.registry] };
  readonly runs = new Counter({
    ...this.common,
    name: 'kplan_runs_total',
    help: 'Runs that ended here.',
    labelNames: ['state'],
  });
  readonly runSeconds = new Histogram({
    ...this.common,
    name: 'kplan_run_duration_seconds',
    help: 'How long the runs took that ended here.',
    buckets: [0.1, 0.5, 2, 10, 30, 120, 600, 1800, 7200],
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
    help: 'Times that work on an Instance was put off because something was missing, refused or broken.',
  });
  private readonly instances = this.gauge(
    'instances',
    'Instances served, by their Ready condition.',
    'ready',
  );
  private readonly drifted = this.gauge('instances_drifted', 'Instances whose objects others have changed.');
  private readonly leader = this.gauge(
    'leader',
    '1 where this replica leads; no scope means all namespaces.',
    'scope',
  );
  private readonly work = this.gauge(
    'work',
    'Instances that are queued, on a worker, or waiting in a run.',
    'state',
  );
  private readonly watches = this.gauge('watches', 'Watches that are open.');

  constructor() {
    // By default it samples the event loop a hundred times a second, which an idle controller would feel.
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 1000 });
    for (const state of ['COMPLETE', 'FAILED', 'CANCELLED']) this.runs.inc({ state }, 0);
  }

  async expose({
    instances,
    leads,
    work,
    watches,
  }: Snapshot): Promise<{ contentType: string; text: string }> {
    const having = (type: string, wanted: string): number =>
      instances.filter(({ status }) => (conditionOf(status, type)?.status ?? 'Unknown') === wanted).length;
    for (const ready of ['True', 'False', 'Unknown']) this.instances.set({ ready }, having('Ready', ready));
    this.drifted.set(having('Drifted', 'True'));
    for (const { namespace, leading } of leads) this.leader.set({ scope: namespace }, Number(leading));
    for (const [state, count] of Object.entries(work)) this.work.set({ state }, count);
    this.watches.set(watches);
    return { contentType: this.registry.contentType, text: await this.registry.metrics() };
  }

  private gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ ...this.common, name: `kplan_${name}`, help, labelNames });
  }
}
