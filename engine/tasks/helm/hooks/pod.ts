// This module takes a hook that is a bare Pod to its result. The run records it as it records a Job, with its log.
import { type KubeObject, nameOf, refOf } from '../../../api/kube-object.ts';
import type { Pod } from '../../../health/built-in-kinds.ts';
import { assess } from '../../../objects/observing/assess.ts';
import { currentOf, reasonAbout } from '../../../objects/observing/observe.ts';
import { deleteObjects } from '../../../objects/removing/remove.ts';
import { timestamp } from '../../../plan/pass.ts';
import { type JobFacts, newRecord, recordOf } from '../../jobs/job.ts';
import { collectJobLog } from '../../jobs/result.ts';
import { type TaskContext, TaskFailure } from '../../task.ts';

export function phaseOf(pod: KubeObject): string | undefined {
  return (pod as Pod).status?.phase;
}

function hasEnded(pod: KubeObject): boolean {
  return phaseOf(pod) === 'Succeeded' || phaseOf(pod) === 'Failed';
}

async function resultOf(pod: KubeObject, context: TaskContext): Promise<Partial<JobFacts>> {
  const succeeded = phaseOf(pod) === 'Succeeded';
  const unknown = await context.secrets.learn([pod as Pod]);
  const facts = {
    finishedAt: timestamp(context.cluster.now()),
    ...(await collectJobLog([pod as Pod], { succeeded, unknown }, context)),
  };
  if (succeeded) return { ...facts, result: 'Succeeded' };
  if (!hasEnded(pod)) return { ...facts, result: 'Stopped', reason: 'stopped before it had ended' };
  return { ...facts, result: 'Failed', reason: (await assess(pod, context.cluster)).reason };
}

async function awaitResult(pod: KubeObject, uid: string, context: TaskContext): Promise<Partial<JobFacts>> {
  const { cluster, run } = context;
  const written = { ref: refOf(pod), uid, generation: 0 };
  const ended = await cluster.until(async (view) => {
    const live = await currentOf(written, await view.get(written.ref, run.instance.watchSelector), cluster);
    if (!live || hasEnded(live)) return live ?? 'vanished';
    const verdict = await assess(live, view);
    if (verdict.state === 'healthy') context.report(`${nameOf(live)}: running`);
    else context.report(reasonAbout(live, verdict), verdict.problem);
    return undefined;
  });
  if (ended !== 'vanished') return resultOf(ended, context);
  return { result: 'Vanished', reason: 'was deleted before its result was recorded' };
}

/** `start` is called only if the run has no record of the Pod. */
export async function finishPod(
  pod: KubeObject,
  context: TaskContext,
  start: () => Promise<KubeObject>,
): Promise<void> {
  const { run } = context;
  let record: JobFacts | undefined = recordOf(pod, context);
  if (!record) {
    run.makeRoomForJob();
    await run.recordJob((record = newRecord(await start(), context)));
  }
  if (!record.result)
    await run.recordJob((record = { ...record, ...(await awaitResult(pod, record.uid, context)) }));
  if (record.result !== 'Succeeded')
    throw new TaskFailure(`${nameOf(pod)}: ${record.reason}`, { log: record.log });
}

/** Records what the Pod has done so far, and ends it if it still runs. */
export async function stopPod(pod: KubeObject, context: TaskContext): Promise<void> {
  const known = context.run.jobs().find(({ uid }) => uid === pod.metadata.uid);
  if (known?.result && known.result !== 'Vanished' && hasEnded(pod)) return;
  await context.run.recordJob({ ...newRecord(pod, context), ...(await resultOf(pod, context)) });
  if (!hasEnded(pod)) await deleteObjects(context.cluster, [pod]);
}
