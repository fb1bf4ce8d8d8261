// Resolves and checks the arguments of a plan.
import { Limits } from '../api/limits.ts';
import type { View } from '../kube/view.ts';
import type { Parameter } from '../package/package.ts';
import { assertStorable, resolveParameters } from '../package/parameters/parameters.ts';
import type { JsonObject } from '../util/json.ts';
import { dereference } from './value-from.ts';

/** Returns the checked arguments, with secret ones in plain text. `secrets` are values that are not stored yet. */
export async function resolveArguments(
  view: View,
  namespace: string,
  declarations: Parameter[],
  { plain = {}, secrets }: { plain?: JsonObject; secrets?: JsonObject },
): Promise<JsonObject> {
  const stored = await dereference(plain, declarations, view, namespace);
  const args = resolveParameters(declarations, { ...stored, ...secrets });
  assertStorable(declarations, args, Limits.argumentBytes);
  return args;
}
