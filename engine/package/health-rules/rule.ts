// This module declares the form of a built-in health rule, and has the pieces of CEL that many rules share.
import type { HealthRule } from '../../../schemas/generated/operator.ts';

/** This is like a package's rule, but it covers several kinds and every version of their API. */
export interface BuiltInRule extends Pick<HealthRule, 'healthy' | 'failed'> {
  /** `*.example.com` stands for the groups below that one. The core group is empty. */
  groups: string[];
  /** Without them, the rule is for every kind that no earlier rule names. */
  kinds?: string[];
  /** What `healthy` asks for, in words, for a status that does not say what is wrong. */
  awaits?: string;
  /** CEL. True of an object that gets no status, though others of its kind do. It only has to exist. */
  existsWhen?: string;
  /** A condition that is worth a warning when it is false on a healthy object. */
  warnsWithout?: string;
}

/** Returns a rule for kinds that only have to exist, because their status is absent or says nothing about health. */
export function onlyExist(groups: string[], kinds?: string[]): BuiltInRule {
  return { groups, kinds, healthy: 'true' };
}

/** `holder` has a condition of one of these types, and it is true. */
export function isTrue(types: string | string[], holder = 'object.status'): string {
  return hasCondition(`c.type in ${JSON.stringify([types].flat())} && c.status == 'True'`, holder);
}

export function isFalse(type: string, holder = 'object.status'): string {
  return hasCondition(`c.type == '${type}' && c.status == 'False'`, holder);
}

export function hasReason(type: string, reasons: string[]): string {
  return hasCondition(`c.type == '${type}' && has(c.reason) && c.reason in ${JSON.stringify(reasons)}`);
}

function hasCondition(test: string, holder = 'object.status'): string {
  return `(has(${holder}.conditions) && ${holder}.conditions.exists(c, ${test}))`;
}

export function isAnnotated(name: string): string {
  return `(has(object.metadata.annotations) && '${name}' in object.metadata.annotations)`;
}

/** Reads a field with a default, because controllers leave out a count of zero and an empty list. */
export function or(field: string, absent: string | number): string {
  return `(has(${field}) ? ${field} : ${absent})`;
}

export function allOf(...expressions: string[]): string {
  return expressions.map((expression) => `(${expression})`).join(' && ');
}

/** Each of these counts in the status equals `spec.replicas`. */
export function countsMatch(...counts: string[]): string {
  return allOf(
    ...counts.map((count) => `${or(`object.status.${count}`, 0)} == ${or('object.spec.replicas', 1)}`),
  );
}

export function phaseIn(...phases: string[]): string {
  return `object.status.phase in ${JSON.stringify(phases)}`;
}

export const READY = { healthy: isTrue('Ready'), awaits: 'Ready=True' };
