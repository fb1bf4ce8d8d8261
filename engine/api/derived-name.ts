// Derives valid Kubernetes names and label values from other text. The same input always gives the same name.
import { createHash } from 'node:crypto';

export function shortHash(parts: readonly (string | number)[], length = 8): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, length);
}

/** Returns `stem-hash` as a DNS label. The stem may be shortened, but the hash covers all of it. */
export function derivedName(stem: string, parts: readonly (string | number)[], longest = 63): string {
  const label = stem.toLowerCase().replaceAll(/[^a-z0-9]+/g, '-');
  return `${label.slice(0, longest - 9).replaceAll(/^-|-$/g, '')}-${shortHash([stem, ...parts])}`;
}

/** Returns the text if it is a valid label value, or else a valid value derived from it. */
export function labelValue(text: string): string {
  return /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/.test(text) ? text : derivedName(`x-${text}`, []);
}

export function defaultInstanceName(operator: { name: string }): string {
  return `${operator.name}-instance`;
}
