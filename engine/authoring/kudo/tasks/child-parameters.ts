// Converts the parameter file of a KudoOperator task into the `parameters` of an Operator task.
import type { Parameter } from '../../../package/package.ts';
import { isJsonObject, type Json, type JsonObject } from '../../../util/json.ts';
import { type Findings, type Place, Unconvertible } from '../findings.ts';
import { kplanName, readAsYaml } from '../parameters/convert-parameter.ts';
import { valueOfType } from '../parameters/infer-type.ts';
import { hasBlockLines, skeletonOf } from '../templates/skeleton.ts';

/** The parameters of a parent and of its child, and where to report problems. */
export interface ChildContext {
  parent: Parameter[];
  child: Parameter[];
  place: Place;
  findings: Findings;
}

function typeOf(operand: string, parameters: Parameter[]): Parameter['type'] {
  if (/^(instance|operator|run)\./.test(operand)) return 'string';
  const parameter = parameters.find(({ name }) => operand === `params.${name}`);
  return parameter && (parameter.type ?? 'string');
}

/** KUDO passed every value to a child as text. In kplan it must have the type that the child declares. */
function ofChildType(value: string, { type = 'string' }: Parameter, parent: Parameter[]): Json {
  const isCollection = type === 'array' || type === 'map';
  if (!value.includes('{{')) return (isCollection ? readAsYaml(value) : valueOfType(type, value)) ?? value;
  const expression = /^\{\{([^{}]*)\}\}$/.exec(value)?.[1];
  if (expression === undefined) return value;
  const operand = expression.startsWith('fromYaml ')
    ? expression.slice('fromYaml '.length)
    : expression.replace(/^.* .*$/, '($&)');
  const sourceType = typeOf(operand, parent);
  if (sourceType === type) return `{{${operand}}}`;
  if (isCollection) return sourceType === 'string' ? `{{fromYaml ${operand}}}` : value;
  return `{{${type === 'string' ? 'string' : 'fromYaml'} ${operand}}}`;
}

/** `template` is KUDO's parameter file, with its Go actions already converted. */
export function childParameters(
  template: string,
  { parent, child, place, findings }: ChildContext,
): JsonObject {
  if (hasBlockLines(template))
    throw new Unconvertible(
      'an Operator task has one fixed map of parameters; give each a single expression, with ternary for a choice',
    );
  const skeleton = skeletonOf(template, readAsYaml);
  if (skeleton === null) return {};
  if (!isJsonObject(skeleton)) throw new Unconvertible('a parameter file must be a map');
  const entries = Object.entries(skeleton).flatMap(([name, value]): [string, Json][] => {
    const declaration = child.find((candidate) => candidate.name === kplanName(name));
    if (!declaration) {
      findings.add('warning', place, `${name} is left out: the child has no such parameter`);
      return [];
    }
    return [
      [declaration.name, typeof value === 'object' ? value : ofChildType(String(value), declaration, parent)],
    ];
  });
  return Object.fromEntries(entries);
}
