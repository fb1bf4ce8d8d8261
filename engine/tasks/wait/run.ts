// This module runs a Wait task.
import type { WaitTask } from '../../../schemas/generated/operator.ts';
import { UnservedKindError } from '../../kube/errors.ts';
import { SpecFields } from '../common/spec-fields.ts';
import {
  evaluateOutputs,
  type Found,
  foundIn,
  locate,
  readTarget,
  renderTarget,
  type Target,
} from '../common/target.ts';
import { type TaskContext, TaskFailure, type TaskKind, type TaskResult } from '../task.ts';
import { judgeFound } from './verdict.ts';

export const wait: TaskKind<WaitTask> = {
  async run(task, context) {
    const fields = new SpecFields(task, context);
    const optional = fields.flag('optional', task.spec.optional);
    const target = renderTarget(task.spec, fields, context);
    try {
      return await watch(task, await locate(target, context), optional, context);
    } catch (error) {
      if (!optional || !(error instanceof UnservedKindError)) throw error;
      return absent(task, foundIn(target, []), context);
    }
  },
};

async function watch(
  task: WaitTask,
  target: Target,
  optional: boolean,
  context: TaskContext,
): Promise<TaskResult> {
  // A failure is returned and not thrown, so that it too is confirmed against the live objects.
  const { found, verdict } = await context.cluster.until(
    async (view) => {
      const seen = await readTarget(target, view);
      if (optional && seen.objects.length === 0) return { found: seen };
      const judged = await judgeFound(seen, task.spec, { view, context });
      if (judged.state !== 'waiting') return { found: seen, verdict: judged };
      context.report(judged.reason, judged.problem);
      return undefined;
    },
    { confirm: true },
  );
  if (!verdict) return absent(task, found, context);
  if (verdict.state === 'failed') throw new TaskFailure(verdict.reason);
  if (verdict.warning) context.warn(verdict.warning);
  return { message: verdict.reason, outputs: evaluateOutputs(task.spec.outputs, found, context) };
}

function absent({ spec }: WaitTask, found: Found, context: TaskContext): TaskResult {
  return { message: `there is no ${found.subject}`, outputs: evaluateOutputs(spec.outputs, found, context) };
}
