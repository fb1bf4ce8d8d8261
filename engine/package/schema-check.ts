// This module checks a YAML file against a JSON Schema, and words the validator's errors for authors.
import type { ErrorObject, ValidateFunction } from 'ajv';
import { formatPath, setOwn, typeName, valueAt, type Path } from '../template/data.ts';
import { excerpt, type Place } from '../template/source.ts';
import type { YamlDocument } from '../template/yaml/read.ts';
import { isJsonObject, type Json } from '../util/json.ts';
import { closest, didYouMeanOneOf } from '../util/suggest.ts';
import type { Findings } from './findings.ts';

interface Schema {
  properties?: Record<string, { const?: string }>;
  oneOf?: { $ref?: string }[];
  patternErrorMessage?: string;
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
};
const MAY_BE_EMPTY = new Set([
  'description',
  'parameters',
  'rules',
  'maintainers',
  'health',
  'finally',
  'tasks',
  'imports',
  'variables',
  'schedules',
  'triggers',
  'roles',
  'undo',
  'args',
]);
// If only these keywords fail, the file still has the shape of its type, and the other checks can continue.
const SHAPE_KEPT = new Set([
  'additionalProperties',
  'enum',
  'const',
  'pattern',
  'propertyNames',
  'minimum',
  'maximum',
  'minItems',
  'maxLength',
]);

/** Checks a file against a precompiled schema. Returns whether its value has the schema's shape. */
export function checkSchema(document: YamlDocument, validate: ValidateFunction, findings: Findings): boolean {
  if (validate(document.value)) return true;
  for (const error of validate.errors ?? []) fixHarmless(document, error);
  if (validate(document.value)) return true;
  const errors = validate.errors ?? [];
  for (const error of errors) {
    if (isRedundant(error, errors)) continue;
    const [place, message] = describe(document, error);
    findings.error('schema', place, message);
  }
  return errors.every(({ keyword }) => SHAPE_KEPT.has(keyword));
}

function pathOf(document: YamlDocument, { instancePath }: ErrorObject): Path {
  const path: (string | number)[] = [];
  for (const step of instancePath.split('/').slice(1)) {
    const isIndex = Array.isArray(valueAt(document.value, path));
    path.push(isIndex ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~'));
  }
  return path;
}

/**
 * Fixes two harmless errors in place: `1.10` or `no` becomes text where text is wanted, and an empty `rules:` is
 * dropped.
 */
function fixHarmless(document: YamlDocument, error: ErrorObject): void {
  if (error.keyword !== 'type') return;
  const path = pathOf(document, error);
  const [parent, key] = [valueAt(document.value, path.slice(0, -1)), path.at(-1) ?? ''];
  if (error.data === null) {
    if (isJsonObject(parent) && MAY_BE_EMPTY.has(String(key))) delete parent[key];
    return;
  }
  const spelling = String(error.params.type).includes('string') ? document.spelling(path) : undefined;
  if (spelling === undefined) return;
  if (Array.isArray(parent)) parent[Number(key)] = spelling;
  else if (isJsonObject(parent)) setOwn(parent, String(key), spelling);
}

function isRedundant(error: ErrorObject, errors: ErrorObject[]): boolean {
  if (['anyOf', 'propertyNames', 'if'].includes(error.keyword)) return true;
  if (error.keyword === 'discriminator' && error.params.tagValue === undefined) return true;
  if (error.keyword !== 'required' && error.keyword !== 'enum' && error.keyword !== 'type') return false;
  const siblings =
    errors.length > 1000
      ? []
      : errors.filter((other) => other !== error && other.instancePath === error.instancePath);
  if (error.keyword === 'required') {
    // A misspelt key is one mistake, not also a missing one.
    const unknown = siblings.flatMap(({ params }) => (params.additionalProperty as string | undefined) ?? []);
    return closest(String(error.params.missingProperty), unknown) !== undefined;
  }
  if (error.keyword === 'enum') return typeof error.data === 'object';
  // Of the alternatives of an anyOf, the one of the right type says what is wrong.
  const within = ({ instancePath, keyword }: ErrorObject): boolean =>
    instancePath === error.instancePath
      ? (!['type', 'anyOf'].includes(keyword) && typeof error.data !== 'object') ||
        keyword === 'additionalProperties'
      : instancePath.startsWith(`${error.instancePath}/`);
  return siblings.some(({ keyword }) => keyword === 'anyOf') && errors.some(within);
}

function describe(document: YamlDocument, error: ErrorObject): [Place, string] {
  const path = pathOf(document, error);
  const schema = (error.parentSchema ?? {}) as Schema;
  const subject =
    path.length > 0 ? formatPath(path.slice(typeof path.at(-1) === 'number' ? -2 : -1)) : 'the file';
  if (error.keyword === 'additionalProperties') {
    const key = String(error.params.additionalProperty);
    const hint = didYouMeanOneOf(key, Object.keys(schema.properties ?? {}));
    return [document.keyPlace([...path, key]), `unknown key ${excerpt(key)}${hint}`];
  }
  if (error.keyword === 'discriminator') {
    const kinds = (schema.oneOf ?? []).map(({ $ref = '' }) => $ref.replaceAll(/^.*\/|Task$/g, ''));
    const kind = document.spelling([...path, 'kind']) ?? '';
    return [
      document.place([...path, 'kind']),
      `unknown task kind ${excerpt(kind)}${didYouMeanOneOf(kind, kinds)}`,
    ];
  }
  if (error.propertyName !== undefined) {
    return [
      document.keyPlace([...path, error.propertyName]),
      `a name in ${subject} ${describeProblem(error, schema)}`,
    ];
  }
  if (error.keyword === 'enum') {
    const [value, choices] = [document.spelling(path) ?? '', error.params.allowedValues as string[]];
    const what = subject === 'kind' && path[0] === 'plans' ? 'task kind' : subject;
    return [document.place(path), `unknown ${what} ${excerpt(value)}${didYouMeanOneOf(value, choices)}`];
  }
  return [document.place(path), `${subject} ${describeProblem(error, schema)}`];
}

function describeProblem({ keyword, params, data, message }: ErrorObject, schema: Schema): string {
  switch (keyword) {
    case 'required':
      return `needs ${String(params.missingProperty)}`;
    case 'const':
      return `must be ${String(params.allowedValue)}`;
    case 'pattern':
      return schema.patternErrorMessage ?? `must match ${String(params.pattern)}`;
    case 'minItems':
    case 'minLength':
      return 'must not be empty';
    case 'type': {
      const wanted = String(params.type)
        .split(',')
        .map((type) => TYPE_NAMES[type] ?? type)
        .join(' or ');
      return data === null
        ? `is empty: it must be ${wanted}`
        : `must be ${wanted}, not ${typeName(data as Json)}`;
    }
    default:
      return message?.replace('NOT', 'not') ?? 'is not valid';
  }
}
