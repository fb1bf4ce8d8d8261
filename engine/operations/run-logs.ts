// Reads what a run's Jobs and commands printed: from the pods while they exist, and otherwise from the run's status.
import { isFinished, type JobRecord, type PlanRun } from '../api/kplan-objects.ts';
import { stepsIn } from '../api/run-steps.ts';
import type { Pod } from '../health/built-in-kinds.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError, isForbidden } from '../kube/errors.ts';
import type { View } from '../kube/view.ts';
import { secretsOfPods } from '../objects/secrets/pod-secrets.ts';
import { FrozenValues } from '../parameters/frozen-values.ts';
import { runsJobs } from '../tasks/definitions/queries.ts';
import { compareText } from '../util/compare.ts';
import type { Json } from '../util/json.ts';
import { redactorOf } from '../util/redact.ts';
import type { LogEvent } from './outcome.ts';
import { watchRun } from './waiting/watch-run.ts';

interface Container {
  namespace: string;
  pod: string;
  container: string;
  of: Pod;
}

/** Returns undefined if any secret value of the run cannot be read, because that value could not be redacted. */
async function secretValuesOfRun(cluster: Cluster, run: PlanRun): Promise<Json[] | undefined> {
  const { values, previous, secretArgs } = run.status?.inputs ?? {};
  const keys = [values?.secrets, previous?.secrets, secretArgs].flatMap((each) => Object.values(each ?? {}));
  if (keys.length === 0) return [];
  const frozen = new FrozenValues(cluster, { name: run.spec.instance, namespace: run.metadata.namespace });
  try {
    const found = await frozen.open({
      parameters: {},
      secrets: Object.fromEntries(keys.map((key) => [key, key])),
    });
    return keys.every((key) => key in found) ? await frozen.all() : undefined;
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

/** Lists the Job's containers that have started, oldest pod first. */
async function startedContainers(view: View, run: PlanRun, job: JobRecord): Promise<Container[]> {
  const namespace = job.namespace ?? run.metadata.namespace;
  const pods = await view
    .list<Pod>({ apiVersion: 'v1', kind: 'Pod', namespace, labelSelector: `job-name=${job.name}` })
    .catch((error: unknown) => (isForbidden(error) ? [] : Promise.reject(error)));
  return pods
    .filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === job.uid))
    .sort((a, b) => compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp))
    .flatMap((of) =>
      // A sidecar is an init container that ends last, so it must not be followed first.
      [
        ...(of.status?.initContainerStatuses ?? []).filter(({ state }) => state?.terminated),
        ...(of.status?.containerStatuses ?? []),
      ]
        .filter(({ state }) => state?.running ?? state?.terminated)
        .map(({ name }) => ({ namespace, pod: of.metadata.name, container: name, of })),
    );
}

class LogReader {
  private readonly tried = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private run: PlanRun,
    private readonly follow: boolean,
  ) {}

  async *events(): AsyncGenerator<LogEvent> {
    for (let index = 0; ; index += 1) {
      await this.waitFor((run) => run.status?.jobs?.[index] !== undefined);
      if (!this.run.status?.jobs?.[index]) break;
      yield* this.eventsOfJob(index);
    }
    yield* taskEvents(this.run);
  }

  /** Reads only the Job at this position in the run's status. */
  async *eventsOfJob(index: number): AsyncGenerator<LogEvent> {
    const job = this.run.status?.jobs?.[index];
    if (job) yield* this.jobEvents(job, (run) => run.status?.jobs?.[index] ?? job);
  }

  private async waitFor(holds: (run: PlanRun, view: View) => boolean | Promise<boolean>): Promise<void> {
    if (!this.follow || isFinished(this.run.status?.state)) return;
    this.run = await watchRun(
      this.cluster,
      this.run,
      (run, view) => isFinished(run.status?.state) || holds(run, view),
    );
  }

  private async *jobEvents(job: JobRecord, recordIn: (run: PlanRun) => JobRecord): AsyncGenerator<LogEvent> {
    const values = await secretValuesOfRun(this.cluster, this.run);
    const untried = async (view: View): Promise<Container | undefined> =>
      (values ? await startedContainers(view, this.run, job) : []).find(
        ({ pod, container }) => !this.tried.has(`${pod}/${container}`),
      );
    let readLive = false;
    for (;;) {
      await this.waitFor(async (run, view) => Boolean(recordIn(run).result ?? (await untried(view))));
      const next = await untried(this.cluster);
      if (next && values) readLive = (yield* this.liveEvents(job, next, values)) || readLive;
      else if (!this.follow || isFinished(this.run.status?.state) || recordIn(this.run).result) break;
    }
    const record = recordIn(this.run);
    if (!readLive) yield* recordedEvents(record);
    yield { type: 'result', job: record };
  }

  /** Returns whether the log could be read. */
  private async *liveEvents(
    job: JobRecord,
    source: Container,
    values: Json[],
  ): AsyncGenerator<LogEvent, boolean> {
    const { namespace, pod, container } = source;
    this.tried.add(`${pod}/${container}`);
    const given = await secretsOfPods([source.of], this.cluster);
    if (given.unknown) return false;
    const redact = redactorOf([...values, ...given.values]);
    let begun = false;
    try {
      const lines = this.follow
        ? this.cluster.followLogs(namespace, pod, { container })
        : ((await this.cluster.logs(namespace, pod, { container })).match(/[^\n]*\n|[^\n]+/g) ?? []);
      for await (const line of lines) {
        if (!begun) yield { type: 'source', job, source: `container ${container} of Pod ${pod}` };
        begun = true;
        yield { type: 'line', text: redact(line.replace(/\n$/, '')) };
      }
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
    }
    return begun;
  }
}

function* recordedEvents(job: JobRecord): Generator<LogEvent> {
  const { log = [], container, logDropped } = job;
  const none = logDropped ? 'whose lines were dropped to keep the record small' : 'with no log';
  yield {
    type: 'source',
    job,
    source: log.length > 0 ? `the recorded last lines of container ${container}` : none,
  };
  for (const text of log) yield { type: 'line', text };
}

/** Lists what the other tasks recorded: the last lines of commands, and outputs. */
function taskEvents({ status }: PlanRun): LogEvent[] {
  return (status ? stepsIn(status) : []).flatMap(([step, { tasks }]) =>
    tasks
      .filter(
        ({ kind, log = [], outputs = {} }) =>
          !runsJobs({ kind }) && log.length + Object.keys(outputs).length > 0,
      )
      .map((task) => ({ type: 'task' as const, step, task })),
  );
}

export function runLogs(
  cluster: Cluster,
  run: PlanRun,
  options: { follow?: boolean } = {},
): AsyncGenerator<LogEvent> {
  return new LogReader(cluster, run, options.follow === true).events();
}

/** Follows the log of one of the run's Jobs, until that Job has ended. */
export function followJob(cluster: Cluster, run: PlanRun, index: number): AsyncGenerator<LogEvent> {
  return new LogReader(cluster, run, true).eventsOfJob(index);
}
