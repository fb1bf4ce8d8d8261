// Converts Go's `printf`, `print` and `quote` into kplan expressions.
import { Unconvertible } from '../findings.ts';
import { asText, call, concatenate, type Expression, literal, literalText } from '../templates/expression.ts';

export function quote(value: Expression): Expression {
  return call('string', 'json', asText(value));
}

const VERBS: Record<string, { takes?: string[]; format: (value: Expression) => Expression }> = {
  '%v': { format: asText },
  '%s': { takes: ['string', 'unknown'], format: asText },
  '%q': { takes: ['string', 'unknown'], format: quote },
  '%d': { takes: ['integer'], format: asText },
  '%t': { takes: ['boolean', 'unknown'], format: asText },
};

export function printf(pattern: Expression, ...values: Expression[]): Expression {
  const format = literalText(pattern);
  if (format === undefined) throw new Unconvertible("printf's format must be a literal");
  const parts = format.split(/(%[^a-zA-Z%]*[a-zA-Z%]?)/).map((part, index) => {
    if (index % 2 === 0) return literal(part);
    if (part === '%%') return literal('%');
    const [verb, value] = [VERBS[part], values.shift()];
    if (!verb) throw new Unconvertible(`of printf's verbs only ${Object.keys(VERBS).join(', ')} convert`);
    if (!value) throw new Unconvertible(`printf has no value for ${part}`);
    if (verb.takes && !verb.takes.includes(value.type))
      throw new Unconvertible(`Go prints an error for ${part} with this value, which is not of that type`);
    return verb.format(value);
  });
  if (values.length > 0) throw new Unconvertible('printf has more values than verbs');
  return concatenate(parts);
}

/** Go's print puts a space between two values only if neither is text. */
export function print(...values: Expression[]): Expression {
  const isText = (index: number): boolean => ['string', 'unknown'].includes(values[index]?.type ?? 'string');
  return concatenate(
    values.flatMap((value, index) => (isText(index - 1) || isText(index) ? [value] : [literal(' '), value])),
  );
}

export function spaced(values: Expression[]): Expression {
  return concatenate(values.flatMap((value, index) => (index > 0 ? [literal(' '), value] : [value])));
}
