// This module holds a chart's values: how they merge, and the text in which a user's values are stored.
import { gunzipSync, gzipSync } from 'node:zlib';
import { Limits } from '../../api/limits.ts';
import { formatPath, type Path } from '../../template/data.ts';
import { type Place, plainText, SourceError } from '../../template/source.ts';
import { YamlConverter } from '../../template/yaml/convert.ts';
import { parseYaml } from '../../template/yaml/parse.ts';
import { InputError } from '../../util/errors.ts';
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../../util/json.ts';

/** Helm reads an integer from `--set` as an int64, which is a bigint here. Any other number is a float. */
export type ChartValue = null | boolean | number | bigint | string | ChartValue[] | ChartValues;

/** This is a map of values, as a values file has it. */
export interface ChartValues {
  [key: string]: ChartValue;
}

const INTEGERS = '\n# integers: ';
const PACKED = '# gzip: ';
// The Instance's Secrets keep several versions of the values.
const LONGEST_PLAIN = 16 * 1024;
const MOST_NAMED = 20;

export function isValueMap(value: ChartValue | undefined): value is ChartValues {
  return isJsonObject(value);
}

export function entryOf(map: ChartValues, key: string): ChartValue | undefined {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Works for the key `__proto__` too. */
export function setEntry(map: ChartValues, key: string, value: ChartValue): void {
  Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Merges as Helm merges several files: maps key by key, and anything else by replacing it. */
export function mergeValues(earlier: ChartValues, later: ChartValues): ChartValues {
  const merged = { ...earlier };
  for (const [key, value] of Object.entries(later)) {
    const old = entryOf(earlier, key);
    setEntry(merged, key, isValueMap(old) && isValueMap(value) ? mergeValues(old, value) : value);
  }
  return merged;
}

/** Returns a copy in which each value that is not a list or a map has been changed. */
export function mapLeaves(
  values: ChartValues,
  change: (leaf: ChartValue, path: Path) => ChartValue,
): ChartValues {
  const visit = (value: ChartValue, path: Path): ChartValue => {
    if (Array.isArray(value)) return value.map((each, index) => visit(each, [...path, index]));
    if (!isValueMap(value)) return change(value, path);
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, visit(each, [...path, key])]));
  };
  return visit(values, []) as ChartValues;
}

/** Names the keys of `values` that `others` does not set, for a message. It is empty if there are none. */
export function keysNotIn(values: ChartValues, others: ChartValues): string {
  const visit = (map: ChartValues, other: ChartValues, path: Path): string[] =>
    Object.entries(map).flatMap(([key, value]) => {
      const given = entryOf(other, key);
      if (given === undefined && (!isValueMap(value) || Object.keys(value).length === 0))
        return [formatPath([...path, key])];
      const inner = given === undefined ? {} : given;
      return isValueMap(value) && isValueMap(inner) ? visit(value, inner, [...path, key]) : [];
    });
  const keys = visit(values, others, []);
  const rest = keys.splice(MOST_NAMED);
  return keys.join(', ') + (rest.length > 0 ? ` and ${rest.length} more` : '');
}

/** Returns the values as a values file can hold them. */
export function plainValues(values: ChartValues): JsonObject {
  return mapLeaves(values, (leaf) => (typeof leaf === 'bigint' ? Number(leaf) : leaf)) as JsonObject;
}

/** Reads a values file. Its documents are merged in order, and of a repeated key the last counts, as in Helm. */
export function parseValuesFile(text: string, name: string): ChartValues {
  const source = { name, text: plainText(text) };
  const locate = (offset: number): Place => ({ source, offset });
  const parsed = parseYaml(source.text, locate);
  const converter = new YamlConverter(parsed, { locate, lastKeyWins: true });
  return parsed.roots.reduce<ChartValues>((merged, root) => {
    const document = converter.convert(root) ?? {};
    if (isJsonObject(document)) return mergeValues(merged, document);
    const hint = typeof document === 'string' && document.includes('=') ? ', not key=value' : '';
    throw new InputError(
      `${name}: a values file is a YAML or JSON map, with lines such as "key: value"${hint}`,
    );
  }, {});
}

/** Returns the text to store: JSON, and a comment that lists the integers. Equal values give equal text. */
export function formatValues(values: ChartValues): string {
  const integers: Record<string, string> = {};
  mapLeaves(values, (leaf, path) => {
    if (typeof leaf === 'bigint') integers[JSON.stringify(path)] = String(leaf);
    return leaf;
  });
  const comment = Object.keys(integers).length > 0 ? INTEGERS + canonicalJson(integers) : '';
  const text = canonicalJson(plainValues(values)) + comment;
  return text.length > LONGEST_PLAIN ? PACKED + gzipSync(text).toString('base64') : text;
}

function parseFormatted(stored: string): ChartValues | undefined {
  try {
    const text = stored.startsWith(PACKED)
      ? gunzipSync(Buffer.from(stored.slice(PACKED.length), 'base64'), {
          maxOutputLength: Limits.archiveBytes,
        }).toString()
      : stored;
    const [json = '', comment = '{}'] = text.split(INTEGERS);
    const [values, integers] = [JSON.parse(json) as Json, JSON.parse(comment) as Record<string, string>];
    if (!isJsonObject(values)) return undefined;
    return mapLeaves(values, (leaf, path) => {
      const digits = integers[JSON.stringify(path)];
      return digits !== undefined && Number(digits) === leaf ? BigInt(digits) : leaf;
    });
  } catch {
    return undefined;
  }
}

/** Reads the value of a `chartValues` parameter: what `formatValues` wrote, or any values file. */
export function parseStoredValues(stored: Json | undefined): ChartValues {
  if (typeof stored !== 'string') return {};
  const formatted = parseFormatted(stored);
  if (formatted) return formatted;
  if (stored.startsWith(PACKED)) throw new InputError("the chart's stored values are damaged");
  try {
    return parseValuesFile(stored, "the chart's values");
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    // The parser's message may quote a value, and this one may be stored in a status.
    const line = error.place.source.text.slice(0, error.place.offset).split('\n').length;
    throw new InputError(`the chart's values are not valid YAML, at line ${line}`);
  }
}
