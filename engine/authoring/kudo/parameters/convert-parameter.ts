// Converts KUDO's parameter declarations into kplan's.
import type { Parameter } from '../../../package/package.ts';
import { parseYamlDocuments } from '../../../template/yaml/read.ts';
import { InputError } from '../../../util/errors.ts';
import { isJsonObject, type Json } from '../../../util/json.ts';
import type { Field } from '../field.ts';
import type { Findings } from '../findings.ts';
import { call, type Expression, path } from '../templates/expression.ts';
import { inferType, type ParameterType, valueOfType } from './infer-type.ts';
import type { Uses } from './uses.ts';

/** By convention, the plan that a parameter triggers if it must not change. */
export const NOT_ALLOWED = 'not-allowed';

const KNOWN_KEYS = [
  'name',
  'displayName',
  'description',
  'type',
  'default',
  'required',
  'enum',
  'trigger',
  'immutable',
];
const KUDO_TYPES = ['string', 'integer', 'number', 'boolean', 'array', 'map'] as const;

export function kplanName(kudoName: string): string {
  return kudoName.replace(/[^\w-]/g, '_').replace(/^[\d-]/, '_$&');
}

function declaredType(field: Field): (typeof KUDO_TYPES)[number] | undefined {
  const text = field.get('type').optionalText();
  const type = KUDO_TYPES.find((candidate) => candidate === text);
  if (text && !type) throw field.get('type').error(`type must be one of ${KUDO_TYPES.join(', ')}`);
  return type;
}

/** Returns the parameter as KUDO's templates see it: text, unless it is a list or a map. */
export function untypedParameter(field: Field): Parameter {
  const type = declaredType(field);
  return {
    name: kplanName(field.get('name').text()),
    type: type === 'array' || type === 'map' ? type : 'string',
  };
}

/** Returns the expression that replaces `.Params.NAME`. */
export function parameterExpression({ name, type = 'string', ...rest }: Parameter): Expression {
  const valueType = type === 'quantity' || type === 'duration' ? 'unknown' : type;
  const value = {
    ...path(valueType, 'params', name),
    emptyByDefault: rest.default === '' || rest.required === false,
  };
  return type === 'string' || type === 'array' || type === 'map' ? value : call('string', 'string', value);
}

/** Parses the text as YAML. Returns undefined if it is not valid. */
export function readAsYaml(text: string): Json | undefined {
  try {
    return parseYamlDocuments(text, 'a value')[0] ?? null;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function collection(field: Field, type: 'array' | 'map'): Pick<Parameter, 'type' | 'default'> {
  const given = field.get('default');
  const value = given.value ?? (type === 'array' ? [] : {});
  if (type === 'array' ? !Array.isArray(value) : !isJsonObject(value))
    throw given.error(`the default must be a ${type === 'array' ? 'list' : 'map'}`);
  return { type, default: value };
}

function scalarType(field: Field, uses: Uses, choices: string[], findings: Findings): ParameterType {
  const text = field.get('default').optionalText();
  const declared = declaredType(field);
  const optional = text === undefined && field.get('required').value === false;
  if (!declared || declared === 'string') {
    const type = optional ? 'string' : inferType(text, uses, choices);
    if (type !== 'string')
      findings.add(
        'conversion',
        field.place,
        `a parameter gets the type ${type}, from its default and its uses`,
      );
    return type;
  }
  const fits = [...(text ? [text] : []), ...choices].every(
    (value) => valueOfType(declared, value) !== undefined,
  );
  if (fits && !(declared === 'boolean' && (optional || text === ''))) return declared;
  findings.add(
    'warning',
    field.place,
    `this stays text: as a ${declared} its default or enum would print differently`,
  );
  return 'string';
}

function scalar(field: Field, uses: Uses, findings: Findings): Partial<Parameter> {
  const given = field.get('default');
  const choices = field
    .get('enum')
    .items()
    .map((item) => item.optionalText() ?? '');
  const type = scalarType(field, uses, choices, findings);
  // KUDO gives templates the empty text for a parameter without a value.
  const text = given.optionalText() ?? (field.get('required').value === false ? '' : undefined);
  if (typeof given.value === 'number' && Math.abs(given.value) >= 1e6)
    findings.add(
      'conversion',
      given.place,
      'a large unquoted default keeps its digits, where KUDO printed 1e+06',
    );
  for (const place of text === 'false' ? uses.testedAt : [])
    findings.add(
      'warning',
      place,
      `${field.get('name').text()} counts as true here even when it is false, as it did in KUDO`,
    );

  const allowed =
    text === '' && type === 'string' && choices.length > 0 ? [...new Set([...choices, ''])] : choices;
  return {
    type: type === 'string' ? undefined : type,
    default: text === undefined ? undefined : valueOfType(type, text),
    required: text === '' && type !== 'string' ? false : undefined,
    enum: allowed.length > 0 ? allowed.map((choice) => valueOfType(type, choice) ?? choice) : undefined,
  };
}

function change(field: Field, plans: string[], findings: Findings): Pick<Parameter, 'trigger' | 'immutable'> {
  const trigger = field.get('trigger').optionalText();
  const immutable = field.get('immutable').value === true || undefined;
  const { place } = field.get('trigger');
  if (trigger === NOT_ALLOWED) {
    findings.add('conversion', place, `trigger: ${NOT_ALLOWED} becomes immutable: true`);
    return { immutable: true };
  }
  if (!trigger || plans.includes(trigger)) return { trigger: trigger || undefined, immutable };
  findings.add('warning', place, `there is no plan ${trigger}, so a change now runs update, or else deploy`);
  return { immutable };
}

export function convertParameter(field: Field, uses: Uses, plans: string[], findings: Findings): Parameter {
  const { name, type } = untypedParameter(field);
  if (name !== field.get('name').text())
    findings.add('warning', field.place, `this parameter is now named ${name}`);
  const isCollection = type === 'array' || type === 'map';
  findings.dropUnknownKeys(field, isCollection ? KNOWN_KEYS.filter((key) => key !== 'enum') : KNOWN_KEYS);
  return {
    name,
    displayName: field.get('displayName').optionalText(),
    description: field.get('description').optionalText(),
    ...(isCollection ? collection(field, type) : scalar(field, uses, findings)),
    ...change(field, plans, findings),
  };
}
