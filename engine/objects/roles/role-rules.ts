// This module evaluates a package's `roles`, and decides in which order labels change. It is pure.
import type { RoleRule } from '../../../schemas/generated/operator.ts';
import { Label } from '../../api/labels.ts';
import type { Pod } from '../../health/built-in-kinds.ts';
import type { Package } from '../../package/package.ts';
import { evaluate, MissingKeyError } from '../../template/cel/evaluate.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';

/** This is a pod with the role that it should have, if any. */
export interface PodRole {
  pod: Pod;
  role: string | undefined;
}

const LABEL_VALUE = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

/** Returns the name of the rule's StatefulSet, or undefined while it depends on a key that the state lacks. */
export function statefulSetOf(
  { statefulSet }: RoleRule,
  { templates }: Package,
  scope: Scope,
): string | undefined {
  const isWaiting = templates
    .surveyText(statefulSet)
    .references.some(
      ({ root, path: [key], optional }) =>
        root === 'state' && key && !optional && !Object.hasOwn(scope.state, key),
    );
  return isWaiting ? undefined : templates.renderText(statefulSet, scope);
}

export function roleOf(rule: RoleRule, pod: Pod, scope: Scope): string | undefined {
  // A rule that could read the label that it sets might change it for ever.
  const { [Label.role]: _current, ...labels } = pod.metadata.labels ?? {};
  const seen = { ...pod, metadata: { ...pod.metadata, labels } };
  let role;
  try {
    role = evaluate(rule.role, scope, { pod: seen as unknown as JsonObject });
  } catch (error) {
    if (error instanceof MissingKeyError) return undefined;
    throw error;
  }
  if (role === '' || role === null) return undefined;
  if (typeof role === 'string' && LABEL_VALUE.test(role)) return role;
  throw new InputError(
    `the role of Pod ${pod.metadata.name} must be text that is a valid label value, but is ${JSON.stringify(role)}`,
  );
}

/** Returns the changes to make next. All wrong labels go before any is set, so two pods never share a role by mistake. */
export function labelChanges(roles: PodRole[]): PodRole[] {
  const labelOf = ({ pod }: PodRole): string | undefined => pod.metadata.labels?.[Label.role];
  const wrong = roles.filter((each) => labelOf(each) !== each.role);
  const removals = wrong
    .filter((each) => labelOf(each) !== undefined)
    .map(({ pod }) => ({ pod, role: undefined }));
  return removals.length > 0 ? removals : wrong;
}
