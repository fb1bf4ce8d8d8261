// Loads a package's health rules for `kplan health`, with the values that they may read when there is no
// Instance.
import type { PackageRules } from '../../health/rules/package-rule.ts';
import { bareScope } from '../../package/offline-scope.ts';
import { type GivenValues, readGivenValues } from '../../package/parameters/given-values.ts';
import { isRequired, resolveParameters } from '../../package/parameters/parameters.ts';
import { loadPackage } from '../../sources/load.ts';

export async function offlineRules(
  reference: string,
  values: GivenValues,
  namespace: string | undefined,
): Promise<PackageRules> {
  const pkg = await loadPackage(reference);
  const healthRules = pkg.operator.health ?? [];
  const given = await readGivenValues(pkg.parameters, values);
  const reads = healthRules
    .flatMap(({ healthy, failed }) => (failed === undefined ? [healthy] : [healthy, failed]))
    .flatMap((expression) => pkg.variables.readsOf(expression))
    .filter(({ name }) => name === 'params' || name === 'previous');
  // Nobody should have to invent a value for a required parameter that no rule reads.
  const needed = pkg.parameters.filter(
    (parameter) =>
      !isRequired(parameter) ||
      Object.hasOwn(given, parameter.name) ||
      reads.some(({ path: [name = parameter.name] }) => name === parameter.name),
  );
  const params = resolveParameters(needed, given);
  return { healthRules, scope: bareScope(pkg, { params, previous: params, instance: { namespace } }) };
}
