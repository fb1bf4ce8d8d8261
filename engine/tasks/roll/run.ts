// This module runs a Roll task.
import type { RollTask } from '../../../schemas/generated/operator.ts';
import { updatesOnDelete } from '../../health/kinds/stateful-set-pods.ts';
import { isConflict } from '../../kube/errors.ts';
import { podsOf } from '../../objects/observing/gather-evidence.ts';
import { refreshBeforeRoll } from '../apply/refresh-config.ts';
import { leaveCommand } from '../commands/earlier.ts';
import { findOwnSet, missingSet } from '../common/own-stateful-set.ts';
import { type TaskContext, TaskFailure, type TaskKind } from '../task.ts';
import { duePods } from './next-move.ts';
import { progressOf, storeProgress } from './progress.ts';
import { Roller } from './roller.ts';
import { type RollSpec, specOf } from './spec.ts';

export const roll: TaskKind<RollTask> = {
  async run(task, context) {
    const spec = specOf(task, context);
    await begin(spec, context);
    await refreshBeforeRoll(spec.name, context);
    const roller = new Roller(spec, context);
    for (;;) {
      try {
        const result = await roller.advance();
        if (result) return result;
      } catch (error) {
        // An object changed after it was read, so the decision is made again.
        if (!isConflict(error)) throw error;
      }
    }
  },
  stop: (_task, context) => leaveCommand(context, true),
};

/** With `all`, stores the UIDs of the pods to replace, so that each is replaced exactly once. */
async function begin(spec: RollSpec, context: TaskContext): Promise<void> {
  const set = await findOwnSet(spec.name, context.cluster, context);
  if (!set) throw missingSet(spec.name);
  if (!updatesOnDelete(set)) assertNeedsNoOrder(spec);
  const skipsHooks = !updatesOnDelete(set) && (spec.before ?? spec.after ?? spec.last) !== undefined;
  if (!spec.all && !skipsHooks) return;
  const pods = await podsOf(set, context.cluster);
  if (skipsHooks && (!spec.all || duePods({ set, pods, originals: [] }).length > 0)) {
    context.warn(
      `StatefulSet ${spec.name}: its controller replaces outdated pods itself, without before, after and last. Set updateStrategy.type to OnDelete`,
    );
  }
  if (spec.all && !progressOf(context).originals)
    await storeProgress(context, { originals: pods.map((pod) => pod.metadata.uid ?? '') });
}

function assertNeedsNoOrder({ name, lastPod, lastRole, beforeLast, afterEach }: RollSpec): void {
  if (!(lastPod ?? lastRole ?? beforeLast ?? afterEach)) return;
  const message = `StatefulSet ${name}: its controller replaces outdated pods itself, in its own order and with no plan in between. Set updateStrategy.type to OnDelete`;
  throw new TaskFailure(message, { permanent: true });
}
