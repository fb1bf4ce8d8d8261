// Follows the logs of all of a run's Jobs at once, so that one Job does not hold back those that run beside it.
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import pLimit from 'p-limit';
import { isFinished, type PlanRun } from '../../api/kplan-objects.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import { requirePackage } from '../../operations/lookup.ts';
import { followJob } from '../../operations/run-logs.ts';
import { watchRun } from '../../operations/waiting/watch-run.ts';
import { InputError } from '../../util/errors.ts';
import { type Redact, redactorOf } from '../../util/redact.ts';
import { findRun } from '../runs.ts';
import type { JobLogEvent } from '../types/live.ts';
import type { RunRequest } from '../types/requests.ts';
import { chartValueTexts } from './chart-values.ts';

const PARALLEL_ENDED_JOBS = 4;

/** Without the right to read Secrets, only the recorded lines are read, which the run has masked. */
async function valueMaskOf(cluster: Cluster, { metadata, spec, status }: PlanRun): Promise<Redact> {
  const values = status?.inputs?.values;
  if (!values?.secrets) return redactorOf([]);
  try {
    const pkg = await requirePackage(cluster, values.operatorVersion);
    return redactorOf(await chartValueTexts(cluster, { ...metadata, name: spec.instance }, pkg, values));
  } catch (error) {
    if (isForbidden(error) || error instanceof InputError) return redactorOf([]);
    throw error;
  }
}

export async function* watchLogs(connection: Cluster, request: RunRequest): AsyncGenerator<JobLogEvent> {
  const first = await findRun(connection, request);
  yield { type: 'found' };
  const left = new AbortController();
  const cluster = connection.with({ signal: left.signal });
  const merged = new PassThrough({ objectMode: true }).setMaxListeners(0);
  const fail = (error: unknown): void => void merged.destroy(error as Error);
  let mask: Promise<Redact> | undefined;
  const copy = async (run: PlanRun, index: number, jobUid: string): Promise<void> => {
    const redact = await (mask ??= valueMaskOf(cluster, run));
    for await (const event of followJob(cluster, run, index)) {
      if (event.type !== 'source' && event.type !== 'line') continue;
      const tagged: JobLogEvent =
        event.type === 'line'
          ? { type: 'line', jobUid, text: redact(event.text) }
          : { type: 'source', jobUid, source: event.source };
      if (!merged.write(tagged)) await once(merged, 'drain', { signal: left.signal });
    }
  };
  const limit = pLimit(PARALLEL_ENDED_JOBS);
  const copies: Promise<void>[] = [];
  const copyNewJobs = (run: PlanRun): boolean => {
    for (const { uid, result } of run.status?.jobs?.slice(copies.length) ?? []) {
      const index = copies.length;
      copies.push((result ? limit(copy, run, index, uid) : copy(run, index, uid)).catch(fail));
    }
    return isFinished(run.status?.state);
  };
  (copyNewJobs(first) ? Promise.resolve() : watchRun(cluster, first, copyNewJobs))
    .then(() => Promise.all(copies))
    .then(() => merged.end(), fail);
  try {
    yield* merged as AsyncIterable<JobLogEvent>;
  } finally {
    left.abort();
  }
}
