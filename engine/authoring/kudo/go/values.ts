// Evaluates Go pipelines symbolically: the result is a kplan expression and not a value.
import { Unconvertible } from '../findings.ts';
import { argumentsOf, call, type Expression, literal, literalText, path } from '../templates/expression.ts';
import { convertCall } from './functions.ts';
import type { Operand, Pipeline } from './syntax.ts';

/** Resolves KUDO's names in one template. Each method throws Unconvertible for an unknown name. */
export interface KudoNames {
  parameter(name: string): Expression;
  pipe(key: string): Expression;
  position(name: 'PhaseName' | 'StepName'): Expression;
}

/** A Go variable and the expression that it currently holds. */
export interface Variable {
  value: Expression | Unconvertible;
}

/** The dot and the variables at one point. Handlebars has no assignment, so variables are inlined. */
export interface GoScope {
  dot: Expression;
  variables: Map<string, Variable>;
}

export const ROOT = path('map');
const PIPES = call('map', 'pipes', ROOT);

const ROOT_FIELDS = new Map<string, Expression>([
  ['Name', path('string', 'instance', 'name')],
  ['Namespace', path('string', 'instance', 'namespace')],
  ['OperatorName', path('string', 'operator', 'name')],
  ['OperatorVersion', path('string', 'operator', 'version')],
  ['AppVersion', path('string', 'operator', 'appVersion')],
  ['PlanName', path('string', 'run', 'plan')],
  ['Params', path('map', 'params')],
  ['Pipes', PIPES],
]);

function rootField(name: string, names: KudoNames): Expression {
  const field = name === 'PhaseName' || name === 'StepName' ? names.position(name) : ROOT_FIELDS.get(name);
  if (!field) throw new Unconvertible(`KUDO has no .${name}`);
  return field;
}

/**
 * Resolves a dict's entry during conversion, because Go passes several values to a template in a dict, even
 * `$`.
 */
function dictEntry(dict: Expression, name: string): Expression | undefined {
  const entries = argumentsOf(dict, 'dict');
  const at = entries.findLastIndex((key, index) => index % 2 === 0 && literalText(key) === name);
  return at < 0 ? undefined : entries[at + 1];
}

function fieldOf(value: Expression, name: string, names: KudoNames): Expression {
  if (value === ROOT) return rootField(name, names);
  if (value === PIPES) return names.pipe(name);
  if (value === ROOT_FIELDS.get('Params')) return names.parameter(name);
  if (value.type !== 'map' && value.type !== 'unknown')
    throw new Unconvertible(`a value of type ${value.type} has no field ${name}`);
  if (argumentsOf(value, 'split').length > 0 && /^_\d+$/.test(name))
    return call('string', 'get', value, literal(Number(name.slice(1))));
  if (value.kind === 'path' && /^(?!this$)\w+$/.test(name)) return path('unknown', ...value.parts, name);
  return dictEntry(value, name) ?? call('unknown', 'get', value, literal(name));
}

/** Unlike a field, `index` gives nothing for a key that a map lacks. */
function index([subject, ...keys]: Expression[], names: KudoNames): Expression {
  if (!subject) throw new Unconvertible('index needs a list or a map');
  return keys.reduce((value, key) => {
    const name = literalText(key);
    const isOurs = value === ROOT || value === PIPES || value === ROOT_FIELDS.get('Params');
    return isOurs && name !== undefined ? fieldOf(value, name, names) : call('unknown', 'get', value, key);
  }, subject);
}

export function variableOf(scope: GoScope, name: string): Variable {
  const variable = scope.variables.get(name);
  if (!variable) throw new Unconvertible(`the variable ${name} is not defined`);
  return variable;
}

export function evaluatePipeline({ commands }: Pipeline, scope: GoScope, names: KudoNames): Expression {
  function operand(node: Operand): Expression {
    switch (node.kind) {
      case 'literal':
        return literal(node.value);
      case 'dot':
        return scope.dot;
      case 'function':
        return convertCall(node.name, []);
      case 'pipeline':
        return evaluatePipeline(node.pipeline, scope, names);
      case 'fields':
        return node.names.reduce((value, name) => fieldOf(value, name, names), operand(node.of));
      case 'variable': {
        const { value } = variableOf(scope, node.name);
        if (value instanceof Unconvertible) throw value;
        return value;
      }
    }
  }

  let piped: Expression[] = [];
  for (const [head, ...operands] of commands) {
    const args = [...operands.map(operand), ...piped];
    if (head?.kind === 'function')
      piped = [head.name === 'index' ? index(args, names) : convertCall(head.name, args)];
    else if (head && args.length === 0) piped = [operand(head)];
    else throw new Unconvertible('only a function takes arguments');
  }
  return piped[0] ?? literal(null);
}
