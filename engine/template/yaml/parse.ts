// Parses YAML into untyped nodes, explains syntax errors, and finds the node at a path.
import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseAllDocuments,
  type Node,
  type Pair,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { Limits } from '../../api/limits.ts';
import { messageOf } from '../../util/errors.ts';
import type { Path } from '../data.ts';
import { MalformedError, type Place, YamlSyntaxError } from '../source.ts';

/** Maps an offset in the parsed text to where the author wrote it. */
export type Locate = (offset: number) => Place;

/** The documents of one file, and the node that each alias refers to. */
export interface ParsedYaml {
  /** Empty documents are left out. */
  roots: Node[];
  aliases: ReadonlyMap<Node, Node>;
}

export const TAG_HINT = 'a value that begins with ! is a YAML tag: put it in quotes';

/** Common mistakes, as a pattern for the faulty line and the message to show. */
const COMMON_MISTAKES: [RegExp, string][] = [
  [/^```/, 'invalid YAML: remove the ``` lines of the Markdown code fence'],
  [/^\s*\/[/*]/, 'invalid YAML: a comment begins with #'],
  [
    /^[^:]*:[\u00A0\u2000-\u200B\u202F\u3000]/,
    'invalid YAML: the colon is followed by a no-break or other special space: use a plain one',
  ],
  [/^ *[\w.-]+[:=]\S+$/, 'invalid YAML: write "key: value", with a colon and a space'],
];

/** Parses without giving scalars a type. Messages never quote the text, which may hold secrets. */
export function parseYaml(text: string, locate: Locate): ParsedYaml {
  refuseControlCharacters(text, locate);
  const parsed = { roots: [] as Node[], aliases: new Map<Node, Node>() };
  try {
    // The library's own check for duplicate keys is quadratic, and would come before values go in.
    for (const document of parseAllDocuments(withPlainSeparators(text), {
      schema: 'failsafe',
      uniqueKeys: false,
      prettyErrors: false,
    })) {
      const [error] = document.errors;
      if (error) throw explain(error, text, locate(error.pos[0]));
      const root = document.contents;
      if (!root || (isScalar(root) && root.type === 'PLAIN' && root.source === '' && !root.tag)) continue;
      linkAliases(root, new Map(), parsed.aliases);
      parsed.roots.push(root);
    }
  } catch (error) {
    if (error instanceof MalformedError) throw error;
    throw new YamlSyntaxError(locate(0), `invalid YAML: ${messageOf(error)}`);
  }
  return parsed;
}

/** kubectl also ends a document at `---# comment`. Offsets stay as they are. */
function withPlainSeparators(text: string): string {
  return text.replaceAll(/^---#.*/gm, (line) => '---'.padEnd(line.length));
}

function refuseControlCharacters(text: string, locate: Locate): void {
  // oxlint-disable-next-line no-control-regex -- finding them is the point
  const control = /[\0-\x08\v\f\x0E-\x1F]/.exec(text);
  if (!control) return;
  const code = control[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  throw new YamlSyntaxError(
    locate(control.index),
    `invalid YAML: control character U+${code}; save the file as UTF-8 text`,
  );
}

function explain(error: YAMLError, text: string, place: Place): MalformedError {
  const [start] = error.pos;
  const line = text.slice(text.lastIndexOf('\n', start) + 1, start + 200).split('\n', 1)[0] ?? '';
  if (error.code === 'RESOURCE_EXHAUSTION')
    return new MalformedError(place, `nested more than ${Limits.yamlDepth} levels deep`);
  if (error.code === 'TAB_AS_INDENT')
    return new YamlSyntaxError(place, 'invalid YAML: indent with spaces, not tabs');
  if (text[start] === '{' && text.slice(0, start).trimEnd().endsWith('}') && text.trimStart().startsWith('{'))
    return new YamlSyntaxError(place, 'invalid YAML: put a line with --- between two JSON objects');
  if (/^[^"'#:]*: +!/.test(line)) return new MalformedError(place, TAG_HINT);
  return new YamlSyntaxError(place, syntaxProblem(error, line));
}

function syntaxProblem(error: YAMLError, line: string): string {
  const mistake = COMMON_MISTAKES.find(([pattern]) => pattern.test(line));
  if (mistake) return mistake[1];
  const [message = ''] = error.message.split(': ', 1);
  const problem = `invalid YAML: ${message.charAt(0).toLowerCase()}${message.slice(1)}`;
  if (/[:-] +\{\{/.test(line)) return `${problem}; here a value that begins with {{ needs quotes`;
  if (error.code !== 'BLOCK_AS_IMPLICIT_KEY') return problem;
  return `${problem}; check the indentation, and quote a value that contains ": "`;
}

/** Resolves all aliases in one pass. The library would search the document again for each alias. */
function linkAliases(node: unknown, anchors: Map<string, Node>, aliases: Map<Node, Node>): void {
  if (!isNode(node)) return;
  if (isAlias(node)) {
    const target = anchors.get(node.source);
    if (target) aliases.set(node, target);
    return;
  }
  if (node.anchor) anchors.set(node.anchor, node);
  if (isSeq(node)) for (const item of node.items) linkAliases(item, anchors, aliases);
  if (!isMap(node)) return;
  for (const { key, value } of node.items) {
    linkAliases(key, anchors, aliases);
    linkAliases(value, anchors, aliases);
  }
}

export function isMergeKey(key: unknown): boolean {
  return isScalar(key) && key.type === 'PLAIN' && key.source === '<<';
}

/** The node that a path leads to, with its key if it is in a map. */
export interface Entry {
  key?: Node;
  value: Node;
  /** False when the path led further than the document goes. */
  exact: boolean;
}

/** Returns the node at a path, or else its nearest parent. It follows aliases and merge keys. */
export function entryAt(parsed: ParsedYaml, root: Node, path: Path): Entry {
  let entry: Entry = { value: root, exact: true };
  for (const step of path) {
    const next = childEntry(parsed, entry.value, step);
    if (!next) return { ...entry, exact: false };
    entry = next;
  }
  return entry;
}

const pairIndexes = new WeakMap<YAMLMap, Map<string, Pair[]>>();

/** Builds an index, because the place of every key in a large map may be looked up. */
function pairsByKey(map: YAMLMap): ReadonlyMap<string, Pair[]> {
  let index = pairIndexes.get(map);
  if (index) return index;
  pairIndexes.set(map, (index = new Map<string, Pair[]>()));
  for (const pair of map.items) {
    if (!isScalar(pair.key)) continue;
    const key = String(pair.key.source);
    const same = index.get(key);
    if (same) same.push(pair);
    else index.set(key, [pair]);
  }
  return index;
}

function childEntry(parsed: ParsedYaml, parent: unknown, step: string | number): Entry | undefined {
  const node = isAlias(parent) ? parsed.aliases.get(parent) : parent;
  if (isSeq(node)) {
    const item = node.items[Number(step)];
    return isNode(item) ? { value: item, exact: true } : undefined;
  }
  if (!isMap(node)) return undefined;
  const pairs = pairsByKey(node);
  const [pair] = pairs.get(String(step)) ?? [];
  if (isNode(pair?.key))
    return { key: pair.key, value: isNode(pair.value) ? pair.value : pair.key, exact: true };
  const merged = (pairs.get('<<') ?? [])
    .filter(({ key }) => isMergeKey(key))
    .flatMap(({ value }) => (isSeq(value) ? value.items : [value]));
  return merged.map((source) => childEntry(parsed, source, step)).find(Boolean);
}

export function offsetOf(node: unknown): number {
  return isNode(node) ? (node.range?.[0] ?? 0) : 0;
}
