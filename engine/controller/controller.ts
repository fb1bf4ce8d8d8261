// Starts the controller: its connection, its work queue, its HTTP endpoints and its leader elections.
import type { AddressInfo } from 'node:net';
import type { Logger } from 'pino';
import { Cluster } from '../kube/cluster.ts';
import type { Connection } from '../kube/config/connection.ts';
import { rememberAppliedFields } from '../objects/fields/fingerprint.ts';
import { Leadership } from './leadership.ts';
import { serveEndpoints } from './reporting/endpoints.ts';
import { Events } from './reporting/events.ts';
import { Metrics } from './reporting/metrics.ts';
import { Reporter } from './reporting/reporter.ts';
import { WorkQueue } from './work-queue.ts';

/** ControllerOptions are the settings of `kplan controller`. */
export interface ControllerOptions {
  /** An empty list means all namespaces. */
  namespaces: string[];
  shard?: string;
  workers: number;
  clusterDomain: string;
  /** The limit on the metrics of single Instances. */
  maxInstanceSeries?: number;
  /** Where the HTTP endpoints listen. Port 0 takes a free one. */
  address: { host?: string; port: number };
  log: Logger;
  /** When this aborts, the controller leaves its runs to the next leader, and ends. */
  signal: AbortSignal;
}

/** With more Instances queued than this, a fleet is being rolled out. */
const BACKLOG = 100;

export async function runController(connection: Connection, options: ControllerOptions): Promise<void> {
  const { namespaces, shard, clusterDomain, log, signal } = options;
  const metrics = new Metrics(options.maxInstanceSeries);
  const cluster = Cluster.connect(connection, {
    onRequest: (method, code) => metrics.requests.inc({ method, code }),
    beforeCaching: rememberAppliedFields,
  });
  const queue = new WorkQueue(options.workers);
  const deps = {
    cluster,
    queue,
    clusterDomain,
    reporter: new Reporter(log, new Events(cluster), metrics, () => queue.counts.queued > BACKLOG),
  };
  const scopes = namespaces.length > 0 ? namespaces.map((namespace) => ({ namespace, shard })) : [{ shard }];
  const leaderships = scopes.map((scope) => new Leadership(deps, scope));

  // Listen before any election, so that a port which is in use stops the controller at once.
  const server = await serveEndpoints(options.address, {
    unready: () => (signal.aborted ? 'stopping' : unready(leaderships)),
    metrics: () =>
      metrics.expose({
        instances: leaderships.flatMap(({ records }) => records?.instances.list() ?? []),
        runs: leaderships.flatMap(({ records }) => records?.runs.list() ?? []),
        now: cluster.now(),
        leads: leaderships.map(({ scope, records }) => ({
          namespace: scope.namespace ?? '',
          leading: records !== undefined,
        })),
        work: queue.counts,
        watches: cluster.watchCount,
      }),
  });
  log.info(
    { port: (server.address() as AddressInfo).port, server: cluster.server, namespaces, shard },
    'started',
  );
  try {
    await Promise.all(leaderships.map((leadership) => leadership.contend(signal)));
  } finally {
    cluster.close();
    server.close().closeAllConnections();
  }
  log.info('stopped');
}

/** One namespace that was deleted, or whose Role was, must not take a replica out of service for the others. */
function unready(leaderships: Leadership[]): string | undefined {
  const leaderStates = leaderships.map(({ leaderState }) => leaderState);
  const starting = leaderStates.find(({ state }) => state === 'starting' || state === 'loading');
  const troubles = leaderStates.flatMap((leaderState) =>
    leaderState.state === 'troubled' ? leaderState.message : [],
  );
  return starting?.state ?? (troubles.length === leaderStates.length ? troubles[0] : undefined);
}
