// This module predicts what a called plan sees: its name, its arguments, and no outputs of its caller.
import { textsIn } from '../../tasks/definitions/spec-texts.ts';
import { own } from '../../template/data.ts';
import { placeholder, type Scope, secretPlaceholder } from '../../template/scope.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';
import { argumentValue } from '../calls/arguments.ts';
import type { Package, Parameter } from '../package.ts';
import { secretNamesOf } from '../parameters/parameters.ts';
import { isKnownText, possibleTexts } from './rendering.ts';

/** This is a call as a step or a task writes it. Only a step has a name. */
export interface WrittenCall {
  name?: string;
  plan: string;
  args?: JsonObject;
}

/** Whether every run gives the templates in the value the same result. */
export function isKnownValue(pkg: Package, value: Json, scope: Scope): boolean {
  return textsIn(value, []).every(({ text }) => {
    const texts = possibleTexts(pkg, text, scope);
    return texts.length === 1 && texts.every(isKnownText);
  });
}

/** `attempt` returns undefined for an error that a run may not have. */
export function calledScope(
  pkg: Package,
  call: WrittenCall,
  caller: Scope,
  attempt: (evaluate: () => Json | undefined) => Json | undefined,
): Scope {
  const parameters = pkg.operator.plans[call.plan]?.parameters ?? [];
  const secretArgs = secretNamesOf(parameters);
  const unknown = (caller.unknown ?? []).filter((name) => !/^(item|args)(\.|$)/.test(name));
  const valueOf = (declaration: Parameter): Json => {
    const { name } = declaration;
    const isKnown = isKnownValue(pkg, own(call.args ?? {}, name) ?? null, caller);
    const value = attempt(() => (isKnown ? argumentValue(pkg, declaration, call.args, caller) : undefined));
    if (value !== undefined) return value;
    unknown.push(`args.${name}`);
    return secretArgs.includes(name) ? secretPlaceholder(name) : placeholder(name);
  };
  const args = Object.fromEntries(parameters.map((each) => [each.name, valueOf(each)]));
  const given = Object.entries(own(caller.outputs, call.name ?? '') ?? {});
  const { item: _item, ...shared } = caller;
  return {
    ...shared,
    args,
    unknown,
    run: { id: caller.run.id, plan: call.plan },
    outputs: Object.fromEntries(
      given.filter((entry): entry is [string, JsonObject] => isJsonObject(entry[1])),
    ),
    secrets: { params: caller.secrets.params, args: secretArgs },
  };
}
