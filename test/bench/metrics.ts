// Measures what a scrape of 10,000 Instances costs. It runs in this process, with made-up objects and no cluster.
import { get, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { Instance, PlanRun } from '../../engine/api/kplan-objects.ts';
import { serveEndpoints } from '../../engine/controller/reporting/endpoints.ts';
import { Metrics } from '../../engine/controller/reporting/metrics.ts';
import { DEFAULT_MAX_INSTANCE_SERIES } from '../../engine/api/metrics-limit.ts';
import { type Figure, quantile } from './stage.ts';

const INSTANCES = 10_000;
const DAY = 86_400_000;
const MIB = 2 ** 20;

/** Each Instance has a deploy run, a nightly backup and ten runs of that. One in a hundred has failed its last. */
function madeUpFleet(now: number) {
  const daysAgo = (days: number) => new Date(now - days * DAY).toISOString();
  const schedule = { plan: 'backup', cron: '0 3 * * *' };
  const instances: object[] = [];
  const runs: object[] = [];
  for (let index = 0; index < INSTANCES; index++) {
    const metadata = { namespace: `customer-${index % 500}`, name: `database-${index}`, uid: `uid-${index}` };
    const fails = index % 100 === 0;
    const planResults = [
      { plan: 'backup', lastSuccess: daysAgo(fails ? 2 : 1), lastFailure: fails ? daysAgo(1) : undefined },
      { plan: 'deploy', lastSuccess: daysAgo(11) },
    ];
    const scheduledPlans = [{ ...schedule, nextRun: daysAgo(-1) }];
    instances.push({
      metadata: { ...metadata, creationTimestamp: daysAgo(12) },
      spec: { schedules: [schedule] },
      status: { previous: {}, conditions: [{ type: 'Ready', status: 'True' }], planResults, scheduledPlans },
    });
    for (let days = 1; days <= 11; days++) {
      runs.push({
        metadata: {
          ...metadata,
          name: `run-${index}-${days}`,
          ownerReferences: [{ ...metadata, kind: 'Instance' }],
        },
        spec: { instance: metadata.name, plan: days === 11 ? 'deploy' : 'backup' },
        status: { state: fails && days === 1 ? 'FAILED' : 'COMPLETE', finishedAt: daysAgo(days) },
      });
    }
  }
  return { instances: instances as Instance[], runs: runs as PlanRun[] };
}

export async function metrics(): Promise<Figure[]> {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc') as () => void;
  const heap = () => process.memoryUsage().heapUsed / MIB;
  const now = Date.now();
  const snapshot = { ...madeUpFleet(now), now, leads: [], work: {}, watches: 0 };
  const source = new Metrics();
  const probes = { unready: () => undefined, metrics: () => source.expose(snapshot) };
  const server = await serveEndpoints({ host: '127.0.0.1', port: 0 }, probes);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/metrics`;
  const scrape = async () => {
    collectGarbage();
    const [heapBefore, cpuBefore, began] = [heap(), process.cpuUsage(), performance.now()];
    const chunks: Buffer[] = await (
      await new Promise<IncomingMessage>((resolve) =>
        get(url, { headers: { 'accept-encoding': 'gzip' } }, resolve),
      )
    ).toArray();
    const { user, system } = process.cpuUsage(cpuBefore);
    return {
      time: performance.now() - began,
      cpu: (user + system) / 1000,
      growth: heap() - heapBefore,
      packed: Buffer.concat(chunks).length,
    };
  };
  collectGarbage();
  const before = heap();
  const scrapes: Awaited<ReturnType<typeof scrape>>[] = [];
  for (let round = 0; round < 9; round++) scrapes.push(await scrape());
  collectGarbage();
  const kept = heap() - before;
  const { text } = await source.expose(snapshot);
  server.close().closeAllConnections();
  const median = (field: keyof (typeof scrapes)[number]) =>
    quantile(
      scrapes.map((each) => each[field]),
      0.5,
    );
  const series = text.match(/kplan_instance="/g)!.length;
  return [
    { what: 'series of 10,000 Instances', value: series, unit: '', atMost: DEFAULT_MAX_INSTANCE_SERIES },
    { what: 'size of a scrape', value: text.length / MIB, unit: 'MiB' },
    { what: 'size of a scrape, with gzip', value: median('packed') / MIB, unit: 'MiB' },
    { what: 'time of a scrape', value: median('time'), unit: 'ms' },
    { what: 'CPU time of a scrape', value: median('cpu'), unit: 'ms' },
    { what: 'heap growth during a scrape', value: median('growth'), unit: 'MiB' },
    { what: 'heap kept between scrapes', value: kept, unit: 'MiB' },
  ];
}
