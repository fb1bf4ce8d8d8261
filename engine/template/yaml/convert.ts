// Converts parsed YAML into JSON as kubectl would, and fills in a template's values on the way.
import { isAlias, isMap, isNode, isScalar, isSeq, type Node, type Scalar, type YAMLMap } from 'yaml';
import { Limits } from '../../api/limits.ts';
import { isJsonObject, sameJson, type Json, type JsonObject } from '../../util/json.ts';
import { setOwn, sizeOf, typeName, type Path } from '../data.ts';
import { isPlaceholder } from '../scope.ts';
import { excerpt, MalformedError, SourceError } from '../source.ts';
import { isMergeKey, offsetOf, TAG_HINT, type Locate, type ParsedYaml } from './parse.ts';
import { resolveScalar } from './scalar.ts';

/** Adjusts the conversion to the kind of file. */
export interface ConvertOptions {
  locate: Locate;
  /** For kplan's own files: keys, and numbers that cannot be held exactly, stay as they are spelt. */
  keepSpelling?: boolean;
  /** For published manifests: a key may be repeated with the same value. */
  allowEqualDuplicates?: boolean;
  /** For what Helm prints: the last of several equal keys counts. */
  lastKeyWins?: boolean;
  /** Puts template values into a scalar; undefined if it holds none. A key has no path. */
  fill?: (text: string, plain: boolean, path: Path | undefined) => Json | undefined;
}

const BYTES_PER_NODE = 24;
export const CORE_TAG = 'tag:yaml.org,2002:';
const TAG_TYPES: Record<string, string> = { int: 'number', float: 'number', bool: 'boolean', null: 'object' };

/** Converts the documents of one parsed file, and limits their total size and depth. */
export class YamlConverter {
  readonly #parsed: ParsedYaml;
  readonly #options: ConvertOptions;
  readonly #path: (string | number)[] = [];
  #depth = 0;
  #bytes = 0;

  constructor(parsed: ParsedYaml, options: ConvertOptions) {
    this.#parsed = parsed;
    this.#options = options;
  }

  convert(node: unknown): Json {
    if (!isNode(node)) return null;
    if (++this.#depth > Limits.yamlDepth) {
      throw this.#malformed(
        node,
        `nested more than ${Limits.yamlDepth} levels deep, or an alias contains itself`,
      );
    }
    const value = this.#value(this.#resolve(node));
    this.#depth--;
    return value;
  }

  #value(node: Node): Json {
    this.#count(node, BYTES_PER_NODE);
    if (isMap(node)) return this.#map(node);
    if (isSeq(node)) return node.items.map((item, index) => this.#child(index, item));
    return isScalar(node) ? this.#scalar(node, this.#path) : null;
  }

  #resolve(node: Node): Node {
    const target = isAlias(node) ? this.#parsed.aliases.get(node) : node;
    if (!target)
      throw this.#malformed(node, 'no anchor of this name stands above; quote a value that begins with *');
    if (target.tag && !target.tag.startsWith(CORE_TAG)) {
      const { source, offset } = this.#options.locate(offsetOf(target));
      const tag = source.text.lastIndexOf(target.tag, offset);
      throw new MalformedError({ source, offset: tag < 0 ? offset : tag }, TAG_HINT);
    }
    return target;
  }

  #child(step: string | number, node: unknown): Json {
    this.#path.push(step);
    const value = this.convert(node);
    this.#path.pop();
    return value;
  }

  #map(node: YAMLMap): JsonObject {
    const object: JsonObject = {};
    const merged: JsonObject[] = [];
    for (const pair of node.items) {
      if (isMergeKey(pair.key)) {
        merged.push(...this.#mergeSources(pair.value));
        continue;
      }
      const key = this.#key(pair.key, node);
      const value = this.#child(key, pair.value);
      const isRepeated = Object.hasOwn(object, key) && !this.#options.lastKeyWins;
      if (isRepeated && !(this.#options.allowEqualDuplicates && sameJson(object[key], value)))
        throw this.#duplicate(pair.key, key);
      setOwn(object, key, value);
    }
    for (const [key, value] of merged.flatMap((source) => Object.entries(source))) {
      if (!Object.hasOwn(object, key)) setOwn(object, key, value);
    }
    return object;
  }

  #duplicate(node: unknown, key: string): SourceError {
    const hint = this.#options.allowEqualDuplicates ? ': remove the earlier one, which kubectl ignores' : '';
    const problem = `duplicate key ${excerpt(key)}${hint}`;
    if (isScalar(node) && node.source === key) return this.#malformed(node, problem);
    return new SourceError(this.#options.locate(offsetOf(node)), problem);
  }

  #mergeSources(node: unknown): JsonObject[] {
    const values = isSeq(node) ? node.items.map((item) => this.convert(item)) : [this.convert(node)].flat();
    const wrong = values.find((value) => value !== null && !isJsonObject(value) && !isPlaceholder(value));
    if (wrong === undefined) return values.filter((value) => isJsonObject(value));
    throw new SourceError(this.#options.locate(offsetOf(node)), `<< merges maps, not ${typeName(wrong)}`);
  }

  #key(written: unknown, map: YAMLMap): string {
    const node = isNode(written) ? this.#resolve(written) : undefined;
    if (isMap(node) && node.flow) {
      throw this.#malformed(map, 'an unquoted {{...}} is a YAML map here: put it in quotes, as "{{...}}"');
    }
    if (!isScalar(node)) throw this.#malformed(node ?? map, 'a key must be text');
    const text = String(node.source);
    if (node.type === 'PLAIN' && /^[\u00A0\u2000-\u200B\u202F\u3000\uFEFF]/.test(text)) {
      throw this.#malformed(
        node,
        'this line is indented with a no-break or other special space: use plain spaces',
      );
    }
    const key = this.#options.keepSpelling ? text : this.#scalar(node, undefined);
    if (typeof key !== 'object') return String(key);
    throw new SourceError(this.#options.locate(offsetOf(node)), `a key must be text, not ${typeName(key)}`);
  }

  #scalar(node: Scalar, path: Path | undefined): Json {
    const text = String(node.source);
    const tag = node.tag?.slice(CORE_TAG.length);
    const plain = node.type === 'PLAIN' && tag !== 'str';
    const filled = this.#options.fill?.(text, plain, path);
    this.#count(node, sizeOf(filled ?? text));
    if (filled !== undefined) return filled;
    if (tag === 'binary') return Buffer.from(text, 'base64').toString();
    const wanted = TAG_TYPES[tag ?? ''];
    if (!plain && !wanted) return text;
    const value = this.#typed(node, text);
    if (wanted && typeof value !== wanted) throw this.#malformed(node, `this is not a valid !!${tag}`);
    return value;
  }

  #typed(node: Scalar, text: string): Json {
    const value = resolveScalar(text);
    if (typeof value !== 'bigint' && (typeof value !== 'number' || Number.isFinite(value))) return value;
    if (this.#options.keepSpelling) return text;
    // The API server holds the bounds in a CRD's schema as floats too.
    if (typeof value === 'bigint' && /^m(ax|in)imum$/.test(String(this.#path.at(-1)))) return Number(value);
    throw this.#malformed(
      node,
      'this number cannot be sent exactly (the limit is 2^53): quote it if it is text',
    );
  }

  #count(node: Node, bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= Limits.renderedBytes * 2) return;
    throw this.#malformed(node, `the YAML expands to more than ${Limits.renderedBytes / 2 ** 20} MiB`);
  }

  #malformed(node: Node, problem: string): MalformedError {
    return new MalformedError(this.#options.locate(offsetOf(node)), problem);
  }
}
