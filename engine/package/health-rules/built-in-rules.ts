// The health rules that every package has without writing them.
import { groupOf, type ObjectRef } from '../../api/kube-object.ts';
import { KUBERNETES_RULES } from './kubernetes.ts';
import { OPENSHIFT_RULES } from './openshift.ts';
import { OPERATOR_RULES } from './operators.ts';
import type { BuiltInRule } from './rule.ts';

export const BUILT_IN_RULES: readonly BuiltInRule[] = [
  ...KUBERNETES_RULES,
  ...OPERATOR_RULES,
  ...OPENSHIFT_RULES,
];

export function builtInRuleFor({
  apiVersion,
  kind,
}: Pick<ObjectRef, 'apiVersion' | 'kind'>): BuiltInRule | undefined {
  const group = groupOf(apiVersion);
  const matches = (pattern: string): boolean =>
    pattern.startsWith('*') ? group.endsWith(pattern.slice(1)) : group === pattern;
  return BUILT_IN_RULES.find(({ groups, kinds }) => groups.some(matches) && (kinds?.includes(kind) ?? true));
}
