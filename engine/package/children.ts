// This module works out the name and the parameter values of the child Instance that a task writes.
import type { TaskChild } from '../tasks/definitions/definition.ts';
import type { Scope } from '../template/scope.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../util/json.ts';
import type { Package } from './package.ts';
import { secretNamesOf } from './parameters/parameters.ts';

/** These are the parent's package and values. */
interface Parent {
  package: Package;
  scope: Scope;
}

export function defaultChildName({ task }: TaskChild, scope: Scope): string {
  return `${scope.instance.name}-${task}`;
}

export function childName(child: TaskChild, { package: { templates }, scope }: Parent): string {
  if (child.instanceName === undefined) return defaultChildName(child, scope);
  return templates.renderText(child.instanceName, scope);
}

/** A null value leaves the child's default in force. */
export function childParameters({ parameters }: TaskChild, child: Package, context: Parent): JsonObject {
  const { templates } = context.package;
  const written: Json = parameters ?? {};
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
