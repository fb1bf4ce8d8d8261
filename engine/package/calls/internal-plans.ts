// This module keeps users from running a plan that is only a part of others, and so lacks their checks.
import { InputError } from '../../util/errors.ts';
import { planOf } from '../offline-scope.ts';
import type { Package, Plan } from '../package.ts';
import { callsOfPlan } from './call-graph.ts';

/** Returns a plan that a person, a program or a schedule may ask for. */
export function requestablePlan(pkg: Pick<Package, 'operator'>, name: string): Plan {
  const plan = planOf(pkg, name);
  if (!plan.internal) return plan;
  const { operator } = pkg;
  const leadsToIt = (from: string): boolean =>
    callsOfPlan(operator, from).some(
      (call) => call.plan === name || (isInternal(call.plan) && leadsToIt(call.plan)),
    );
  const isInternal = (each: string): boolean => operator.plans[each]?.internal === true;
  const callers = Object.keys(operator.plans).filter((each) => !isInternal(each) && leadsToIt(each));
  const hint = callers.length > 0 ? `. It is a part of ${callers.join(', ')}` : '';
  throw new InputError(`plan ${name} is internal, so only the package itself runs it${hint}`);
}
