import type { PlanRunStatus } from '../api/kplan-objects.ts';
import type { Frame } from '../plan/frame.ts';
import type { Evaluator } from '../plan/pass.ts';
import { evaluateCondition, evaluateList, readsSecret } from '../template/cel/evaluate.ts';
import { compileCel } from '../template/cel/program.ts';
import type { Scope } from '../template/scope.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { sameJson } from '../util/json.ts';
import { redactJson, safeMessage } from './redact.ts';
import { type RunHost, trueScopeAt } from './run-host.ts';

/** Answers the state machine's `when` and `forEach`. What it returns or throws ends up in the status. */
export function evaluatorOf(host: RunHost, status: PlanRunStatus): Evaluator {
  const { redact, secrets } = host;
  const safely = <T>(evaluate: (scope: Scope) => T, frame: Frame): T => {
    try {
      return evaluate(trueScopeAt(host, status, frame));
    } catch (error) {
      throw new InputError(safeMessage(messageOf(error), redact));
    }
  };
  return {
    condition: (expression, frame) => safely((at) => evaluateCondition(expression, at), frame),
    list: (expression, frame) => {
      const items = safely((at) => evaluateList(expression, at), frame);
      const isFromSecret = compileCel(expression).reads.some((read) => readsSecret(read, host.scope));
      if (!isFromSecret || sameJson(items, redactJson(items, redact))) return secrets.conceal(items);
      throw new InputError('the forEach list holds a secret value, and the list is recorded in the status');
    },
  };
}
