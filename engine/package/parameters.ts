import { randomInt, randomUUID } from 'node:crypto';
import { evaluateCondition } from '../template/cel.ts';
import { own } from '../template/data.ts';
import type { Scope } from '../template/scope.ts';
import { InputError } from '../values/errors.ts';
import type { Json, JsonObject } from '../values/json.ts';
import { collectValues, unknownParameter } from './given-values.ts';
import type { Package, Parameter } from './package.ts';
import { checkValue, coerce, isSecretParameter } from './parameter-value.ts';

export { isValueFrom, readGivenValues } from './given-values.ts';
export { convertText, isSecretParameter } from './parameter-value.ts';

const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

export function isRequired(declaration: Parameter): boolean {
  return declaration.default === undefined && declaration.required !== false;
}

export function secretNamesOf(declarations: readonly Parameter[] = []): string[] {
  return declarations.filter(isSecretParameter).map(({ name }) => name);
}

/** A value for every declaration. Null counts as not given. Generated and `valueFrom` values must already be in `given`. */
export function resolveParameters(declarations: readonly Parameter[], given: JsonObject): JsonObject {
  const known = new Set(declarations.map(({ name }) => name));
  const refuse = (name: string): never => {
    throw new InputError(unknownParameter(name, [...known]));
  };
  return collectValues([
    ...Object.keys(given)
      .filter((name) => !known.has(name))
      .map((name) => [name, () => refuse(name)] as const),
    ...declarations.map(
      (declaration) => [declaration.name, () => resolve(declaration, own(given, declaration.name))] as const,
    ),
  ]);
}

/** Refuses values that the records of a run could not hold. */
export function assertStorable(declarations: readonly Parameter[], values: JsonObject, limit: number): void {
  const sizes = declarations
    .filter((each) => !isSecretParameter(each))
    .map(({ name }) => ({ name, bytes: Buffer.byteLength(JSON.stringify([name, values[name]])) - 1 }));
  const total = sizes.reduce((sum, { bytes }) => sum + bytes, 0);
  if (total <= limit) return;
  const [largest] = sizes.sort((a, b) => b.bytes - a.bytes);
  throw new InputError(
    `the values take ${Math.ceil(total / 1024)} KiB, and the limit is ${limit / 1024} KiB; the largest is ${largest?.name}. Keep long text in a ConfigMap of your own, or in the package's files/`,
  );
}

function resolve(declaration: Parameter, given: Json | undefined): Json {
  const { name, description } = declaration;
  const value = given ?? declaration.default ?? null;
  if (value !== null) return checkValue(declaration, coerce(declaration, value));
  if (!isRequired(declaration)) return null;
  const about = description ? ` (${description.trim().split('\n', 1)[0]})` : '';
  throw new InputError(`parameter ${name} is required${about}: give it with -p ${name}=...`);
}

export function generateValue({ generate = {} }: Parameter): string {
  if (generate.format !== 'uuid-base64url') {
    return Array.from(
      { length: generate.length ?? 32 },
      () => ALPHANUMERIC[randomInt(ALPHANUMERIC.length)],
    ).join('');
  }
  const id = Buffer.from(randomUUID().replaceAll('-', ''), 'hex').toString('base64url');
  // A program would take a leading dash for an option.
  return id.startsWith('-') ? generateValue({ name: '', generate }) : id;
}

/** Throws an InputError with the message of each rule that does not hold. */
export function checkRules({ rules, templates }: Pick<Package, 'rules' | 'templates'>, scope: Scope): void {
  const broken = rules.filter(({ that }) => !evaluateCondition(that, scope));
  if (broken.length === 0) return;
  const messages = broken.map(({ that, message }) =>
    message ? templates.renderText(message, scope) : `the parameters must satisfy ${that}`,
  );
  throw new InputError(messages.join('\n'));
}
