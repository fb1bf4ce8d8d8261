// This module works out the arguments of a called plan from what its caller gives.
import { own } from '../../template/data.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import type { Package, Parameter } from '../package.ts';
import { isRequired, isSecretParameter, resolveParameters } from '../parameters/parameters.ts';

/** Renders one argument in the caller's scope, and checks it. Only a secret parameter takes a secret. */
export function argumentValue(
  { templates }: Pick<Package, 'templates'>,
  declaration: Parameter,
  given: JsonObject | undefined,
  scope: Scope,
): Json {
  const { name } = declaration;
  const written = own(given ?? {}, name) ?? null;
  const value = templates.renderValue(written, scope, { allowSecrets: isSecretParameter(declaration) });
  if (value === null && isRequired(declaration))
    throw new InputError(`the argument ${name} is required, and has no value`);
  return resolveParameters([declaration], { [name]: value })[name] ?? null;
}
