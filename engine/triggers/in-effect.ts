// Says which of a package's triggers are in effect for an Instance.
import type { Instance } from '../api/kplan-objects.ts';
import type { Package, Trigger } from '../package/package.ts';
import { packageFor } from '../records/package-copies.ts';
import { InputError } from '../util/errors.ts';
import { sameJson } from '../util/json.ts';
import {
  type RenderedTrigger,
  renderTrigger,
  type TriggerDeps,
  type TriggerInputs,
  triggerScope,
} from './render.ts';

/** A trigger that is in effect, or the reason why it cannot be rendered. */
export interface InEffect {
  trigger?: RenderedTrigger;
  error?: InputError;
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
    return { trigger: renderTrigger(declared, inputs) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { error };
  }
}

/**
 * Returns the triggers by name. One that a rollout adds, or points at other objects, is left out until that rollout has
 * ended: it would take the objects that are yet to be made for lost.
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
  const watchOf = ({ trigger }: InEffect): unknown => trigger && 'watch' in trigger.source && trigger.source;
  for (const [name, now] of all) {
    const declared = earlier.operator.triggers?.find((each) => each.name === name);
    const before = declared && tryToRender(declared, inputs);
    if (!before || (before.trigger && now.trigger && !sameJson(watchOf(before), watchOf(now))))
      all.delete(name);
  }
  return all;
}
