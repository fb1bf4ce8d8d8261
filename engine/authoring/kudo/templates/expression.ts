// Builds, simplifies and prints the kplan expressions that the converter produces.
import { Limits } from '../../../api/limits.ts';
import { Unconvertible } from '../findings.ts';

/** The type of an expression's value, as far as the converter knows it. */
export type ValueType = 'string' | 'integer' | 'number' | 'boolean' | 'array' | 'map' | 'unknown';

type Form =
  | { kind: 'literal'; value: string | number | boolean | null }
  | { kind: 'path'; parts: string[]; emptyByDefault?: boolean }
  | { kind: 'call'; helper: string; args: Expression[] };

/** An expression of kplan's template language. The path with no parts is Go's `$`, which kplan lacks. */
export type Expression = Form & {
  type: ValueType;
  size: number;
  /** A simpler expression that is true exactly when this one is. */
  test?: Expression;
};

export function literal(value: string | number | boolean | null): Expression {
  const types = { string: 'string', boolean: 'boolean', number: 'number' } as Record<string, ValueType>;
  const type = Number.isInteger(value) ? 'integer' : (types[typeof value] ?? 'unknown');
  return { kind: 'literal', value, type, size: Math.ceil((String(value).length + 1) / 100) };
}

export function path(type: ValueType, ...parts: string[]): Expression & { kind: 'path' } {
  return { kind: 'path', parts, type, size: 1 };
}

export function call(type: ValueType, helper: string, ...args: Expression[]): Expression {
  const size = args.reduce((sum, arg) => sum + arg.size, 1);
  if (size > Limits.importExpressionSize)
    throw new Unconvertible(`written out, this has more than ${Limits.importExpressionSize} parts`);
  return { kind: 'call', helper, args, type, size };
}

/** Returns the arguments if the expression is a call of that helper. */
export function argumentsOf(expression: Expression, helper: string): Expression[] {
  return expression.kind === 'call' && expression.helper === helper ? expression.args : [];
}

/** Returns the expression and all of its subexpressions. */
export function partsOf(expression: Expression): Expression[] {
  return expression.kind === 'call' ? [expression, ...expression.args.flatMap(partsOf)] : [expression];
}

export function literalText(expression: Expression): string | undefined {
  return expression.kind === 'literal' && typeof expression.value === 'string' ? expression.value : undefined;
}

export function parameterName(expression: Expression): string | undefined {
  if (expression.kind !== 'path' || expression.parts.length !== 2) return undefined;
  return expression.parts[0] === 'params' ? expression.parts[1] : undefined;
}

/** Returns the value before its conversion to text. KUDO gives templates every scalar parameter as text. */
export function typed(expression: Expression): Expression {
  return argumentsOf(expression, 'string')[0] ?? expression;
}

/** Returns an expression for the text that Go prints for the value. */
export function asText(value: Expression): Expression {
  if (value.type === 'string') return value;
  if (value.type === 'map')
    throw new Unconvertible('Go prints a map as map[key:value]; use toYaml or toJson');
  if (value.type === 'array')
    return concatenate([literal('['), call('string', 'join', value, literal(' ')), literal(']')]);
  if (value.kind === 'literal' && value.value !== null) return literal(JSON.stringify(value.value));
  return call('string', 'string', value);
}

export function concatenate(values: Expression[]): Expression {
  const parts: Expression[] = [];
  for (const value of values.map(asText)) {
    const inner = argumentsOf(value, 'concat');
    for (const part of inner.length > 0 ? inner : [value]) {
      const [before, text] = [literalText(parts.at(-1) ?? literal(null)), literalText(part)];
      if (before !== undefined && text !== undefined && before.length + text.length < 1000)
        parts[parts.length - 1] = literal(before + text);
      else if (text !== '') parts.push(part);
    }
  }
  return parts.length > 1 ? call('string', 'concat', ...parts) : (parts[0] ?? literal(''));
}

