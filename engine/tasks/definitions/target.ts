// This module defines the fields that choose objects by name or by labels, for the kinds that read objects.
import type { CheckContext, PossibleTexts } from './definition.ts';
import { TEMPLATE } from './fields.ts';
import { inNamespaces, type Right } from './rights.ts';

/** These fields of a spec say which objects to read. */
export interface TargetSpec {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name?: string;
  selector?: Record<string, string> | string;
}

export const TARGET_FIELDS = {
  apiVersion: TEMPLATE,
  kind: TEMPLATE,
  namespace: TEMPLATE,
  name: TEMPLATE,
  selector: TEMPLATE,
};

export function checkTarget(
  { kind, spec }: { kind: string; spec: TargetSpec },
  context: Pick<CheckContext, 'refuse'>,
): void {
  if (spec.name === undefined && spec.selector === undefined)
    context.refuse([], `a ${kind} needs name or selector`);
  if (spec.name !== undefined && spec.selector !== undefined)
    context.refuse(['selector'], `a ${kind} takes name or selector, not both`);
}

export function rightsOnTarget(spec: TargetSpec, verbs: string[], possible: PossibleTexts): Right[] {
  const rights = possible(spec.apiVersion).flatMap((apiVersion) =>
    possible(spec.kind).map((kind) => ({ apiVersion, kind, verbs })),
  );
  return inNamespaces(spec.namespace ? possible(spec.namespace) : undefined, rights);
}
