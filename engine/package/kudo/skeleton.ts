import { parseDocument } from 'yaml';
import type { Json } from '../../values/json.ts';

const TAG = /(?<!\\)\{\{(?:"(?:\\"|[^"])*"|'[^']*'|[^"'}])*\}\}/g;
const TAG_LINE = /^ *\{\{(?:[#/!]|else\b).*\}\}\n/gm;
const STAND_IN = /\uE000(\d+)\uE001/g;

export function hasBlockLines(template: string): boolean {
  return template.replace(/^ *\{\{!.*\n/gm, '').search(TAG_LINE) >= 0;
}

/**
 * The YAML of a converted template with all its branches taken. Scalars are text and still hold their tags.
 * Undefined if that is not YAML.
 */
export function skeletonOf(template: string): Json | undefined {
  const tags: string[] = [];
  const text = template.replace(TAG_LINE, '').replace(TAG, (tag) => `\uE000${tags.push(tag) - 1}\uE001`);
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'error' });
  if (document.errors.length > 0) return undefined;
  const restore = (_key: unknown, value: unknown): unknown =>
    typeof value === 'string' ? value.replace(STAND_IN, (all, at: string) => tags[Number(at)] ?? all) : value;
  try {
    return JSON.parse(JSON.stringify(document.toJS()), restore) as Json;
  } catch {
    // An alias without its anchor, or one that contains itself.
    return undefined;
  }
}
