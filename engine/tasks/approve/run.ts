// This module runs an Approve task.
import type { ApproveTask } from '../../package/package.ts';
import { scopeForMessage, type TaskKind } from '../task.ts';

export const approve: TaskKind<ApproveTask> = {
  async run({ spec }, context) {
    const { scope, run } = context;
    context.report(
      spec.message
        ? context.package.templates.renderText(spec.message, scopeForMessage(scope))
        : 'awaiting approval',
    );
    await run.approved();
    return { message: 'approved' };
  },
};
