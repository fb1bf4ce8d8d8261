// Lists and watches Instances, runs and OperatorVersions for the client.
import { type Instance, isFinished, type OperatorVersion, type PlanRun } from '../api/kplan-objects.ts';
import { API_VERSION } from '../api/labels.ts';
import { newestFirst } from '../instance/run-queue.ts';
import { readInstances } from '../records/instances.ts';
import { withRunsQuery } from '../records/runs.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError } from '../kube/errors.ts';
import type { ListQuery } from '../kube/view.ts';
import type { Informer } from '../kube/watch/informer.ts';
import { InputError } from '../util/errors.ts';
import { mapBounded } from '../util/map-bounded.ts';
import type { ListRequest } from './types/requests.ts';
import type { WatchEvent } from './types/results.ts';
import { SecretFilter } from './secret-filter.ts';
import { eventsOf, openWatch } from './watch.ts';

const PARALLEL_READS = 16;

/** Runs `use` with the narrowest query that the server understands. The caller must still filter runs by Instance. */
export async function withQuery<T>(
  cluster: Cluster,
  kind: 'Instance' | 'PlanRun' | 'OperatorVersion',
  { allNamespaces, selector, instance }: ListRequest,
  use: (query: ListQuery) => Promise<T>,
): Promise<T> {
  // An unset variable gives an empty selector, which must not come to mean "all".
  if (selector?.trim() === '') throw new InputError('the label selector is empty');
  const namespace = allNamespaces ? undefined : cluster.namespace;
  const query = { apiVersion: API_VERSION, kind, namespace, labelSelector: selector };
  const name = instance?.replaceAll(/[\\,=]/g, '\\$&');
  try {
    if (name === undefined || kind === 'OperatorVersion') return await use(query);
    if (kind === 'Instance') return await use({ ...query, fieldSelector: `metadata.name=${name}` });
    return await withRunsQuery({ namespace: cluster.namespace, name }, (runs) => use({ ...runs, ...query }));
  } catch (error) {
    if (selector === undefined || !(error instanceof ApiError) || error.status !== 400) throw error;
    throw new InputError(`${JSON.stringify(selector)} is not a label selector: ${error.serverMessage}`);
  }
}

function isRunOf({ instance }: ListRequest): (run: PlanRun) => boolean {
  return ({ spec }) => instance === undefined || spec.instance === instance;
}

export async function listInstances(cluster: Cluster, request: ListRequest): Promise<Instance[]> {
  const instances = await withQuery(cluster, 'Instance', request, (query) => readInstances(cluster, query));
  const filter = new SecretFilter(cluster);
  return mapBounded(instances, PARALLEL_READS, (instance) => filter.instance(instance));
}

export async function listRuns(cluster: Cluster, request: ListRequest): Promise<PlanRun[]> {
  const runs = await withQuery(cluster, 'PlanRun', request, (query) => cluster.list<PlanRun>(query));
  const filter = new SecretFilter(cluster);
  return mapBounded(newestFirst(runs.filter(isRunOf(request))), PARALLEL_READS, (run) => filter.run(run));
}

export function listVersions(cluster: Cluster, request: ListRequest): Promise<OperatorVersion[]> {
  return withQuery(cluster, 'OperatorVersion', request, (query) => cluster.list<OperatorVersion>(query));
}

export async function* watchInstances(
  cluster: Cluster,
  request: ListRequest,
): AsyncGenerator<WatchEvent<Instance>> {
  const informer = await withQuery(cluster, 'Instance', request, (query) =>
    openWatch<Instance>(cluster, query),
  );
  if (informer) yield* eventsOf(cluster, informer, (instance, filter) => filter.instance(instance));
}

const UNFINISHED = ['COMPLETE', 'FAILED', 'CANCELLED', 'SKIPPED'].map((state) => `status.state!=${state}`);

/** A server before Kubernetes 1.31, or with older CRDs, cannot select by state. It then sends the ended runs too. */
async function openUnfinished(cluster: Cluster, query: ListQuery): Promise<Informer<PlanRun> | undefined> {
  const fieldSelector = [...UNFINISHED, query.fieldSelector].filter(Boolean).join(',');
  try {
    return await openWatch<PlanRun>(cluster, { ...query, fieldSelector });
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 400) throw error;
    return openWatch<PlanRun>(cluster, query, (run) =>
      run.status && isFinished(run.status.state) ? { ...run, status: { state: run.status.state } } : run,
    );
  }
}

export async function* watchRuns(
  cluster: Cluster,
  request: ListRequest & { unfinished?: boolean },
): AsyncGenerator<WatchEvent<PlanRun>> {
  const { unfinished } = request;
  const informer = await withQuery(cluster, 'PlanRun', request, (query) =>
    unfinished ? openUnfinished(cluster, query) : openWatch<PlanRun>(cluster, query),
  );
  const isWanted = (run: PlanRun): boolean =>
    isRunOf(request)(run) && !(unfinished && isFinished(run.status?.state));
  if (informer) yield* eventsOf(cluster, informer, (run, filter) => filter.run(run), isWanted);
}
