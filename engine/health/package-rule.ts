import type { HealthRule } from '../../schemas/generated/operator.ts';
import type { Scope } from '../template/scope.ts';
import { groupKind, type KubeObject } from '../values/kube-object.ts';
import { badConditions } from './conditions.ts';
import { isStale, UNOBSERVED } from './generation.ts';
import { holdsYet, visiblePart } from './object-expression.ts';
import { because, failed, healthy, waiting, type Verdict } from './verdict.ts';

export interface PackageRules {
  healthRules: readonly HealthRule[];
  scope: Scope;
}

/** The rule for the object's own API version, else one for another version of its kind. */
export function ruleFor(object: KubeObject, rules: readonly HealthRule[]): HealthRule | undefined {
  const candidates = rules.filter((rule) => groupKind(rule) === groupKind(object));
  return candidates.find((rule) => rule.apiVersion === object.apiVersion) ?? candidates[0];
}

export function judgeByRule(object: KubeObject, rule: HealthRule, scope: Scope): Verdict {
  const relayed = badConditions(object);
  if (isStale(object)) return waiting(because(UNOBSERVED.reason, relayed));
  const names = { object: visiblePart(object) };
  if (rule.failed !== undefined && holdsYet(rule.failed, scope, names).holds) {
    return failed(because(`${rule.failed.trim()} is true`, relayed));
  }
  const { holds, missing } = holdsYet(rule.healthy, scope, names);
  if (holds) return healthy("meets the package's health rule");
  return waiting(because(`waiting until ${rule.healthy.trim()}`, relayed ?? missing));
}
