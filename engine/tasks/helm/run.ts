// This module runs a Helm task. Its code is loaded only for a package that has a chart.
import type { HelmTask } from '../../package/package.ts';
import type { TaskKind } from '../task.ts';

export const helm: TaskKind<HelmTask> = {
  async run({ spec }, context) {
    if (!spec.hooks) return (await import('./roll-out.ts')).rollOut(spec, context);
    const { runDeleteHooks, runTests } = await import('./hooks/installed.ts');
    return spec.hooks === 'test' ? runTests(spec, context) : runDeleteHooks(spec, context);
  },
  stop: async (_task, context) => (await import('./roll-out.ts')).stop(context),
};
