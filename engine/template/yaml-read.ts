import { isAlias, isScalar, type Node } from 'yaml';
import type { Json } from '../values/json.ts';
import type { Path } from './data.ts';
import { plainText, type Place, type Source } from './source.ts';
import { YamlConverter } from './yaml-convert.ts';
import { entryAt, offsetOf, parseYaml, type ParsedYaml } from './yaml-parse.ts';

/** A document of one of kplan's own files, which remembers where and how each value was written. */
export class YamlDocument {
  readonly value: Json;
  readonly source: Source;
  readonly #parsed: ParsedYaml;
  readonly #root: Node;

  constructor(value: Json, source: Source, parsed: ParsedYaml, root: Node) {
    this.value = value;
    this.source = source;
    this.#parsed = parsed;
    this.#root = root;
  }

  /** Where the value stands. With `inside`, where that part of a string stands, if it can be told. */
  place(path: Path, inside?: Place): Place {
    const { key, value, exact } = entryAt(this.#parsed, this.#root, path);
    const start = offsetOf(exact && isScalar(value) ? value : (key ?? value));
    if (!inside) return { source: this.source, offset: start };
    const written = this.source.text.slice(start, value.range?.[1]);
    const word = /^[^\s"'\\]+/.exec(inside.source.text.slice(inside.offset))?.[0] ?? '';
    const found = word ? written.indexOf(word, inside.offset) : -1;
    return { source: this.source, offset: start + Math.max(found, 0) };
  }

  keyPlace(path: Path): Place {
    const { key, value } = entryAt(this.#parsed, this.#root, path);
    return { source: this.source, offset: offsetOf(key ?? value) };
  }

  /** The text of a scalar before it got a type: `1.10`, `no`, `0644`. */
  spelling(path: Path): string | undefined {
    const { value, exact } = entryAt(this.#parsed, this.#root, path);
    const node = isAlias(value) ? this.#parsed.aliases.get(value) : value;
    return exact && isScalar(node) ? node.source : undefined;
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

/** The documents that are not empty, as kubectl reads them. */
export function parseYamlDocuments(text: string, fileName: string): Json[] {
  return read(text, fileName, false).map(({ value }) => value);
}

/** As `parseYamlDocuments`, but a key such as `N` or `on` stays text. */
export function readYamlDocuments(text: string, fileName: string): YamlDocument[] {
  return read(text, fileName, true);
}
