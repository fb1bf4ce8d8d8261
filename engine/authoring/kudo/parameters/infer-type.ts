// Infers a type for a KUDO parameter that declares none.
import { parseQuantity } from '../../../api/quantity.ts';
import type { Parameter } from '../../../package/package.ts';
import { isInteger } from '../templates/expression.ts';
import { holdsNumberOrText, holdsQuantity } from '../templates/placement/field-types.ts';
import type { Uses } from './uses.ts';

/** A type that a kplan parameter can have. */
export type ParameterType = NonNullable<Parameter['type']>;

function isNumber(text: string): boolean {
  return String(Number(text)) === text && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER;
}

/** Returns the value of that type which prints as this text, or undefined if there is none. */
export function valueOfType(type: ParameterType, text: string): string | number | boolean | undefined {
  switch (type) {
    case 'boolean':
      return text === 'true' || text === 'false' ? text === 'true' : undefined;
    case 'integer':
      return isInteger(text) ? Number(text) : undefined;
    case 'number':
      return isNumber(text) ? Number(text) : undefined;
    case 'quantity':
      if (parseQuantity(text) === undefined) return undefined;
      return isNumber(text) ? Number(text) : text;
    default:
      return text;
  }
}

/**
 * The default alone proves little: a parameter with the default `1` may later be set to `0.5` or `500m`. So it
 * becomes a number only if some use shows that, and no use expects other text.
 */
export function inferType(defaultText: string | undefined, uses: Uses, choices: string[]): ParameterType {
  if (uses.testedAt.length > 0) return 'string';
  const texts = [...(defaultText === undefined ? [] : [defaultText]), ...uses.comparedWith, ...choices];
  const fits = (type: ParameterType): boolean => texts.every((text) => valueOfType(type, text) !== undefined);
  if ((defaultText !== undefined || uses.toggles) && fits('boolean')) return 'boolean';
  if (uses.counted && fits('integer')) return 'integer';
  if (uses.keys.some(holdsQuantity)) return fits('quantity') ? 'quantity' : 'string';
  if (defaultText === undefined || uses.keys.every(holdsNumberOrText)) return 'string';
  return (['integer', 'number'] as const).find(fits) ?? 'string';
}
