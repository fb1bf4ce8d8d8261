// Reads YAML files that are not templates, such as operator.yaml and parameter files.
import { isAlias, isScalar, type Node } from 'yaml';
import type { Json } from '../../util/json.ts';
import type { Path } from '../data.ts';
import { plainText, type Place, type Source } from '../source.ts';
import { CORE_TAG, YamlConverter } from './convert.ts';
import { entryAt, offsetOf, parseYaml, type ParsedYaml } from './parse.ts';

/** How a scalar was written, with the parts that are not in its value. */
export interface WrittenScalar {
  /** The text before it was given a type. */
  text: string;
  /** The text as it stands in the file, with its quotes. */
  raw: string;
  /** Whether YAML chose its type: it has no quotes and no tag. */
  isPlain: boolean;
  /** True for a key in braces with no colon after it, as in `{a=b}`. */
  isBareKey: boolean;
  /** True if a comment such as `#ff0000` follows it, with no space after the `#`. */
  isCutAtHash: boolean;
  /** True if it has an anchor that no alias uses. */
  hasIdleAnchor: boolean;
  /** The tag, without the `!!`. */
  tag?: string;
}

const CUT_AT_HASH = /[ \t]*#\S/y;

/** A document of one of kplan's own files, which remembers where and how each value was written. */
export class YamlDocument {
  readonly value: Json;
  readonly source: Source;
  readonly #parsed: ParsedYaml;
  readonly #root: Node;
  #toWritten?: (path: Path) => [YamlDocument, Path];
  #aliased?: ReadonlySet<Node>;

  constructor(value: Json, source: Source, parsed: ParsedYaml, root: Node) {
    this.value = value;
    this.source = source;
    this.#parsed = parsed;
    this.#root = root;
  }

  /** Returns this document with its parts rearranged as in `value`. `toWritten` says where each part is written. */
  rearranged(value: Json, toWritten: (path: Path) => [YamlDocument, Path]): YamlDocument {
    const document = new YamlDocument(value, this.source, this.#parsed, this.#root);
    document.#toWritten = toWritten;
    return document;
  }

  /** Returns where the value is written. With `inside`, it looks for that part of a string value. */
  place(path: Path, inside?: Place): Place {
    const moved = this.#toWritten?.(path);
    if (moved) return moved[0].place(moved[1], inside);
    const { key, value, exact } = entryAt(this.#parsed, this.#root, path);
    const start = offsetOf(exact && isScalar(value) ? value : (key ?? value));
    if (!inside) return { source: this.source, offset: start };
    const written = this.source.text.slice(start, value.range?.[1]);
    const word = /^[^\s"'\\]+/.exec(inside.source.text.slice(inside.offset))?.[0] ?? '';
    const found = word ? written.indexOf(word, inside.offset) : -1;
    return { source: this.source, offset: start + Math.max(found, 0) };
  }

  keyPlace(path: Path): Place {
    const moved = this.#toWritten?.(path);
    if (moved) return moved[0].keyPlace(moved[1]);
    const { key, value } = entryAt(this.#parsed, this.#root, path);
    return { source: this.source, offset: offsetOf(key ?? value) };
  }

  /** Returns the text of a scalar before it was given a type, such as `1.10`, `no` or `0644`. */
  spelling(path: Path): string | undefined {
    return this.written(path)?.text;
  }

  /** Returns undefined for a list, a map, and a path that the document does not have. */
  written(path: Path): WrittenScalar | undefined {
    const moved = this.#toWritten?.(path);
    if (moved) return moved[0].written(moved[1]);
    const { key, value, exact } = entryAt(this.#parsed, this.#root, path);
    const node = isAlias(value) ? this.#parsed.aliases.get(value) : value;
    if (!exact || !isScalar(node)) return undefined;
    const [start = 0, end = 0] = node.range ?? [];
    this.#aliased ??= new Set(this.#parsed.aliases.values());
    CUT_AT_HASH.lastIndex = end;
    return {
      text: String(node.source),
      raw: this.source.text.slice(start, end),
      isPlain: node.type === 'PLAIN' && !node.tag,
      isBareKey: value === key,
      isCutAtHash: node.type === 'PLAIN' && CUT_AT_HASH.test(this.source.text),
      hasIdleAnchor: Boolean(node.anchor) && !this.#aliased.has(node),
      tag: node.tag?.replace(CORE_TAG, ''),
    };
  }
}

function read(text: string, name: string, keepSpelling: boolean): YamlDocument[] {
  const source = { name, text: plainText(text) };
  const locate = (offset: number): Place => ({ source, offset });
  const parsed = parseYaml(source.text, locate);
  const converter = new YamlConverter(parsed, { locate, keepSpelling });
  return parsed.roots
    .map((root) => new YamlDocument(converter.convert(root), source, parsed, root))
    .filter(({ value }) => value !== null);
}

/** Returns the documents that are not empty, as kubectl reads them. */
export function parseYamlDocuments(text: string, fileName: string): Json[] {
  return read(text, fileName, false).map(({ value }) => value);
}

/** Works like `parseYamlDocuments`, but keeps positions, and a key such as `N` or `on` stays text. */
export function readYamlDocuments(text: string, fileName: string): YamlDocument[] {
  return read(text, fileName, true);
}
