// This module runs an Assert task.
import type { AssertTask } from '../../package/package.ts';
import { evaluateCondition } from '../../template/cel/evaluate.ts';
import { scopeForMessage, TaskFailure, type TaskKind } from '../task.ts';

export const assert: TaskKind<AssertTask> = {
  async run({ spec }, { scope, package: { templates } }) {
    if (evaluateCondition(spec.that, scope)) return {};
    throw new TaskFailure(
      spec.message
        ? templates.renderText(spec.message, scopeForMessage(scope))
        : `it is not true that ${spec.that}`,
    );
  },
};
