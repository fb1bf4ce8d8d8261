// This module runs a Scale task.
import type { ScaleTask } from '../../../schemas/generated/operator.ts';
import { refOf } from '../../api/kube-object.ts';
import type { StatefulSet } from '../../health/built-in-kinds.ts';
import { describeDeletion } from '../../health/deletion.ts';
import { isObserved, UNOBSERVED } from '../../health/status/generation.ts';
import { availabilityLag, troubleOfMembers } from '../../health/kinds/stateful-set.ts';
import { membersOf } from '../../health/kinds/stateful-set-pods.ts';
import type { Trouble } from '../../health/trouble.ts';
import { isConflict } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import { podsOf, withCauses } from '../../objects/observing/gather-evidence.ts';
import type { Scope } from '../../template/scope.ts';
import { counted } from '../../util/counted.ts';
import { findOwnSet, missingSet } from '../common/own-stateful-set.ts';
import { SpecFields } from '../common/spec-fields.ts';
import { TaskFailure, type TaskContext, type TaskKind } from '../task.ts';

export const scale: TaskKind<ScaleTask> = {
  async run(task, context) {
    const name = new SpecFields(task, context).name('statefulSet', task.spec.statefulSet);
    const sizeIn = (scope: Scope): number =>
      new SpecFields(task, { package: context.package, scope }).count('replicas', task.spec.replicas);
    const replicas =
      (await context.run.instance.sizeFor?.(name, context.scope, sizeIn)) ?? sizeIn(context.scope);
    const written = await setReplicas(name, replicas, context);
    if (!written) {
      if (replicas > 0) throw missingSet(name);
      return { message: `there is no StatefulSet ${name}` };
    }
    context.run.applied.scaled(written, context.run.timeout);
    const { interference } = await context.cluster.until(
      async (view) => {
        const set = await view.get<StatefulSet>(refOf(written));
        if (!set || set.metadata.uid !== written.metadata.uid) return { interference: 'deleted' };
        if (set.spec.replicas !== replicas) return { interference: `scaled to ${set.spec.replicas}` };
        const obstacle = await obstacleOf(set, view);
        if (!obstacle) return {};
        context.report(`StatefulSet ${name}: scaling to ${replicas}: ${obstacle.reason}`, obstacle.problem);
        return undefined;
      },
      { confirm: true },
    );
    if (interference) {
      throw new TaskFailure(
        `StatefulSet ${name} was ${interference} by someone else while scaling to ${replicas}`,
      );
    }
    await context.run.instance.state.labelPods(context.cluster);
    return { message: `StatefulSet ${name} has ${counted(replicas, 'ready pod')}` };
  },
};

async function setReplicas(
  name: string,
  replicas: number,
  context: TaskContext,
): Promise<StatefulSet | undefined> {
  const { cluster, owner } = context;
  for (;;) {
    const set = await findOwnSet(name, cluster, context);
    if (!set || set.spec.replicas === replicas) return set;
    // The resourceVersion ties the change to the very object whose owner was checked.
    const change = { metadata: { resourceVersion: set.metadata.resourceVersion }, spec: { replicas } };
    try {
      return await cluster.patch<StatefulSet>(refOf(set), change, { fieldManager: owner.fieldManager });
    } catch (error) {
      if (!isConflict(error)) throw error;
    }
  }
}

// Outdated pods do not block the task, because a plan may scale first and roll afterwards.
async function obstacleOf(set: StatefulSet, view: View): Promise<Trouble | undefined> {
  if (set.metadata.deletionTimestamp) return { reason: describeDeletion(set) };
  if (!isObserved(set)) return UNOBSERVED;
  const pods = await podsOf(set, view);
  const members = membersOf(set, pods);
  if (troubleOfMembers(set, members, { pods }))
    return troubleOfMembers(set, members, await withCauses(set, pods, view));
  const reason = availabilityLag(set, members.replicas);
  return reason ? { reason } : undefined;
}
