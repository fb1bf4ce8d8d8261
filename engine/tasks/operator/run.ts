// This module runs an Operator task.
import { childName, childParameters } from '../../package/children.ts';
import type { OperatorTask } from '../../package/package.ts';
import { InputError } from '../../util/errors.ts';
import type { TaskKind } from '../task.ts';
import { childOfOperator } from './definition.ts';

export const operator: TaskKind<OperatorTask> = {
  async run(task, context) {
    const child = context.package.children.get(task.spec.package);
    if (!child) throw new InputError(`the package ${task.spec.package} is not part of this OperatorVersion`);
    const name = childName(childOfOperator(task), context);
    const parameters = childParameters(childOfOperator(task), child, context);
    await context.run.instance.rollOutChild({ name, task: task.name, package: child, parameters }, context);
    return { message: `Instance ${name} is rolled out` };
  },
  async stop(task, context) {
    if (context.progress())
      await context.run.instance.cancelChild(childName(childOfOperator(task), context), context);
  },
};
