// This module reads the objects that a spec chooses by name or by labels, and evaluates outputs over them.
import type { KubeObject } from '../../api/kube-object.ts';
import { Limits } from '../../api/limits.ts';
import { byName } from '../../health/evidence.ts';
import { visiblePart } from '../../health/rules/object-expression.ts';
import type { View } from '../../kube/view.ts';
import type { JsonObject } from '../../util/json.ts';
import type { TargetSpec } from '../definitions/target.ts';
import { type TaskContext, TaskFailure } from '../task.ts';
import type { SpecFields } from './spec-fields.ts';

/** A target is a rendered `TargetSpec`. It has either a name or a selector. */
export interface Target {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name?: string;
  labelSelector?: string;
}

/** This is what one read of a target found. */
export interface Found {
  /** Such as `Kafka events`, or `Pod with labels app=web`. */
  subject: string;
  bySelector: boolean;
  objects: KubeObject[];
  /** `object` and `objects`, as expressions see them. A Secret has only its keys there. */
  names: JsonObject;
}

export function renderTarget(
  spec: TargetSpec,
  fields: SpecFields,
  { owner }: { owner: { namespace: string } },
): Target {
  const target = {
    apiVersion: fields.name('apiVersion', spec.apiVersion),
    kind: fields.name('kind', spec.kind),
    namespace: fields.optionalName('namespace', spec.namespace) ?? owner.namespace,
  };
  if (spec.selector === undefined) return { ...target, name: fields.name('name', spec.name ?? '') };
  return { ...target, labelSelector: fields.selector('selector', spec.selector) };
}

/** Drops the namespace if the kind has none. Throws UnservedKindError if the cluster does not have the kind. */
export async function locate(target: Target, { cluster }: TaskContext): Promise<Target> {
  const { namespaced } = await cluster.resource(target.apiVersion, target.kind);
  return namespaced ? target : { ...target, namespace: undefined };
}

export async function readTarget(target: Target, view: View): Promise<Found> {
  const { apiVersion, kind, namespace, name, labelSelector } = target;
  if (name === undefined)
    return foundIn(
      target,
      (await view.list({ apiVersion, kind, namespace, labelSelector })).toSorted(byName),
    );
  const object = await view.get({ apiVersion, kind, namespace, name });
  return foundIn(target, object ? [object] : []);
}

export function foundIn({ kind, name, labelSelector }: Target, objects: KubeObject[]): Found {
  const visible = objects.map(visiblePart);
  const names: JsonObject = { objects: visible };
  // A selector that matches gives no `object`, because the choice would be arbitrary.
  if (name !== undefined || visible.length === 0) names.object = visible[0] ?? null;
  const subject = name === undefined ? `${kind} with labels ${labelSelector}` : `${kind} ${name}`;
  return { subject, bySelector: name === undefined, objects, names };
}

export function evaluateOutputs(
  expressions: Record<string, string> | undefined,
  { subject, names }: Found,
  { secrets }: TaskContext,
): JsonObject {
  const outputs = Object.fromEntries(
    Object.entries(expressions ?? {}).map(([key, expression]) => [key, secrets.evaluate(expression, names)]),
  );
  if (Buffer.byteLength(JSON.stringify(outputs)) > Limits.outputBytes) {
    throw new TaskFailure(`${subject}: the outputs are larger than ${Limits.outputBytes} bytes`);
  }
  return outputs;
}
