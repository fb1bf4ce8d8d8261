// This module renders the values of a Remember task, and keeps secrets out of them.
import type { RememberTask } from '../../../schemas/generated/operator.ts';
import type { JsonObject } from '../../util/json.ts';
import { mapText } from '../../util/redact.ts';
import { type TaskContext, TaskFailure } from '../task.ts';

/** `state` is newer than that of the task's scope if a parallel Remember came first. */
export function changesOf({ spec }: RememberTask, state: JsonObject, context: TaskContext): JsonObject {
  const changes = context.package.templates.renderValue(spec, { ...context.scope, state }) as JsonObject;
  // Rendering refuses what is marked as secret. This also finds the outputs of a pod whose Secrets could not be read.
  for (const [key, value] of Object.entries(changes)) {
    mapText(value, (text) => {
      if (!context.secrets.holds(String(text))) return text;
      const message = `the value for state.${key} may hold a secret, and anyone who can view the Instance can read its state. Nothing was stored`;
      throw new TaskFailure(message, { permanent: true });
    });
  }
  return changes;
}
