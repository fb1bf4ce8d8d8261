// Describes parameters and arguments for tables and forms. It is pure, and gives no value of a secret one.
import type { Instance, PackageInfo, ParameterInfo } from '../../../engine/index.ts';
import { isJsonObject, type Json } from '../../../engine/util/json.ts';
import type { Field, PlanView } from '../../api/views.ts';
import { textOf } from './history.ts';

const RULES: Partial<Record<keyof ParameterInfo, (limit: string) => string>> = {
  const: (value) => `exactly ${value}`,
  minimum: (limit) => `at least ${limit}`,
  maximum: (limit) => `at most ${limit}`,
  exclusiveMinimum: (limit) => `more than ${limit}`,
  exclusiveMaximum: (limit) => `less than ${limit}`,
  multipleOf: (factor) => `a multiple of ${factor}`,
  minLength: (limit) => `a length of at least ${limit}`,
  maxLength: (limit) => `a length of at most ${limit}`,
  pattern: (pattern) => `matches ${pattern}`,
  minItems: (limit) => `a list of at least ${limit}`,
  maxItems: (limit) => `a list of at most ${limit}`,
};

function declaredField(parameter: ParameterInfo): Field {
  const { name, displayName, description, type = 'string', trigger } = parameter;
  const rules = Object.entries(RULES).flatMap(([key, describe]) => {
    const limit = textOf(parameter[key as keyof ParameterInfo] as Json | undefined);
    return limit === undefined ? [] : [describe(limit)];
  });
  const fallback = textOf(parameter.default);
  return {
    name,
    displayName,
    description,
    type,
    required: parameter.isRequired,
    immutable: parameter.immutable === true,
    secret: parameter.isSecret,
    generated: parameter.generate !== undefined,
    choices: parameter.enum?.flatMap((each) => textOf(each) ?? []),
    rules,
    default: fallback,
    source: fallback === undefined ? 'unset' : 'default',
    trigger,
  };
}

function referenceIn(given: Json | undefined): string | undefined {
  const from = isJsonObject(given) ? given.valueFrom : undefined;
  const selector = isJsonObject(from) ? (from.secretKeyRef ?? from.configMapKeyRef) : undefined;
  if (!isJsonObject(from) || !isJsonObject(selector)) return undefined;
  return `${from.secretKeyRef ? 'Secret' : 'ConfigMap'} ${textOf(selector.name)}, key ${textOf(selector.key)}`;
}

function valueIn<T>(map: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return map && Object.hasOwn(map, name) ? map[name] : undefined;
}

function parameterField(parameter: ParameterInfo, { spec, status }: Instance): Field {
  const field = declaredField(parameter);
  const { name, secret, generated } = field;
  const given = valueIn(spec.parameters, name) ?? undefined;
  const reference = referenceIn(given);
  const inEffect = valueIn(status?.target?.parameters, name);
  if (reference)
    return { ...field, source: 'reference', reference, value: secret ? undefined : textOf(inEffect) };
  if (given !== undefined) return { ...field, source: 'given', value: secret ? undefined : textOf(given) };
  if (generated) return { ...field, source: 'generated' };
  if (secret) return { ...field, source: valueIn(status?.target?.secrets, name) ? 'default' : 'unset' };
  // An immutable parameter keeps the default that it was installed with.
  return { ...field, value: field.immutable ? (textOf(inEffect) ?? field.default) : field.default };
}

export function fieldsOf({ parameters }: PackageInfo, instance: Instance): Field[] {
  return parameters.map((parameter) => parameterField(parameter, instance));
}

export function planViewsOf({ plans }: PackageInfo): PlanView[] {
  return plans
    .filter(({ internal }) => !internal)
    .map(({ name, description, parameters }) => ({
      name,
      description,
      args: parameters.map(declaredField),
    }));
}
