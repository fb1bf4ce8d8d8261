// This module renders the values of a Remember task, and keeps secrets out of them.
import type { RememberTask } from '../../../schemas/generated/operator.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import { mapText } from '../../util/redact.ts';
import { textsIn } from '../definitions/spec-texts.ts';
import { type TaskContext, TaskFailure } from '../task.ts';

/** `state` is newer than that of the task's scope if a parallel Remember came first. */
export function changesOf({ spec }: RememberTask, state: JsonObject, context: TaskContext): JsonObject {
  const changes = context.package.templates.renderValue(spec, { ...context.scope, state }) as JsonObject;
  // Rendering refuses what is marked as secret. This also finds the outputs of a pod whose Secrets could not be read.
  for (const [key, value] of Object.entries(changes)) {
    if (!readsOutputs(spec[key] ?? null, context)) continue;
    mapText(value, (text) => {
      if (!context.secrets.holds(String(text))) return text;
      const message = `the value for state.${key} may hold a secret, and anyone who can view the Instance can read its state. Nothing was stored`;
      throw new TaskFailure(message, { permanent: true });
    });
  }
  return changes;
}

/** Other values are not searched, or a counter that came to equal a short password would stop a plan. */
function readsOutputs(value: Json, { package: { templates } }: TaskContext): boolean {
  return textsIn(value, [])
    .flatMap(({ text }) => templates.surveyText(text).references)
    .some(({ root }) => root === 'outputs' || root === 'item' || root === 'args');
}
