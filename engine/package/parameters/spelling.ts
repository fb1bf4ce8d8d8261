// This module reads a YAML value by its declared type, and finds each place where YAML may have changed its meaning.
import { own, valueAt, type Path } from '../../template/data.ts';
import { excerpt } from '../../template/source.ts';
import type { WrittenScalar, YamlDocument } from '../../template/yaml/read.ts';
import { isJsonObject, type Json } from '../../util/json.ts';
import type { ValueSchema } from '../package.ts';

/** A doubt is a spelling that has more than one likely meaning. */
export interface Doubt {
  /** Within the value. */
  path: Path;
  /** Says what to write, and shows nothing of the value. */
  problem: string;
  /** The same with the value in it, where that is clearer. */
  detailed?: string;
}

/** A reading is a value together with the doubts about its spelling. */
export interface Reading {
  value: Json;
  doubts: Doubt[];
}

type Scalar = string | number | boolean | null;
type Problem = Omit<Doubt, 'path'>;

const KNOWN_TAGS = new Set(['str', 'int', 'float', 'bool', 'null', 'binary', 'timestamp']);
const JSON_TYPES: Record<string, string[]> = {
  integer: ['number'],
  quantity: ['string', 'number'],
  duration: ['string'],
};

/**
 * Returns the value at `at`. It differs from YAML's reading only where the schema wants text and would refuse that
 * reading. So a stored package keeps the values that it has always had.
 */
export function readByType(schema: ValueSchema, document: YamlDocument, at: Path): Reading {
  const doubts: Doubt[] = [];
  const read = (part: ValueSchema, value: Json, path: Path): Json => {
    if (Array.isArray(value))
      return value.map((item, index) => read(part.items ?? {}, item, [...path, index]));
    if (isJsonObject(value)) {
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, read(entrySchema(part, key), item, [...path, key])]),
      );
    }
    const written = document.written([...at, ...path]);
    if (!written) return value;
    const types = typesOf(part);
    const isText = value !== null && types?.includes('string') && !types.includes(typeof value);
    const meant = isText ? written.text : value;
    const problem = lostText(written, meant) ?? changedSpelling(written, meant, part);
    if (problem) doubts.push({ path, ...problem });
    return meant;
  };
  return { value: read(schema, valueAt(document.value, at) ?? null, []), doubts };
}

function entrySchema({ properties = {}, additionalProperties }: ValueSchema, key: string): ValueSchema {
  return own(properties, key) ?? (typeof additionalProperties === 'object' ? additionalProperties : {});
}

/** Returns the results of `typeof` that the schema allows, or undefined if it names no type. */
function typesOf(schema: ValueSchema): string[] | undefined {
  if (schema.type) return [schema.type].flat().flatMap((type) => own(JSON_TYPES, type) ?? type);
  const choices = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (choices) return choices.map((choice) => (choice === null ? 'null' : typeof choice));
  const branches = (schema.anyOf ?? schema.oneOf)?.map(typesOf);
  if (branches?.every((types) => types !== undefined)) return branches.flat();
  return schema.allOf?.map(typesOf).find(Boolean);
}

/** Finds text that YAML read as syntax, and so left out of the value. */
function lostText(written: WrittenScalar, value: Scalar): Problem | undefined {
  const { tag, raw } = written;
  if (written.isBareKey) {
    return {
      problem:
        'is a key with no value: write {key: value}, with a colon and a space, and quote a value that has a comma',
    };
  }
  if (written.isCutAtHash && (value === null || typeof value === 'string')) {
    return {
      problem:
        'is cut off at "#", which begins a comment: put the value in quotes, or if it is a comment, put a space after the "#"',
    };
  }
  if (written.hasIdleAnchor)
    return { problem: 'begins with "&", which YAML takes for an anchor: put it in quotes' };
  if (tag !== undefined && !KNOWN_TAGS.has(tag))
    return { problem: 'begins with "!", which YAML takes for a tag: put it in quotes' };
  if (tag === 'binary' && String(value).includes('\uFFFD'))
    return { problem: 'is binary, and a value must be text: remove !!binary to pass the base64 on' };
  if (/^"[C-Z]:(\\\w[\w .-]+)+"$/.test(raw))
    return { problem: 'has a backslash in double quotes, which YAML takes for an escape: use single quotes' };
  return undefined;
}

/** Finds a number, boolean or null that would not be printed as it was written. */
function changedSpelling(written: WrittenScalar, value: Scalar, schema: ValueSchema): Problem | undefined {
  const { text, isPlain } = written;
  if (!isPlain || typeof value === 'string' || text === '' || text === String(value)) return undefined;
  const types = typesOf(schema);
  if (!types && text.toLowerCase() === String(value) && typeof value === 'boolean') return undefined;
  const shown = excerpt(text, 80);
  if (!types || types.includes('string')) {
    return {
      problem: 'would be changed by YAML: put text in quotes, and write other values as JSON has them',
      detailed: `is written ${shown}, which YAML reads as ${value}: write "${shown}" if it is text, or else ${value}`,
    };
  }
  if (typeof value !== 'number') return undefined;
  if (schema.type === 'integer' && /^[-+]?\d{1,3}\.000$/.test(text))
    return { problem: 'has a point, which could separate thousands: write only digits' };
  return hasLeadingZero(text) ? leadingZero(text) : undefined;
}

export function hasLeadingZero(text: string): boolean {
  return /^[-+]?0[\d_]*\d_*$/.test(text);
}

export function leadingZero(text: string): Problem {
  const problem = 'has a leading zero, which could mean octal: write it in decimal, without the zero';
  const digits = text.replaceAll('_', '');
  const [decimal, octal] = [Number.parseInt(digits, 10), Number.parseInt(digits, 8)];
  if (/[89]/.test(digits) || decimal === octal) return { problem };
  return { problem, detailed: `has a leading zero: write ${decimal}, or ${octal} if it is octal` };
}
