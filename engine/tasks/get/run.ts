// This module runs a Get task.
import type { GetTask } from '../../../schemas/generated/operator.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { SpecFields } from '../common/spec-fields.ts';
import { evaluateOutputs, type Found, locate, readTarget, renderTarget } from '../common/target.ts';
import { type TaskContext, TaskFailure, type TaskKind } from '../task.ts';

export const get: TaskKind<GetTask> = {
  // Errors of the read are not caught. Even a kind that is not served may be a typing mistake or an outage,
  // and a package that took it for "nothing is there" might set up a new database over the old one.
  async run(task, context) {
    const target = renderTarget(task.spec, new SpecFields(task, context), context);
    const found = await readTarget(await locate(target, context), context.cluster);
    return { message: describe(found), outputs: outputsOf(task, found, context) };
  },
};

function describe({ subject, bySelector, objects }: Found): string {
  if (objects.length === 0) return `there is no ${subject}`;
  return bySelector ? `${subject}: ${objects.length} found` : `read ${subject}`;
}

/** CEL's own error for a field of null does not say that the object is missing. */
function outputsOf({ spec }: GetTask, found: Found, context: TaskContext): JsonObject {
  try {
    return evaluateOutputs(spec.outputs, found, context);
  } catch (error) {
    if (!(error instanceof InputError) || found.objects.length > 0) throw error;
    const value = found.bySelector ? 'objects is empty' : 'object is null';
    throw new TaskFailure(`${describe(found)}, so ${value}: ${error.message}`);
  }
}
