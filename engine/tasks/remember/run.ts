// This module runs a Remember task.
import type { RememberTask } from '../../../schemas/generated/operator.ts';
import type { TaskKind } from '../task.ts';
import { changesOf } from './values.ts';

export const remember: TaskKind<RememberTask> = {
  async run(task, context) {
    const { executionId, instance } = context.run;
    // An earlier task that is not stored as complete would run again after a crash, and would see the new state.
    await context.checkpoint({});
    await context.run.uninterrupted(() =>
      instance.state.remember(executionId, (state) => {
        // A run that was paused meanwhile must leave the state to the preempting run.
        context.signal.throwIfAborted();
        const changes = changesOf(task, state, context);
        instance.assertNotOutdated?.(task, changes, state);
        return changes;
      }),
    );
    await instance.state.labelPods(context.cluster);
    return { message: `stored ${Object.keys(task.spec).join(', ')}` };
  },
  // The state may have changed just before the task was stopped.
  stop: (_task, context) => context.run.instance.state.labelPods(context.cluster),
};
