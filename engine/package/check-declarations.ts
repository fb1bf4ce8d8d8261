// This module checks the declarations of parameters, and converts their defaults and choices to the declared types.
import type { Path } from '../template/data.ts';
import { compilePattern } from '../template/pattern.ts';
import type { YamlDocument } from '../template/yaml/read.ts';
import { InputError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import { didYouMeanOneOf } from '../util/suggest.ts';
import type { Findings } from './findings.ts';
import type { Parameter, ValueSchema } from './package.ts';
import { checkGenerated } from './parameters/check-generated.ts';
import { amountOf, BOUNDS, isValueType } from './parameters/constraints.ts';
import {
  checkValue,
  coerce,
  describeDoubt,
  readWritten,
  schemaOf,
  takesText,
} from './parameters/parameter-value.ts';
import { readByType, type Doubt } from './parameters/spelling.ts';

/** This is one list of parameters, with the file and the path where it is written. */
export interface DeclarationList {
  declarations: Parameter[];
  file: YamlDocument;
  path: Path;
}

type Refuse = (path: Path, problem: string) => void;
type Spelling = (path: Path) => string | undefined;

/** Checks the declarations, and converts each default and enum to the declared type, in place. */
export function checkDeclarations(
  { declarations, file, path }: DeclarationList,
  plans: string[],
  findings: Findings,
): void {
  const seen = new Set<string>();
  for (const [index, declaration] of declarations.entries()) {
    const { name, trigger } = declaration;
    const refuse: Refuse = (inner, problem) =>
      findings.error('parameter', file.place([...path, index, ...inner]), problem);
    if (seen.has(name)) refuse(['name'], `duplicate parameter ${name}`);
    seen.add(name);
    if (trigger !== undefined && !plans.includes(trigger))
      refuse(['trigger'], `unknown plan ${trigger}${didYouMeanOneOf(trigger, plans)}`);
    if (declaration.generate) checkGenerated(declaration, refuse);
    if (declaration.chartValues) checkChartValues(declaration, declarations, refuse);
    if (!isUsable(schemaOf(declaration), [], refuse)) continue;
    const spelling: Spelling = (inner) => file.spelling([...path, index, ...inner]);
    spellParts(schemaOf(declaration), [], spelling);
    const at = [...path, index];
    const doubt = (found: Doubt, inner: Path): void =>
      findings.error(
        'spelling',
        file.place([...at, ...inner, ...found.path]),
        describeDoubt(declaration, found),
      );
    for (const [inner, schema] of valueSites(schemaOf(declaration), []))
      for (const found of readByType(schema, file, [...at, ...inner]).doubts) doubt(found, inner);
    convertChoices(declaration, spelling, refuse);
    convertDefault(declaration, refuse, () => {
      const { value, doubts } = readWritten(declaration, file, [...at, 'default']);
      for (const found of doubts) doubt(found, ['default']);
      return value;
    });
  }
}

function checkChartValues(declaration: Parameter, all: Parameter[], refuse: Refuse): void {
  const { secret, generate, type = 'string' } = declaration;
  if (!secret || generate || type !== 'string')
    refuse(['chartValues'], "a chart's values need secret: true, the type string and no generate");
  if (all.find(({ chartValues }) => chartValues) !== declaration)
    refuse(['chartValues'], 'only one parameter can take -f and --set');
}

function attempt(path: Path, refuse: Refuse, action: () => unknown, prefix = ''): boolean {
  try {
    action();
    return true;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    refuse(path, prefix + error.message);
    return false;
  }
}

/** Keeps the spelling of `on` or `1.10` in a nested string, just as for a parameter that is a string. */
function spellParts(schema: ValueSchema, path: Path, spelling: Spelling): void {
  for (const [inner, part] of partsOf(schema)) {
    const at = [...path, ...inner];
    const spelt = (value: Json, ...word: Path): Json =>
      part.type === 'string' && typeof value !== 'object' ? (spelling([...at, ...word]) ?? value) : value;
    if (part.enum) part.enum = part.enum.map((choice, index) => spelt(choice, 'enum', index));
    if (part.const !== undefined) part.const = spelt(part.const, 'const');
    if (part.default !== undefined) part.default = spelt(part.default, 'default');
    spellParts(part, at, spelling);
  }
}

/** Returns the paths of the choices and the nested defaults, each with the type by which it is read. */
function valueSites(schema: ValueSchema, path: Path): [Path, ValueSchema][] {
  const { enum: choices = [], const: only, ...rest } = schema;
  const type: ValueSchema = path.length === 0 && takesText(schema) ? { type: 'string' } : rest;
  const sites = [
    ...choices.map((_, index) => ['enum', index]),
    ...(only === undefined ? [] : [['const']]),
    ...(schema.default === undefined || path.length === 0 ? [] : [['default']]),
  ];
  return [
    ...sites.map((site): [Path, ValueSchema] => [[...path, ...site], type]),
    ...partsOf(schema).flatMap(([inner, part]) => valueSites(part, [...path, ...inner])),
  ];
}

function convertChoices(declaration: Parameter, spelling: Spelling, refuse: Refuse): void {
  attempt(['enum'], refuse, () => {
    if (declaration.enum)
      declaration.enum = declaration.enum.map((choice, index) =>
        coerce(declaration, choice, spelling(['enum', index])),
      );
    if (declaration.const !== undefined)
      declaration.const = coerce(declaration, declaration.const, spelling(['const']));
  });
}

function convertDefault(declaration: Parameter, refuse: Refuse, read: () => Json): void {
  const written = declaration.default;
  if (written === undefined) return;
  const convert = (): void => {
    const value = read();
    if (value !== null) declaration.default = checkValue(declaration, value);
  };
  const untyped = declaration.type === undefined && typeof written === 'object';
  attempt(
    ['default'],
    refuse,
    convert,
    untyped ? 'the type is string unless declared: ' : 'the default does not fit: ',
  );
}

/** Whether its patterns compile and its bounds can be read. */
function isUsable(schema: ValueSchema, path: Path, refuse: Refuse): boolean {
  const { pattern, type } = schema;
  // The schema has reported an unknown type.
  if (![type ?? []].flat().every(isValueType)) return false;
  const results = [
    pattern === undefined || attempt([...path, 'pattern'], refuse, () => compilePattern(pattern)),
  ];
  for (const word of Object.keys(BOUNDS) as (keyof typeof BOUNDS)[]) {
    if (schema[word] === undefined) continue;
    if (type === 'string')
      refuse(
        [...path, word],
        `${word} does not apply to a string: declare type: integer, number, quantity or duration`,
      );
    else if (amountOf(type, schema[word]) === undefined) {
      refuse(
        [...path, word],
        `${word} must be a ${type === 'quantity' || type === 'duration' ? type : 'number'}`,
      );
    }
  }
  for (const [inner, part] of partsOf(schema)) results.push(isUsable(part, [...path, ...inner], refuse));
  return results.every(Boolean);
}

function partsOf(schema: ValueSchema): [Path, ValueSchema][] {
  const parts: [Path, ValueSchema][] = [];
  for (const word of ['items', 'additionalProperties', 'propertyNames', 'not'] as const) {
    const part = schema[word];
    if (typeof part === 'object') parts.push([[word], part]);
  }
  for (const word of ['properties', 'allOf', 'anyOf', 'oneOf'] as const) {
    for (const [key, part] of Object.entries(schema[word] ?? {})) parts.push([[word, key], part]);
  }
  return parts;
}
