// This module runs a Roll task.
import type { RollTask } from '../../../schemas/generated/operator.ts';
import { updatesOnDelete } from '../../health/kinds/stateful-set-pods.ts';
import { isConflict } from '../../kube/errors.ts';
import { podsOf } from '../../objects/observing/gather-evidence.ts';
import { counted } from '../../util/counted.ts';
import { refreshBeforeRoll } from '../apply/refresh-config.ts';
import { leaveCommand } from '../commands/earlier.ts';
import { findOwnSet, missingSet } from '../common/own-stateful-set.ts';
import { SpecFields } from '../common/spec-fields.ts';
import type { TaskContext, TaskKind } from '../task.ts';
import { duePods } from './next-move.ts';
import { Roller, type RollSpec } from './roller.ts';

export const roll: TaskKind<RollTask> = {
  async run(task, context) {
    const spec = specOf(task, context);
    const originals = await begin(spec, context);
    await refreshBeforeRoll(spec.name, context);
    const roller = new Roller(spec, originals, context);
    for (;;) {
      try {
        const pods = await roller.advance();
        if (pods === undefined) continue;
        return {
          message: `StatefulSet ${spec.name}: ${counted(pods, 'pod')} ${spec.all ? 'replaced' : 'up to date'}`,
        };
      } catch (error) {
        // An object changed after it was read, so the decision is made again.
        if (!isConflict(error)) throw error;
      }
    }
  },
  stop: (_task, context) => leaveCommand(context, true),
};

function specOf(task: RollTask, context: TaskContext): RollSpec {
  const { spec } = task;
  const fields = new SpecFields(task, context);
  return {
    name: fields.name('statefulSet', spec.statefulSet),
    container: fields.optionalName('container', spec.container),
    before: spec.before && fields.command('before', spec.before),
    after: spec.after && fields.command('after', spec.after),
    last: spec.last && fields.command('last', spec.last),
    all: fields.flag('all', spec.all),
  };
}

/**
 * With `all`, returns the UIDs of the pods to replace. They are stored first, so that each is replaced exactly once.
 */
async function begin(spec: RollSpec, context: TaskContext): Promise<string[]> {
  const set = await findOwnSet(spec.name, context.cluster, context);
  if (!set) throw missingSet(spec.name);
  const skipsHooks = !updatesOnDelete(set) && (spec.before ?? spec.after ?? spec.last) !== undefined;
  if (!spec.all && !skipsHooks) return [];
  const pods = await podsOf(set, context.cluster);
  if (skipsHooks && (!spec.all || duePods({ set, pods, originals: [] }).length > 0)) {
    context.warn(
      `StatefulSet ${spec.name}: its controller replaces outdated pods itself, without before, after and last. Set updateStrategy.type to OnDelete`,
    );
  }
  if (!spec.all) return [];
  const stored = context.progress()?.originals;
  if (Array.isArray(stored)) return stored.filter((uid) => typeof uid === 'string');
  const originals = pods.map((pod) => pod.metadata.uid ?? '');
  await context.checkpoint({ originals });
  return originals;
}
