// This module works out the values of all parameters, and checks them against the package's rules and the size limits.
import { randomInt, randomUUID } from 'node:crypto';
import { Limits } from '../../api/limits.ts';
import { evaluateCondition } from '../../template/cel/evaluate.ts';
import { own } from '../../template/data.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import type { Package, Parameter } from '../package.ts';
import { collectValues, unknownParameter } from './given-values.ts';
import { checkValue, coerce, convertText, isSecretParameter } from './parameter-value.ts';

export { isValueFrom, readGivenValues } from './given-values.ts';
export { convertText, isSecretParameter } from './parameter-value.ts';

const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

export function isRequired(declaration: Parameter): boolean {
  return declaration.default === undefined && declaration.required !== false;
}

export function secretNamesOf(declarations: readonly Parameter[] = []): string[] {
  return declarations.filter(isSecretParameter).map(({ name }) => name);
}

/**
 * Returns a value for every declaration. Null counts as not given. Generated and `valueFrom` values must already be in
 * `given`. `inEffect` are the values that the Instance runs with.
 */
export function resolveParameters(
  declarations: readonly Parameter[],
  given: JsonObject,
  inEffect: JsonObject = {},
): JsonObject {
  const known = new Set(declarations.map(({ name }) => name));
  const refuse = (name: string): never => {
    throw new InputError(unknownParameter(name, [...known]));
  };
  return collectValues([
    ...Object.keys(given)
      .filter((name) => !known.has(name))
      .map((name) => [name, () => refuse(name)] as const),
    ...declarations.map(
      (declaration) =>
        [
          declaration.name,
          () => resolve(declaration, own(given, declaration.name), own(inEffect, declaration.name)),
        ] as const,
    ),
  ]);
}

/**
 * Refuses values that the records of a run, or the Instance's Secrets, could not hold.
 * Secret values that are `inEffect` are stored already, so only their growth is refused.
 */
export function assertStorable(
  declarations: readonly Parameter[],
  values: JsonObject,
  limit: number,
  inEffect: JsonObject = {},
): void {
  const plain = declarations.filter((each) => !isSecretParameter(each));
  const open = measure(plain, (name) => JSON.stringify([name, values[name]]).slice(1));
  if (open.total > limit) {
    throw new InputError(
      `the values ${describeExcess(open, limit)}. Keep long text in a ConfigMap of your own, or in the package's files/`,
    );
  }
  const measureSecrets = (map: JsonObject): Sizes =>
    measure(declarations.filter(isSecretParameter), (name) => {
      const value = own(map, name) ?? '';
      return typeof value === 'string' ? value : JSON.stringify(value);
    });
  const secret = measureSecrets(values);
  if (secret.total > Math.max(Limits.secretBytes, measureSecrets(inEffect).total)) {
    throw new InputError(
      `the secret values ${describeExcess(secret, Limits.secretBytes)}. Keep a large value in a Secret of your own, which the pods mount by its name`,
    );
  }
}

interface Sizes {
  total: number;
  largest?: string;
}

function measure(declarations: readonly Parameter[], textOf: (name: string) => string): Sizes {
  const sizes = declarations.map(({ name }) => ({ name, bytes: Buffer.byteLength(textOf(name)) }));
  const [largest] = sizes.sort((a, b) => b.bytes - a.bytes);
  return { total: sizes.reduce((sum, { bytes }) => sum + bytes, 0), largest: largest?.name };
}

function describeExcess({ total, largest }: Sizes, limit: number): string {
  return `take ${Math.ceil(total / 1024)} KiB, and the limit is ${limit / 1024} KiB; the largest is ${largest}`;
}

function resolve(declaration: Parameter, given: Json | undefined, inEffect: Json | undefined): Json {
  const { name, description } = declaration;
  const value = given ?? declaration.default ?? null;
  if (typeof value === 'string') return convertText(declaration, value, inEffect);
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
