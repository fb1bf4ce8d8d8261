// Reads the YAML structure of a converted template without rendering it.
import { parseDocument } from 'yaml';
import type { Json } from '../../../util/json.ts';

const TAG = /(?<!\\)\{\{(?:![^]*?|(?:"(?:\\"|\\(?!")|[^"\\])*"|'[^']*'|[^"'}])*)\}\}/g;
const TAG_LINE = /^ *\{\{(?:[#/!]|else\b).*\}\}\n/gm;
const STAND_IN = /\uE000(\d+)\uE001/g;

export function hasBlockLines(template: string): boolean {
  return template.replace(/^ *\{\{!.*\n/gm, '').search(TAG_LINE) >= 0;
}

/** Branches may give a key twice. */
export function readAllBranches(text: string): Json | undefined {
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'error' });
  try {
    return document.errors.length > 0 ? undefined : (JSON.parse(JSON.stringify(document.toJS())) as Json);
  } catch {
    // An alias without its anchor, or one that contains itself.
    return undefined;
  }
}

/**
 * Parses the template with all its branches taken. Scalars still contain their tags. Returns undefined if
 * `read` finds that the text is not YAML.
 */
export function skeletonOf(template: string, read: (text: string) => Json | undefined): Json | undefined {
  const tags: string[] = [];
  const skeleton = read(
    template.replace(TAG_LINE, '').replace(TAG, (tag) => `\uE000${tags.push(tag) - 1}\uE001`),
  );
  const restore = (json: string): string =>
    json.replace(STAND_IN, (all, at: string) => JSON.stringify(tags[Number(at)] ?? all).slice(1, -1));
  return skeleton === undefined ? undefined : (JSON.parse(restore(JSON.stringify(skeleton))) as Json);
}
