// Tells which objects are passive: applying one again, after later steps have acted, cannot change a run's outcome.
import { groupKind, type KubeObject } from '../api/kube-object.ts';
import { podTemplateOf } from '../health/pods/pod-template.ts';
import { isCoreKind } from '../health/judge.ts';
import { acceptsExistence, ruleFor } from '../health/rules/package-rule.ts';
import type { View } from '../kube/view.ts';
import { builtInRuleFor } from '../package/health-rules/built-in-rules.ts';
import type { HealthRule } from '../package/package.ts';
import { childOf } from './fields/managed-fields.ts';
import { interceptsRequests } from './write-order.ts';

/**
 * A passive object, such as a ConfigMap, a Secret or a Role, only has to exist, so later steps cannot change its
 * health. It has no pods, because their config hash would depend on later steps. It takes no node port from another
 * Service.
 */
async function isPassive(object: KubeObject, rules: readonly HealthRule[], view: View): Promise<boolean> {
  if (podTemplateOf(object) || interceptsRequests(object)) return false;
  const rule = ruleFor(object, rules) ?? builtInRuleFor(object);
  if (rule && !acceptsExistence(rule)) return false;
  if (groupKind(object) === 'Service')
    return !['NodePort', 'LoadBalancer'].some((type) => type === childOf(object.spec, 'type'));
  if (isCoreKind(object)) return false;
  return rule !== undefined || !(await view.resource(object.apiVersion, object.kind)).hasStatus;
}

export async function arePassive(
  objects: { object: KubeObject }[],
  rules: readonly HealthRule[] | undefined,
  view: View,
): Promise<boolean> {
  for (const { object } of objects) if (!(await isPassive(object, rules ?? [], view))) return false;
  return true;
}
