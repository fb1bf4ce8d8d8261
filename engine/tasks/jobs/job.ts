// This module takes one Job of an Apply task from its creation to its recorded result.
import { labelValue } from '../../api/derived-name.ts';
import type { JobRecord } from '../../api/kplan-objects.ts';
import { type KubeObject, nameOf, refOf } from '../../api/kube-object.ts';
import { Annotation, Label } from '../../api/labels.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import type { Verdict } from '../../health/verdict.ts';
import { isNotFound } from '../../kube/errors.ts';
import { assess } from '../../objects/observing/assess.ts';
import { isJob, type Yielded } from '../../objects/inventory.ts';
import { jobName } from '../../objects/job-name.ts';
import { currentOf, reasonAbout } from '../../objects/observing/observe.ts';
import { ownedSelector } from '../../objects/owner.ts';
import { deleteObjects } from '../../objects/removing/remove.ts';
import { createOnce } from '../../objects/write.ts';
import { timestamp } from '../../plan/pass.ts';
import { isJsonObject, type JsonObject } from '../../util/json.ts';
import { type StopResult, type TaskContext, TaskFailure } from '../task.ts';
import type { Report } from '../tools.ts';
import { LastFailure } from './last-failure.ts';
import { assertNoLeftovers, awaitStopped } from './leftovers.ts';
import { collectJobLog, outputsOf, podsOfJob } from './result.ts';

/** This is what a task records of a Job. The run adds where the Job belongs. */
export type JobFacts = Parameters<TaskContext['run']['recordJob']>[0];

/** These say how to read a Job's result. */
export interface JobOptions {
  /** False for a chart's Job, whose termination message is free text. */
  outputs?: boolean;
}

/** Velero would restore a failed or running Job, and its running pod, without a status. They would then run again. */
const NOT_BACKED_UP = { 'velero.io/exclude-from-backup': 'true' };

/** Gives the Job the name and labels of this execution, in place. */
export function nameForExecution({ object: job, template }: Yielded, context: TaskContext): void {
  const { run } = context;
  job.metadata.name = jobName(job, run.executionId);
  markForExecution({ object: job, template }, context);
}

/** Gives the Job the labels of this execution, in place. Its TTL is set only after its result is recorded. */
export function markForExecution({ object: job, template }: Yielded, { run }: TaskContext): void {
  const { metadata, spec } = job;
  const pod = podTemplateOf(job);
  if (pod) pod.metadata = { ...pod.metadata, labels: { ...NOT_BACKED_UP, ...pod.metadata?.labels } };
  metadata.labels = {
    ...NOT_BACKED_UP,
    ...metadata.labels,
    [Label.run]: labelValue(run.name),
    [Label.template]: labelValue(template),
    [Label.execution]: run.executionId,
  };
  if (isJsonObject(spec) && Number.isInteger(spec.ttlSecondsAfterFinished)) {
    metadata.annotations = {
      ...metadata.annotations,
      [Annotation.ttl]: JSON.stringify(spec.ttlSecondsAfterFinished),
    };
    delete spec.ttlSecondsAfterFinished;
  }
}

export function isRecorded(job: KubeObject, context: TaskContext): boolean {
  return recordOf(job, context) !== undefined;
}

export function recordOf({ metadata }: KubeObject, { run, owner }: TaskContext): JobRecord | undefined {
  return run.jobs().find(
    // A chart's hook can run twice under one name.
    ({ name, namespace = owner.namespace, uid }) =>
      name === metadata.name && namespace === metadata.namespace && uid === (metadata.uid ?? uid),
  );
}

export function newRecord({ metadata }: KubeObject, { owner, cluster }: TaskContext): JobFacts {
  // The server's timestamp has whole seconds only.
  const created = Date.parse(metadata.creationTimestamp ?? '');
  const justNow = !(cluster.now() - created > 2000);
  return {
    name: metadata.name,
    namespace: metadata.namespace === owner.namespace ? undefined : metadata.namespace,
    uid: metadata.uid ?? '',
    startedAt: timestamp(justNow ? cluster.now() : created),
  };
}

/** A Job that the run has recorded is never created again, even if it has been deleted. */
export async function startJob(job: KubeObject, context: TaskContext): Promise<void> {
  if (recordOf(job, context)) return;
  context.run.makeRoomForJob();
  assertNoLeftovers(await findJobs(Label.execution, context), context);
  const created = await context.run.uninterrupted((cluster) => createOnce(cluster, job, context.owner));
  await context.run.recordJob(newRecord(created, context));
}

/** Waits for a started Job, records its result, and returns its outputs. */
export async function finishJob(
  job: KubeObject,
  context: TaskContext,
  report: Report,
  options: JobOptions = {},
): Promise<JsonObject> {
  const started = recordOf(job, context);
  if (!started) throw new Error(`${nameOf(job)} was not started`);
  if (!started.result)
    await context.run.recordJob(await awaitResult(job, started, { ...options, report }, context));
  const { result, reason, log, outputs } = recordOf(job, context) ?? started;
  if (result !== 'Vanished') await restoreTtl(job, context);
  if (result !== 'Succeeded') throw new TaskFailure(`${nameOf(job)}: ${reason}`, { log });
  if (reason) throw new TaskFailure(reason, { log });
  return outputs ?? {};
}

