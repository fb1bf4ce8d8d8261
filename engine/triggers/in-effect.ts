// Says which of a package's triggers are in effect for an Instance.
import type { Instance } from '../api/kplan-objects.ts';
import type { Package, Trigger } from '../package/package.ts';
import { packageFor } from '../records/package-copies.ts';
import { evaluateCondition } from '../template/cel/evaluate.ts';
import { InputError } from '../util/errors.ts';
import { sameJson } from '../util/json.ts';
import {
  type RenderedTrigger,
  renderTrigger,
  type TriggerDeps,
  type TriggerInputs,
  triggerScope,
} from './render.ts';

/** A trigger that is in effect, or the reason why it is not. */
export interface InEffect {
  trigger?: RenderedTrigger;
  error?: InputError;
  /** Its `enabled` is false. */
  off?: true;
}

/** Returns why the Instance's triggers are not active, or undefined if they are. */
export function whyNotActive({ metadata, spec, status }: Instance): string | undefined {
  if (metadata.deletionTimestamp) return 'the Instance is being deleted';
  if (spec.suspend) return 'the Instance is suspended';
  return status?.previous ? undefined : 'the first rollout is not complete';
}

/** Whether another version or other values are being rolled out, and that has not failed. */
export function isChanging({ status = {} }: Instance): boolean {
  const { owed = [], failedRun, target, previous } = status;
  return owed.length > 0 && !failedRun && !sameJson(target, previous);
}

export function tryToRender(declared: Trigger, inputs: TriggerInputs): InEffect {
  try {
    if (declared.enabled && !evaluateCondition(declared.enabled, inputs.scope)) return { off: true };
    return { trigger: renderTrigger(declared, inputs) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { error };
  }
}

/**
 * Returns the triggers by name. One that a rollout adds, enables or points at other objects is left out until that
 * rollout has ended: it would take the objects that are yet to be made for lost.
 */
export async function triggersInEffect(
  instance: Instance,
  pkg: Package,
  deps: TriggerDeps,
): Promise<Map<string, InEffect>> {
  const scope = await triggerScope(instance, pkg, deps);
  const all = new Map(
    pkg.operator.triggers?.map((each) => [each.name, tryToRender(each, { package: pkg, scope })]),
  );
  const version = instance.status?.previous?.operatorVersion;
  if (!version || !isChanging(instance)) return all;
  const earlier = await packageFor(deps.executor, instance, version);
  const inputs = { package: earlier, scope: { ...scope, params: scope.previous ?? {} } };
  for (const [name, now] of all) {
    const declared = earlier.operator.triggers?.find((each) => each.name === name);
    if (!declared || looksAtMore(tryToRender(declared, inputs), now)) all.delete(name);
  }
  return all;
}

function looksAtMore(before: InEffect, now: InEffect): boolean {
  if (before.off) return !now.off;
  const watchOf = ({ source }: RenderedTrigger): unknown => 'watch' in source && source;
  return Boolean(before.trigger && now.trigger && !sameJson(watchOf(before.trigger), watchOf(now.trigger)));
}
