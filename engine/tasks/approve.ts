import type { ApproveTask } from '../package/package.ts';
import type { TaskKind } from './task.ts';

export const approve: TaskKind<ApproveTask> = {
  async run({ spec }, context) {
    const { scope, run } = context;
    context.report(
      spec.message ? context.package.templates.renderText(spec.message, scope) : 'awaiting approval',
    );
    await run.approved();
    return { message: 'approved' };
  },
};
