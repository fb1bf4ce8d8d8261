// Creates and lists PlanRuns, and writes the status of those that no executor drives.
import { labelValue } from '../api/derived-name.ts';
import type { InstanceName } from '../api/instance-name.ts';
import {
  type Firing,
  type Instance,
  type PlanRun,
  type PlanRunStatus,
  type State,
} from '../api/kplan-objects.ts';
import { type ObjectRef, refOf } from '../api/kube-object.ts';
import { Annotation, API_VERSION, Label } from '../api/labels.ts';
import { rolloutAnnotation } from '../api/explain/requester.ts';
import { hasStarted } from '../instance/run-queue.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError, isConflict, isNotFound } from '../kube/errors.ts';
import type { ListQuery } from '../kube/view.ts';
import { ownerReference } from '../objects/owner.ts';
import { endRun } from '../plan/conclude.ts';
import type { JsonObject } from '../util/json.ts';
import { missingMark } from './restored-runs.ts';

/** Why kplan created a run. Only runs with this label are ever trimmed. */
export type Cause = 'lifecycle' | 'trigger' | 'resume' | 'schedule' | 'firing';

export function runRef(namespace: string, name: string): ObjectRef {
  return { apiVersion: API_VERSION, kind: 'PlanRun', namespace, name };
}

function runLabels(instance: string, plan: string): Record<string, string> {
  return { [Label.instance]: instance, [Label.plan]: labelValue(plan) };
}

/** A run that kplan is about to create. */
export interface NewRun {
  name: string;
  plan: string;
  cause: Cause;
  args?: JsonObject;
  trigger?: Firing;
  annotations?: Record<string, string>;
}

/** Creates the run, or returns the one of that name. */
export async function createRun(cluster: Cluster, instance: Instance, wanted: NewRun): Promise<PlanRun> {
  const { name: instanceName, namespace, uid = '', deletionTimestamp, labels } = instance.metadata;
  const { name, plan, cause, args, trigger, annotations } = wanted;
  const shard = labels?.[Label.shard];
  const metadata = {
    name,
    namespace,
    annotations: {
      ...(cause === 'lifecycle' && rolloutAnnotation(instance)),
      ...annotations,
      [Annotation.instanceUid]: uid,
    },
    labels: {
      ...runLabels(instanceName, plan),
      [Label.cause]: cause,
      ...(shard ? { [Label.shard]: shard } : {}),
    },
    // Foreground deletion would remove a cleanup run before it had run.
    ownerReferences: deletionTimestamp ? undefined : [ownerReference({ name: instanceName, uid })],
  };
  const spec = {
    instance: instanceName,
    plan,
    trigger,
    ...(args && Object.keys(args).length > 0 ? { args } : {}),
  };
  try {
    return await cluster.create<PlanRun>({ apiVersion: API_VERSION, kind: 'PlanRun', metadata, spec });
  } catch (error) {
    const existing = isConflict(error) ? await cluster.get<PlanRun>(runRef(namespace, name)) : undefined;
    if (!existing) throw error;
    return existing;
  }
}

/** Runs `use` with the narrowest query that the server understands. Before Kubernetes 1.31 that is all runs. */
export async function withRunsQuery<T>(
  { namespace, name }: InstanceName,
  use: (query: ListQuery) => Promise<T>,
): Promise<T> {
  const query = { apiVersion: API_VERSION, kind: 'PlanRun', namespace };
  try {
    return await use({ ...query, fieldSelector: `spec.instance=${name}` });
  } catch (error) {
    if (error instanceof ApiError && error.status === 400) return use(query);
    throw error;
  }
}

export async function listRuns(cluster: Cluster, instance: InstanceName): Promise<PlanRun[]> {
  const runs = await withRunsQuery(instance, (query) => cluster.list<PlanRun>(query));
  return runs.filter(({ spec }) => spec.instance === instance.name);
}

/** Writes the status of a run that no executor drives. Undefined if the run changed meanwhile. */
export async function writeIdle(
  cluster: Cluster,
  run: PlanRun,
  status: PlanRunStatus,
): Promise<PlanRun | undefined> {
  try {
    const queuedAs = run.status?.queuedAs ?? run.metadata.resourceVersion;
    return await cluster.replaceStatus<PlanRun>({ ...run, status: { ...status, queuedAs } });
  } catch (error) {
    if (isConflict(error) || isNotFound(error)) return undefined;
    throw error;
  }
}

/** Ends a run without executing it. Undefined if it changed meanwhile. */
export function endUnexecuted(
  cluster: Cluster,
  run: PlanRun,
  state: 'FAILED' | 'CANCELLED',
  message: string,
): Promise<PlanRun | undefined> {
  return writeIdle(cluster, run, endedStatus(run, state, message, cluster.now()));
}

export function endedStatus(run: PlanRun, state: State, message: string, now: number): PlanRunStatus {
  const status: PlanRunStatus = structuredClone(run.status ?? { state });
  endRun(status, state, now, message);
  return status;
}

/** Records why a run has not started, or ends it if it was cancelled. It writes only what has changed. */
export async function notePending(cluster: Cluster, run: PlanRun, message: string): Promise<void> {
  if (hasStarted(run)) return;
  if (run.spec.cancel) await endUnexecuted(cluster, run, 'CANCELLED', 'cancelled before it began');
  else if (run.status?.message !== message) await writeIdle(cluster, run, { state: 'PENDING', message });
}

/** Gives a run that someone else created the labels by which people look for it, and marks it as begun. */
export async function labelRun(cluster: Cluster, run: PlanRun): Promise<PlanRun> {
  const labels = runLabels(run.spec.instance, run.spec.plan);
  const complete = Object.entries(labels).every(([key, value]) => run.metadata.labels?.[key] === value);
  const annotations = missingMark(run);
  if (complete && !annotations) return run;
  return cluster.patch<PlanRun>(refOf(run), { metadata: { labels, annotations } });
}
