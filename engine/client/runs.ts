// The client's methods for the existing runs of one Instance.
import { isFinished, type PlanRun } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import { chooseRun, hasExecutor, historyOf, requireInstance, requireRun } from '../operations/lookup.ts';
import type { LogEvent, Outcome, RunOptions } from '../operations/outcome.ts';
import { watchRun } from '../operations/waiting/watch-run.ts';
import type { CancelRequest, InstanceRequest, RunRequest } from './types/requests.ts';
import type { Status } from './types/results.ts';
import { SecretFilter } from './secret-filter.ts';

export async function status(cluster: Cluster, request: RunRequest): Promise<Status> {
  const instance = await requireInstance(cluster, request.instance);
  const run = chooseRun(instance, await historyOf(cluster, instance), request.run);
  const filter = new SecretFilter(cluster);
  const shown = { instance: await filter.instance(instance), run: run && (await filter.run(run)) };
  if (isFinished(run?.status?.state)) return shown;
  // Users who may only view runs cannot read Leases.
  return { ...shown, hasExecutor: await hasExecutor(cluster, instance).catch(() => undefined) };
}

export async function history(cluster: Cluster, request: InstanceRequest): Promise<PlanRun[]> {
  const runs = await historyOf(cluster, await requireInstance(cluster, request.instance));
  const filter = new SecretFilter(cluster);
  return Promise.all(runs.map((run) => filter.run(run)));
}

export async function hasController(cluster: Cluster, request: InstanceRequest): Promise<boolean> {
  const { chooseExecutor } = await import('../operations/waiting/choose-executor.ts');
  const instance = await requireInstance(cluster, request.instance);
  return (await chooseExecutor(cluster, instance, () => {})) === 'controller';
}

export async function findRun(cluster: Cluster, request: RunRequest): Promise<PlanRun> {
  return requireRun(cluster, await requireInstance(cluster, request.instance), request.run);
}

export async function follow(
  cluster: Cluster,
  request: RunRequest,
  options: Pick<RunOptions, 'signal' | 'onRun'> = {},
): Promise<PlanRun> {
  const { signal } = options;
  const filter = new SecretFilter(cluster);
  const first = await findRun(cluster, request);
  let latest = await filter.run(first);
  try {
    await watchRun(cluster.with({ signal }), first, async (run) => {
      latest = await filter.run(structuredClone(run));
      options.onRun?.(latest);
      return isFinished(run.status?.state);
    });
  } catch (error) {
    if (!signal?.aborted) throw error;
  }
  return latest;
}

export async function* logs(
  cluster: Cluster,
  request: RunRequest,
  options?: { follow?: boolean },
): AsyncGenerator<LogEvent> {
  const { runLogs } = await import('../operations/run-logs.ts');
  yield* runLogs(cluster, await findRun(cluster, request), options);
}

/** A resume or a cancel may concern a run that someone else has created, with a secret in its arguments. */
async function filtered(cluster: Cluster, outcome: Outcome): Promise<Outcome> {
  const filter = new SecretFilter(cluster);
  const runs = await Promise.all(outcome.runs.map((run) => filter.run(run)));
  const { earlierRun } = outcome;
  return { ...outcome, runs, ...(earlierRun && { earlierRun: await filter.run(earlierRun) }) };
}

export async function resume(cluster: Cluster, request: RunRequest, options?: RunOptions): Promise<Outcome> {
  const { resumeRun } = await import('../operations/resume.ts');
  return filtered(cluster, await resumeRun(cluster, request, options));
}

export async function cancel(
  cluster: Cluster,
  request: CancelRequest,
  options?: RunOptions,
): Promise<Outcome> {
  const { cancelRun } = await import('../operations/cancel.ts');
  const { shownRun } = await import('../operations/shown-run.ts');
  const onRun = (run: PlanRun): void => options?.onRun?.(shownRun(run));
  return filtered(cluster, await cancelRun(cluster, request, { ...options, onRun }));
}
