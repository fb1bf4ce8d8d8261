import type { OperatorTask, Package } from '../../package/package.ts';
import { secretNamesOf } from '../../package/parameters/parameters.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';
import type { TaskContext, TaskKind } from '../task.ts';

type Values = Pick<TaskContext, 'package' | 'scope'>;

export const operator: TaskKind<OperatorTask> = {
  async run(task, context) {
    const child = context.package.children.get(task.spec.package);
    if (!child) throw new InputError(`the package ${task.spec.package} is not part of this OperatorVersion`);
    const name = childName(task, context);
    const parameters = childParameters(task, child, context);
    await context.run.instance.rollOutChild({ name, task: task.name, package: child, parameters }, context);
    return { message: `Instance ${name} is rolled out` };
  },
  async stop(task, context) {
    if (context.progress()) await context.run.instance.cancelChild(childName(task, context), context);
  },
};

export function childName({ name, spec }: OperatorTask, { package: { templates }, scope }: Values): string {
  if (spec.instanceName === undefined) return `${scope.instance.name}-${name}`;
  return templates.renderText(spec.instanceName, scope);
}

/** A null value leaves the child's default in force. */
export function childParameters({ spec }: OperatorTask, child: Package, context: Values): JsonObject {
  const { templates } = context.package;
  const written: Json = spec.parameters ?? {};
  if (!isJsonObject(written)) {
    const map = templates.renderValue(written, context.scope) ?? {};
    if (isJsonObject(map)) return map;
    throw new InputError(`parameters must be a map, not ${JSON.stringify(map)}`);
  }
  const entries = Object.entries(written).map(([name, value]) => {
    const allowSecrets = secretNamesOf(child.parameters).includes(name);
    if (!allowSecrets && templates.carriesSecret(value, context.scope)) {
      throw new InputError(
        `a secret cannot be passed to ${name}, which ${child.operator.name} does not declare secret`,
      );
    }
    return [name, templates.renderValue(value, context.scope, { allowSecrets })] as const;
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}
