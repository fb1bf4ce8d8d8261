import { formatPath, type Path } from '../template/data.ts';
import { SourceError } from '../template/source.ts';
import { readYamlDocuments } from '../template/yaml-read.ts';
import { InputError } from '../values/errors.ts';
import type { Json } from '../values/json.ts';
import { findViolation, withDefaults } from './constraints.ts';
import type { Parameter, ValueSchema } from './package.ts';

export class ParameterError extends InputError {
  /** Within the value. */
  path: Path = [];
}

export function takesText({ type = 'string' }: Parameter): boolean {
  return type === 'string' || type === 'quantity' || type === 'duration';
}

export function isSecretParameter({ secret, generate }: Parameter): boolean {
  return secret === true || generate !== undefined;
}

export function schemaOf({ required, ...declaration }: Parameter): ValueSchema {
  return {
    ...declaration,
    type: declaration.type ?? 'string',
    required: Array.isArray(required) ? required : undefined,
  };
}

/**
 * Brings a value to the declared type where nothing is lost; else leaves it for `checkValue` to refuse.
 * `spelling` is how a YAML scalar was written, which keeps `1.10` and `no` intact for a string.
 */
export function coerce(declaration: Parameter, value: Json, spelling?: string): Json {
  if (!takesText(declaration)) return typeof value === 'string' ? fromText(declaration, value) : value;
  if (typeof value === 'object' || typeof value === 'string') return value;
  const exact = typeof value === 'boolean' || Number.isSafeInteger(value) || declaration.type === 'quantity';
  return spelling ?? (exact ? String(value) : value);
}

function fromText(declaration: Parameter, text: string): Json {
  const { type, name } = declaration;
  const word = text.trim();
  if (type === 'array' || type === 'map') return fromYaml(declaration, text);
  if (type === 'boolean')
    return /^(true|yes|on)$/i.test(word) || (/^(false|no|off)$/i.test(word) ? false : text);
  if (/^[-+]?0\d+$/.test(word)) {
    throw new ParameterError(
      `parameter ${name} has a leading zero, which could mean octal: write it in decimal, without the zero`,
    );
  }
  const form = type === 'integer' ? /^[-+]?\d+$/ : /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
  if (!form.test(word)) return text;
  const number = Number(word) + 0;
  if (Number.isFinite(number) && (Number.isSafeInteger(number) || /[.e]/i.test(word))) return number;
  throw new ParameterError(`parameter ${name} is too large to be held exactly (the limit is 2^53)`);
}

function fromYaml(declaration: Parameter, text: string): Json {
  try {
    const [document, second] = readYamlDocuments(text, declaration.name);
    return document && !second ? document.value : text;
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    const detail = isSecretParameter(declaration) ? '' : `: ${error.problem}`;
    throw new ParameterError(
      `parameter ${declaration.name} must be ${declaration.type === 'map' ? 'a map' : 'an array'} in YAML or JSON${detail}`,
    );
  }
}

/** The value with its entries' defaults, if it meets the declaration. */
export function checkValue(declaration: Parameter, given: Json): Json {
  const schema = schemaOf(declaration);
  const value = withDefaults(schema, given);
  const violation = findViolation(schema, value);
  if (!violation) return value;
  const { name } = declaration;
  const { path, problem, hint = '' } = violation;
  const error = new ParameterError(
    isSecretParameter(declaration)
      ? `parameter ${name}${path.length > 0 ? ' has a part that' : ''} ${problem}`
      : `parameter ${formatPath([name, ...path])} ${problem}${hint}`,
  );
  error.path = path;
  throw error;
}

/** Converts and checks text as `-p` does. */
export function convertText(declaration: Parameter, text: string): Json {
  return checkValue(declaration, coerce(declaration, text));
}
