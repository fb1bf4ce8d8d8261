// Judges an object by a rule in CEL: a package's own, or a built-in one.
import type { HealthRule } from '../../../schemas/generated/operator.ts';
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import type { Scope } from '../../template/scope.ts';
import { troubleIn } from '../convention/convention.ts';
import { holdsYet, visiblePart } from './object-expression.ts';
import { doubtAbout } from './status-expression.ts';
import { because, EXISTS, failed, healthy, waiting, type Verdict } from '../verdict.ts';

/** A package's health rules, and the scope in which they are evaluated. */
export interface PackageRules {
  healthRules: readonly HealthRule[];
  scope: Scope;
}

/** The two CEL expressions of a health rule. */
export type Expressions = Pick<HealthRule, 'healthy' | 'failed'>;

/** Says which of a rule's expressions is true. If `doubt` is set, the status is too old to evaluate. */
export interface Answer {
  holds?: 'healthy' | 'failed';
  doubt?: Verdict;
  missing?: string;
}

/** Returns the rule for the object's API version, or else one for another version of its kind. */
export function ruleFor(object: KubeObject, rules: readonly HealthRule[]): HealthRule | undefined {
  const candidates = rules.filter((rule) => groupKind(rule) === groupKind(object));
  return candidates.find((rule) => rule.apiVersion === object.apiVersion) ?? candidates[0];
}

/** Such a rule needs no CEL, which is slow to load. */
export function acceptsExistence({ healthy, failed }: Expressions): boolean {
  return healthy.trim() === 'true' && failed === undefined;
}

export function askRule(
  object: KubeObject,
  rule: Expressions,
  scope: Scope,
  now: number | undefined,
): Answer {
  const names = { object: visiblePart(object) };
  if (rule.failed !== undefined) {
    const doubt = doubtAbout(object, rule.failed, now, scope.variables);
    if (doubt) return { doubt };
    if (holdsYet(rule.failed, scope, names).holds) return { holds: 'failed' };
  }
  const doubt = doubtAbout(object, rule.healthy, now, scope.variables);
  if (doubt) return { doubt };
  const { holds, missing } = holdsYet(rule.healthy, scope, names);
  return holds ? { holds: 'healthy' } : { missing };
}

export function judgeByRule(object: KubeObject, rule: HealthRule, scope: Scope, now?: number): Verdict {
  if (acceptsExistence(rule)) return EXISTS;
  const { holds, doubt, missing } = askRule(object, rule, scope, now);
  if (holds === 'healthy') return healthy("meets the package's health rule");
  const trouble = troubleIn(object);
  if (doubt) return { ...doubt, reason: because(doubt.reason, trouble) };
  if (holds === 'failed') return failed(because(`${rule.failed?.trim()} is true`, trouble));
  return waiting(because(`waiting until ${rule.healthy.trim()}`, trouble ?? missing));
}
