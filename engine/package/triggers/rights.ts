// This module says which RBAC rights a package's triggers need.
import { EXEC_IN_PODS, GET_SECRETS, onCoreKind, READ, type Right } from '../../tasks/definitions/rights.ts';
import { rightsOnTarget } from '../../tasks/definitions/target.ts';
import type { Scope } from '../../template/scope.ts';
import type { Package } from '../package.ts';
import { isKnownText, possibleTexts } from '../prediction/rendering.ts';
import { possibleTriggers } from './possible.ts';

/** `scopeOf` is called only for a package that has triggers. */
export function triggerRights(pkg: Package, scopeOf: () => Scope): (Right & { why: string })[] {
  const possible = (text: string): string[] => possibleTexts(pkg, text, scopeOf()).filter(isKnownText);
  return possibleTriggers(pkg, scopeOf).flatMap(({ name, watch }) => {
    const rights = watch
      ? rightsOnTarget(watch, READ, possible)
      : [onCoreKind('Pod', ['get']), EXEC_IN_PODS, GET_SECRETS];
    return rights.map((right) => ({ ...right, why: `trigger ${name}` }));
  });
}