async function awaitResult(
  job: KubeObject,
  started: JobFacts,
  { report, ...options }: JobOptions & { report: Report },
  context: TaskContext,
): Promise<JobFacts> {
  const { cluster } = context;
  const written = { ref: refOf(job), uid: started.uid, generation: 0 };
  const lastFailure = new LastFailure(context);
  const ended = await cluster.until(async (view) => {
    const live = await currentOf(
      written,
      await view.get(written.ref, context.run.instance.watchSelector),
      cluster,
    );
    if (!live) return 'vanished';
    const verdict = await assess(live, view);
    if (verdict.state !== 'waiting') return { live, verdict };
    report(reasonAbout(live, verdict), verdict.problem);
    await lastFailure.look(live, view);
    return undefined;
  });
  if (ended !== 'vanished') {
    const seen = ended.verdict.state === 'failed' ? lastFailure.facts : undefined;
    return { ...started, ...seen, ...(await resultOf(ended.live, ended.verdict, context, options)) };
  }
  const finishedAt = timestamp(cluster.now());
  return { ...started, result: 'Vanished', finishedAt, reason: 'was deleted before its result was recorded' };
}

/** A succeeded Job has a `reason` only if its outputs are unusable, which fails the task all the same. */
async function resultOf(
  job: KubeObject,
  verdict: Verdict,
  context: TaskContext,
  options: JobOptions = {},
): Promise<Partial<JobFacts>> {
  const succeeded = verdict.state === 'healthy';
  const pods = await podsOfJob(job, context);
  const unknown = await context.secrets.learn(pods);
  const facts = {
    finishedAt: timestamp(context.cluster.now()),
    ...(await collectJobLog(pods, { succeeded, unknown }, context)),
  };
  if (verdict.state === 'waiting')
    return { ...facts, result: 'Stopped', reason: `stopped while ${verdict.reason}` };
  // The pods' watch may have lagged behind the Job's, so the cause is read again.
  if (!succeeded) return { ...facts, result: 'Failed', reason: (await assess(job, context.cluster)).reason };
  if (options.outputs === false) return { ...facts, result: 'Succeeded' };
  if (pods.length === 0) context.warn(`${nameOf(job)} succeeded, but its pods, log and outputs are gone`);
  try {
    const outputs = outputsOf(job, pods);
    if (unknown) context.secrets.distrust(outputs);
    return { ...facts, result: 'Succeeded', outputs: Object.keys(outputs).length > 0 ? outputs : undefined };
  } catch (error) {
    if (!(error instanceof TaskFailure)) throw error;
    return { ...facts, result: 'Succeeded', reason: error.message };
  }
}

async function restoreTtl(job: KubeObject, { cluster, owner }: TaskContext): Promise<void> {
  const ttl = job.metadata.annotations?.[Annotation.ttl];
  if (ttl === undefined) return;
  try {
    const patch = { spec: { ttlSecondsAfterFinished: Number(ttl) } };
    await cluster.patch(refOf(job), patch, { fieldManager: owner.fieldManager });
  } catch (error) {
    if (!isNotFound(error)) throw error;
  }
}

/** Returns the Instance's Jobs that have `label`, from every namespace in which it has created Jobs. */
export async function findJobs(label: string, context: TaskContext): Promise<KubeObject[]> {
  const labelSelector = `${ownedSelector(context.owner)},${label}`;
  const lists = context.run.instance.inventory
    .entries()
    .filter(isJob)
    .map(({ apiVersion, kind, namespace }) =>
      context.cluster.list({ apiVersion, kind, namespace, labelSelector }),
    );
  return (await Promise.all(lists)).flat();
}

/** Records what this execution's Jobs have done so far, and ends those that still run. */
export async function stopJobs(context: TaskContext): Promise<StopResult> {
  const { cluster, run } = context;
  const jobs = await findJobs(`${Label.execution}=${run.executionId}`, context);
  for (const job of jobs) {
    const record = recordOf(job, context) ?? newRecord(job, context);
    if (!record.result)
      await run.recordJob({ ...record, ...(await resultOf(job, await assess(job, cluster), context)) });
    if (recordOf(job, context)?.result !== 'Stopped') await restoreTtl(job, context);
  }
  for (const record of run.jobs().filter(({ result }) => !result)) {
    await run.recordJob({
      ...record,
      result: 'Vanished',
      reason: 'was deleted before its result was recorded',
    });
  }
  const stopped = jobs.filter((job) => recordOf(job, context)?.result === 'Stopped');
  return awaitStopped(await deleteObjects(cluster, stopped), context);
}
