// Judges an object by a built-in rule.
import type { KubeObject } from '../../api/kube-object.ts';
import type { BuiltInRule } from '../../package/health-rules/rule.ts';
import { evaluateCondition } from '../../template/cel/evaluate.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import { conditionOf, describeCondition } from '../status/conditions.ts';
import { NO_STATUS, troubleIn } from '../convention/convention.ts';
import { visiblePart } from './object-expression.ts';
import { acceptsExistence, type Answer, askRule } from './package-rule.ts';
import { hasStatus } from '../status/status-parts.ts';
import { summariseStatus } from '../status/status-summary.ts';
import { because, EXISTS, failed, healthy, waiting, type Verdict } from '../verdict.ts';

/** Built-in rules read nothing but `object`. */
const NO_SCOPE = { previous: {}, secrets: { params: [], args: [] } } as unknown as Scope;

export function judgeByBuiltInRule(object: KubeObject, rule: BuiltInRule, now: number | undefined): Verdict {
  if (acceptsExistence(rule) || getsNoStatus(object, rule)) return EXISTS;
  const { holds, doubt } = unlessMalformed<Answer>(() => askRule(object, rule, NO_SCOPE, now)) ?? {};
  if (holds === 'healthy') {
    const lack = rule.warnsWithout && conditionOf(object, rule.warnsWithout, 'False');
    return lack ? { ...healthy('ready'), warning: describeCondition(lack) } : healthy('ready');
  }
  const trouble = troubleIn(object);
  if (doubt) return { ...doubt, reason: because(doubt.reason, trouble) };
  if (holds === 'failed') return failed(trouble ?? `failed: ${summariseStatus(object)}`);
  if (!hasStatus(object)) return waiting(NO_STATUS);
  return waiting(
    trouble ?? `waiting for ${rule.awaits ?? 'a healthy status'}: its status is ${summariseStatus(object)}`,
  );
}

function getsNoStatus(object: KubeObject, { existsWhen }: BuiltInRule): boolean {
  if (existsWhen === undefined) return false;
  return (
    unlessMalformed(() => evaluateCondition(existsWhen, NO_SCOPE, { object: visiblePart(object) })) ?? false
  );
}

/** A field of a type that the rule does not expect proves nothing, and is not the package's mistake. */
function unlessMalformed<T>(ask: () => T): T | undefined {
  try {
    return ask();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
