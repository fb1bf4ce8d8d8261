// Writes values as YAML.
import { Document, visit } from 'yaml';
import { resolveScalar } from './scalar.ts';

// Some parsers take these for line breaks, or refuse them, unless they are escaped.
const FRAGILE = /[\x7F-\x9F\u2028\u2029\uFEFF\uFFFE\uFFFF]/g;

function needsQuotes(text: string): boolean {
  if (text === '<<' || text === '=' || resolveScalar(text) !== text || text.search(FRAGILE) >= 0) return true;
  return /^\s|[ \t]\n|[ \t]$/.test(text);
}

/** Writes one document that kubectl, and any YAML 1.1 or 1.2 parser, reads back as the same value. */
export function toYaml(value: unknown): string {
  const document = new Document(value ?? null, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Scalar(role, node) {
      if (typeof node.value !== 'string') return;
      const multiLineKey = role === 'key' && node.value.includes('\n');
      if (multiLineKey || needsQuotes(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true, blockQuote: 'literal' })
    .replaceAll(FRAGILE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
