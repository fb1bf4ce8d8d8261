// This module converts one parameter's value to its declared type, and checks it.
import { formatPath, type Path } from '../../template/data.ts';
import { SourceError } from '../../template/source.ts';
import { readYamlDocuments, type YamlDocument } from '../../template/yaml/read.ts';
import { InputError } from '../../util/errors.ts';
import { sameJson, type Json } from '../../util/json.ts';
import type { Parameter, ValueSchema } from '../package.ts';
import { findViolation, withDefaults } from './constraints.ts';
import { hasLeadingZero, leadingZero, readByType, type Doubt, type Reading } from './spelling.ts';

/** This error says that a value does not fit its parameter. */
export class ParameterError extends InputError {
  /** Within the value. */
  path: Path = [];
}

export function takesText({ type = 'string' }: Pick<ValueSchema, 'type'>): boolean {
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
 * Converts a value to the declared type if that loses nothing. Otherwise it returns the value unchanged, and
 * `checkValue` refuses it. `spelling` is how a YAML scalar was written, which keeps `1.10` and `no` intact for a
 * string.
 */
export function coerce(declaration: Parameter, value: Json, spelling?: string): Json {
  if (!takesText(declaration)) return typeof value === 'string' ? readText(declaration, value).value : value;
  if (typeof value === 'object' || typeof value === 'string') return value;
  const exact = typeof value === 'boolean' || Number.isSafeInteger(value) || declaration.type === 'quantity';
  return spelling ?? (exact ? String(value) : value);
}

/** Reads a parameter's value from a YAML file. A string is not converted, because it may be a template. */
export function readSpelt(declaration: Parameter, document: YamlDocument, path: Path): Reading {
  return readByType(takesText(declaration) ? { type: 'string' } : schemaOf(declaration), document, path);
}

/** Works like `readSpelt`, but also converts a string as `-p` does. */
export function readWritten(declaration: Parameter, document: YamlDocument, path: Path): Reading {
  const spelt = readSpelt(declaration, document, path);
  return typeof spelt.value === 'string' && spelt.doubts.length === 0
    ? readText(declaration, spelt.value)
    : { ...spelt, value: coerce(declaration, spelt.value) };
}

function readText(declaration: Parameter, text: string): Reading {
  if (declaration.type === 'array' || declaration.type === 'map') return fromYaml(declaration, text);
  return { value: takesText(declaration) ? text : scalarFrom(declaration, text), doubts: [] };
}

export function describeDoubt(declaration: Parameter, { path, problem, detailed }: Doubt): string {
  const { name } = declaration;
  return isSecretParameter(declaration)
    ? `parameter ${name}${path.length > 0 ? ' has a part that' : ''} ${problem}`
    : `parameter ${formatPath([name, ...path])} ${detailed ?? problem}`;
}

export function refuseDoubts(declaration: Parameter, { value, doubts: [doubt] }: Reading): Json {
  if (!doubt) return value;
  const error = new ParameterError(describeDoubt(declaration, doubt));
  error.path = doubt.path;
  throw error;
}

function scalarFrom(declaration: Parameter, text: string): Json {
  const { type, name } = declaration;
  const word = text.trim();
  if (type === 'boolean')
    return /^(true|yes|on)$/i.test(word) || (/^(false|no|off)$/i.test(word) ? false : text);
  if (hasLeadingZero(word))
    throw new ParameterError(describeDoubt(declaration, { path: [], ...leadingZero(word) }));
  const form = type === 'integer' ? /^[-+]?\d+$/ : /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
  if (!form.test(word)) return text;
  const number = Number(word) + 0;
  if (Number.isFinite(number) && (Number.isSafeInteger(number) || /[.e]/i.test(word))) return number;
  throw new ParameterError(`parameter ${name} is too large to be held exactly (the limit is 2^53)`);
}

function fromYaml(declaration: Parameter, text: string): Reading {
  try {
    const [document, second] = readYamlDocuments(text, declaration.name);
    return document && !second
      ? readByType(schemaOf(declaration), document, [])
      : { value: text, doubts: [] };
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    const detail = isSecretParameter(declaration) ? '' : `: ${error.problem}`;
    throw new ParameterError(
      `parameter ${declaration.name} must be ${declaration.type === 'map' ? 'a map' : 'an array'} in YAML or JSON${detail}`,
    );
  }
}

/** Returns the value with the defaults of its entries. Throws if it does not fit the declaration. */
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

/**
 * Converts and checks text as `-p` does. A doubtful spelling passes if it gives the value `inEffect`,
 * because an Instance that runs with that value must keep running.
 */
export function convertText(declaration: Parameter, text: string, inEffect?: Json): Json {
  const reading = readText(declaration, text);
  const isInEffect =
    inEffect !== undefined && sameJson(withDefaults(schemaOf(declaration), reading.value), inEffect);
  return checkValue(declaration, isInEffect ? reading.value : refuseDoubts(declaration, reading));
}
