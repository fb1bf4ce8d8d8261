// Evaluates a plan's `when`, `forEach` and `args` for the state machine.
import type { Frame } from '../plan/frame.ts';
import type { Evaluator } from '../plan/pass.ts';
import { evaluateCondition, evaluateList, readsSecret } from '../template/cel/evaluate.ts';
import { compileCel } from '../template/cel/program.ts';
import type { Scope } from '../template/scope.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { sameJson } from '../util/json.ts';
import { freezeCall } from './call-arguments.ts';
import { redactJson } from './redact.ts';
import type { RunContext } from './run-context.ts';

/** What the evaluator returns or throws is stored in the status, so it masks secret values. */
export function evaluatorOf(run: RunContext, status = run.status): Evaluator {
  const { secrets } = run;
  const safely = <T>(evaluate: (scope: Scope) => T, frame: Frame): T => {
    try {
      return evaluate(run.scopeAt(frame, status));
    } catch (error) {
      throw new InputError(run.safeMessage(messageOf(error)));
    }
  };
  return {
    operator: run.package.operator,
    planName: run.object.spec.plan,
    call: (plan, args, frame) => safely((at) => freezeCall(run, plan, args, at), frame),
    condition: (expression, frame) => safely((at) => evaluateCondition(expression, at), frame),
    list: (expression, frame) => {
      const items = safely((at) => evaluateList(expression, at), frame);
      const scope = run.planScopeAt(frame, status);
      const isFromSecret = compileCel(expression).reads.some((read) => readsSecret(read, scope));
      if (!isFromSecret || sameJson(items, redactJson(items, secrets.redact))) return secrets.conceal(items);
      throw new InputError('the forEach list holds a secret value, and the list is recorded in the status');
    },
  };
}
