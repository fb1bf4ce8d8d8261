// This module says which triggers and roles a package can have with given values, whatever its state becomes.
import type { Scope } from '../../template/scope.ts';
import type { Package, Trigger } from '../package.ts';
import { predictCondition } from '../prediction/conditions.ts';
import { possibleTexts } from '../prediction/rendering.ts';
import { withUnknown } from '../prediction/tasks.ts';

/** `scopeOf` is called only for a trigger that has a condition. */
export function possibleTriggers(pkg: Package, scopeOf: () => Scope): Trigger[] {
  return (pkg.operator.triggers ?? []).filter(
    ({ enabled }) => !enabled || predictCondition(enabled, withUnknown(scopeOf(), 'state')) !== false,
  );
}

export function mayHaveRoles(pkg: Package, scope: Scope): boolean {
  return (pkg.operator.roles ?? []).some(({ statefulSet }) =>
    possibleTexts(pkg, statefulSet, withUnknown(scope, 'state')).some((name) => name !== ''),
  );
}
