// This module runs an ExpandVolumes task.
import type { ExpandVolumesTask } from '../../../schemas/generated/operator.ts';
import type { ObjectRef } from '../../api/kube-object.ts';
import { parseQuantity } from '../../api/quantity.ts';
import type { StatefulSet } from '../../health/built-in-kinds.ts';
import { describeDeletion } from '../../health/deletion.ts';
import { onAbort } from '../../util/abort.ts';
import { findOwnSet } from '../common/own-stateful-set.ts';
import { SpecFields } from '../common/spec-fields.ts';
import { type TaskContext, TaskFailure, type TaskKind, type TaskResult } from '../task.ts';
import { bytesOf, canLowerTo, growClaims, type Growth } from './grow-claims.ts';
import { finishRecreation, recreate } from './recreate-stateful-set.ts';

/** Even a forced cancel waits this long, so that the pods get their StatefulSet back. */
const FORCED_STOP_MS = 10_000;

export const expandVolumes: TaskKind<ExpandVolumesTask> = {
  async run(task, context) {
    const fields = new SpecFields(task, context);
    const name = fields.name('statefulSet', task.spec.statefulSet);
    const growth: Growth = {
      claim: fields.name('claim', task.spec.claim),
      size: fields.name('size', task.spec.size),
    };
    if (!((parseQuantity(growth.size) ?? 0) > 0)) {
      throw fields.invalid('size', 'must be a quantity above zero, such as 20Gi', growth.size);
    }
    return expandClaims({ name }, growth, context);
  },
  stop: (_task, context) => stopExpanding(context),
};

export async function expandClaims(
  which: Pick<ObjectRef, 'name' | 'namespace'>,
  growth: Growth,
  context: TaskContext,
): Promise<TaskResult> {
  const { name } = which;
  // The last pass finds that the template has the size, and grows any claim that was created meanwhile.
  for (;;) {
    await finishRecreation(context);
    const set = await findOwnSet(which, context.cluster, context);
    if (!set) return { message: `there is no StatefulSet ${name} yet` };
    if (set.metadata.deletionTimestamp)
      throw new TaskFailure(`StatefulSet ${name} is ${describeDeletion(set)}`);
    const grown = await withSize(set, growth, context);
    await growClaims(set, growth, context);
    if (!grown) return { message: `StatefulSet ${name}: claims ${growth.claim} are at ${growth.size}` };
    await recreate(grown, context);
  }
}

/** Gives the pods their StatefulSet back, if it was deleted. */
export async function stopExpanding(context: TaskContext): Promise<void> {
  const timeLimit = new AbortController();
  const giveUp = (): void => timeLimit.abort(new Error('the StatefulSet may not have been recreated'));
  const startClock = (): void => void setTimeout(giveUp, FORCED_STOP_MS).unref();
  const { forced } = context.run;
  if (forced.aborted) startClock();
  const stopListening = onAbort([forced], startClock);
  const cluster = context.cluster.with({ signal: timeLimit.signal });
  await finishRecreation({ ...context, cluster }).finally(stopListening);
}

/** Returns a copy of the set whose claim template requests the size, or undefined if it does already. */
async function withSize(
  set: StatefulSet,
  growth: Growth,
  context: TaskContext,
): Promise<StatefulSet | undefined> {
  const { claim, size } = growth;
  const copy = structuredClone(set);
  const templates = copy.spec.volumeClaimTemplates ?? [];
  const template = templates.find(({ metadata }) => metadata.name === claim);
  const subject = `StatefulSet ${set.metadata.name}`;
  if (!template) {
    const known = templates.map(({ metadata }) => metadata.name).join(', ') || 'none';
    throw new TaskFailure(`${subject} has no claim template ${claim}: it has ${known}`, { permanent: true });
  }
  const { resources } = template.spec;
  const present = resources?.requests?.storage;
  if (bytesOf(present) === bytesOf(size)) return undefined;
  if (bytesOf(present) > bytesOf(size) && !(await canLowerTo(set, growth, context))) {
    const message = `${subject}: cannot shrink claims ${claim} from ${present} to ${size}: a volume can only grow`;
    throw new TaskFailure(message, { permanent: true });
  }
  template.spec.resources = { ...resources, requests: { ...resources?.requests, storage: size } };
  return copy;
}
