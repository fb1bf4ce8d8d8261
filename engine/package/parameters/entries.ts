// This module tells the kinds of generated parameters apart, and resolves NAME.KEY, which names one entry of a map.
import type { Parameter } from '../package.ts';

export function isCertificate({ generate }: Parameter): boolean {
  return generate?.ca !== undefined || generate?.certificate !== undefined;
}

export function hasEntries({ generate }: Parameter): boolean {
  return generate?.forEach !== undefined;
}

/** Whether the value is generated from other parameters, and so only after those have their values. */
export function isDependent(parameter: Parameter): boolean {
  return isCertificate(parameter) || hasEntries(parameter);
}

/** A parameter's name has no dot, and a key may have any. */
export function splitEntryName(name: string): [parameter: string, key?: string] {
  const dot = name.indexOf('.');
  return dot < 0 ? [name] : [name.slice(0, dot), name.slice(dot + 1)];
}

/** Finds a parameter by its name. For NAME.KEY, it returns the declaration of that one entry. */
export function declarationOf(declarations: readonly Parameter[], name: string): Parameter | undefined {
  const [base, key] = splitEntryName(name);
  const parameter = declarations.find((each) => each.name === base);
  if (key === undefined) return parameter;
  if (!parameter || !hasEntries(parameter) || key === '') return undefined;
  const { additionalProperties: schema } = parameter;
  const { minLength, maxLength, pattern } = typeof schema === 'object' ? schema : {};
  const generate = { ...parameter.generate, forEach: undefined };
  return { name, secret: true, generate, minLength, maxLength, pattern };
}
