// Evaluates CEL conditions on live objects, without exposing the values of Secrets.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { LAST_APPLIED } from '../../api/labels.ts';
import { evaluateCondition, MissingKeyError } from '../../template/cel/evaluate.ts';
import type { Scope } from '../../template/scope.ts';
import type { JsonObject } from '../../util/json.ts';

/** Returns the object as expressions see it. For a Secret, they see only the keys of its data. */
export function visiblePart(object: KubeObject): JsonObject {
  const { managedFields, ...metadata } = object.metadata;
  const visible: KubeObject = { ...object, metadata };
  if (groupKind(object) === 'Secret') {
    visible.data = Object.fromEntries(Object.keys(object.data ?? {}).map((key) => [key, '']));
    // kubectl keeps a copy of the values in this annotation, and other tools do the like in theirs.
    const { [LAST_APPLIED]: copy, ...annotations } = metadata.annotations ?? {};
    const values = Object.values(object.data ?? {}).filter((value) => value.length >= 8);
    const clean = Object.entries(annotations).filter(
      ([, text]) => !values.some((value) => text.includes(value)),
    );
    if (metadata.annotations) metadata.annotations = Object.fromEntries(clean);
  }
  return visible as unknown as JsonObject;
}

/** A condition counts as false while it reads a field that the controller has not written yet. */
export function holdsYet(
  expression: string,
  scope: Scope,
  names: JsonObject,
): { holds: boolean; missing?: string } {
  try {
    return { holds: evaluateCondition(expression, scope, names) };
  } catch (error) {
    if (error instanceof MissingKeyError)
      return { holds: false, missing: 'a field that it reads is not there yet' };
    throw error;
  }
}