/** Go and kplan agree on what is true: all but false, 0, null and the empty text, list and map. */
export function condition(value: Expression): Expression {
  if (value.kind === 'literal') return literal(Boolean(value.value));
  if (value.kind === 'path' && value.parts.length === 0) return literal(true);
  return value.test ?? value;
}

export function negate(value: Expression): Expression {
  const test = condition(value);
  if (test.kind === 'literal') return literal(!test.value);
  const [inner] = argumentsOf(test, 'not');
  if (inner?.type === 'boolean') return inner;
  const compared = argumentsOf(test, 'eq');
  return compared.length > 0 ? call('boolean', 'ne', ...compared) : call('boolean', 'not', test);
}

export function choose(value: Expression, then: Expression, otherwise: Expression): Expression {
  const test = condition(value);
  if (test.kind === 'literal') return test.value ? then : otherwise;
  if (then === otherwise) return then;
  return call(then.type === otherwise.type ? then.type : 'unknown', 'ternary', test, then, otherwise);
}

/** `eq .Params.TLS "true"` becomes `params.TLS` if that is a boolean now. */
export function equal(a: Expression, b: Expression): Expression {
  if (a.kind === 'literal') return b.kind === 'literal' ? literal(a.value === b.value) : equal(b, a);
  const [value, text] = [typed(a), literalText(b)];
  if (value.type === 'boolean' && (text === 'true' || text === 'false'))
    return text === 'true' ? value : negate(value);
  if (value.type === 'integer' && text !== undefined && isInteger(text))
    return call('boolean', 'eq', value, literal(Number(text)));
  return call('boolean', 'eq', a, b);
}

/** Whether the text is a whole number that prints as the same text again. */
export function isInteger(text: string): boolean {
  return Number.isSafeInteger(Number(text)) && String(Number(text)) === text;
}

export function asInteger(value: Expression): Expression {
  const inner = typed(value);
  // Sprig reads the empty text as 0.
  if (inner.kind === 'path' && inner.emptyByDefault)
    return call('integer', 'int', call('unknown', 'default', inner, literal(0)));
  if (inner.type === 'integer') return inner;
  const text = literalText(value);
  return text !== undefined && isInteger(text || '0') ? literal(Number(text)) : call('integer', 'int', inner);
}

function printText(text: string): string {
  // Handlebars literals have no escapes but for the quote.
  if (/\p{Cc}|\\$|\\["']/u.test(text))
    return `(fromJson '${JSON.stringify(text).replaceAll("'", '\\u0027')}')`;
  return text.includes('"') && !text.includes("'") ? `'${text}'` : `"${text.replaceAll('"', '\\"')}"`;
}

/** Prints the expression for use after `#if`, or as an argument. */
export function printOperand(expression: Expression): string {
  if (expression.kind === 'call') {
    const args = expression.helper === 'concat' ? expression.args.map(typed) : expression.args;
    return `(${[expression.helper, ...args.map(printOperand)].join(' ')})`;
  }
  if (expression.kind === 'path') {
    if (expression.parts.length === 0)
      throw new Unconvertible('kplan has no value that holds all the names, as . and $ do; name a field');
    return expression.parts.map((part) => (/^[A-Za-z_][\w-]*$/.test(part) ? part : `[${part}]`)).join('.');
  }
  if (typeof expression.value === 'string') return printText(expression.value);
  const text = JSON.stringify(expression.value);
  return /^-?[\d.]+e/.test(text) ? `(number "${text}")` : text;
}

/** Prints the expression for use between the braces of a tag. */
export function printExpression(expression: Expression): string {
  // Without arguments or brackets, `list` and `dict` would be names.
  if (expression.kind === 'call' && expression.args.length === 0)
    return `fromJson "${expression.type === 'array' ? '[]' : '{}'}"`;
  return printOperand(expression).replace(/^\((.*)\)$/s, '$1');
}

/** Throws Unconvertible now, while the line is known, rather than when the file is written. */
export function assertPrintable(expression: Expression): void {
  printExpression(expression);
}
