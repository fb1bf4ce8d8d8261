// Fixes the arguments of a called plan when the call begins. The status holds only masks for the secret ones.
import { Limits } from '../api/limits.ts';
import { argumentValue } from '../package/calls/arguments.ts';
import { planOf } from '../package/offline-scope.ts';
import type { Package } from '../package/package.ts';
import { assertStorable, secretNamesOf } from '../package/parameters/parameters.ts';
import type { CalledPlan } from '../plan/frame.ts';
import type { Scope } from '../template/scope.ts';
import type { JsonObject } from '../util/json.ts';
import type { RunSecrets } from './run-secrets.ts';

interface Run {
  package: Package;
  secrets: RunSecrets;
}

/** `scope` is the caller's. */
export function freezeCall(run: Run, plan: string, given: JsonObject | undefined, scope: Scope): CalledPlan {
  const { parameters = [] } = planOf(run.package, plan);
  const values = parameters.map(
    (each) => [each.name, argumentValue(run.package, each, given, scope)] as const,
  );
  assertStorable(parameters, Object.fromEntries(values), Limits.argumentBytes);
  const secretNames = secretNamesOf(parameters);
  const called: CalledPlan = { plan };
  for (const [name, value] of values) {
    if (secretNames.includes(name) && value !== null)
      (called.secretArgs ??= {})[name] = run.secrets.hide(value);
    else (called.args ??= {})[name] = run.secrets.conceal(value);
  }
  return called;
}

/** Returns the run's scope as a called plan sees it: with its own name and the true values of its own arguments. */
export function calledScope(run: Run, { plan, args = {}, secretArgs = {} }: CalledPlan, scope: Scope): Scope {
  const secret = Object.entries(secretArgs).map(([name, mask]) => [
    name,
    run.secrets.unhide(mask, `argument ${name}`),
  ]);
  return {
    ...scope,
    run: { id: scope.run.id, plan },
    args: { ...(run.secrets.reveal(args, 'an argument') as JsonObject), ...Object.fromEntries(secret) },
    secrets: { ...scope.secrets, args: secretNamesOf(planOf(run.package, plan).parameters) },
  };
}
