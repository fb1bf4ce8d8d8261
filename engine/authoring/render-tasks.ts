// Renders the specs of the tasks that a plan would run, with no cluster.
import { planOf } from '../package/offline-scope.ts';
import type { Package, Task } from '../package/package.ts';
import { predictTasks } from '../package/prediction/tasks.ts';
import { givenFields } from '../tasks/definitions/spec-texts.ts';
import type { Scope } from '../template/scope.ts';
import { InputError } from '../util/errors.ts';
import type { Json, JsonObject } from '../util/json.ts';

/** One execution of a task. */
export interface RenderedTask {
  name: string;
  kind: string;
  /** The item of the loop that it is in. */
  item?: Json;
  /** The step that it undoes, if the run fails. */
  undoes?: string;
  /** Only a run can tell whether it is executed. */
  uncertain?: true;
  /** Its templates are filled in, and its CEL is as written. */
  spec?: JsonObject;
  /** Why there is no spec. A run may still succeed, since it has real values in place of the placeholders. */
  error?: string;
}

function renderSpec(task: Task, { templates }: Package, scope: Scope): Pick<RenderedTask, 'spec' | 'error'> {
  try {
    const fields = givenFields(task).map(({ name, field, value }): [string, Json] => [
      name,
      field.type === 'template'
        ? templates.renderValue(value, scope, { allowSecrets: field.secrets !== undefined })
        : value,
    ]);
    return { spec: Object.fromEntries(fields) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { error: error.message };
  }
}

/** Returns the tasks of `scope.run.plan` in the order of a run that succeeds, and those of its `undo` steps. */
export function renderTasks(pkg: Package, planScope: Scope): RenderedTask[] {
  const predicted = [...predictTasks(pkg, planOf(pkg, planScope.run.plan), planScope, { undo: true })];
  return predicted
    .filter(({ switchedOff }) => !switchedOff)
    .map(({ task, scope, certain, undoes }) => ({
      name: task.name,
      kind: task.kind,
      ...(scope.item !== undefined && { item: scope.item }),
      ...(undoes !== undefined && { undoes }),
      ...(!certain && { uncertain: true as const }),
      ...renderSpec(task, pkg, scope),
    }));
}
