// Evaluates a plan's `when`, `forEach` and `args` for the state machine.
import type { Frame } from '../plan/frame.ts';
import type { Evaluator } from '../plan/pass.ts';
import { evaluateCondition, evaluateList } from '../template/cel/evaluate.ts';
import type { Scope } from '../template/scope.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { freezeCall } from './call-arguments.ts';
import { evaluateForRecord } from '../template/cel/derived-secrets.ts';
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
    list: (expression, frame) =>
      secrets.conceal(safely((at) => evaluateForRecord(evaluateList, expression, at, secrets), frame)),
  };
}
