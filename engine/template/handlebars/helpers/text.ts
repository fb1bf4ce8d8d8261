// Defines the helpers that work on text.
import type { Json } from '../../../util/json.ts';
import { asText, sizeOf } from '../../data.ts';
import { compilePattern } from '../../pattern.ts';
import {
  binary,
  checkResultSize,
  needInteger,
  needList,
  unary,
  type Helper,
  type HelperTable,
} from './helper.ts';

function onTexts(call: (text: string, other: string) => Json): Helper {
  return binary((a, b) => call(asText(a), asText(b)));
}

function joined(parts: string[], separator: string): string {
  checkResultSize(sizeOf(parts) + parts.length * separator.length);
  return parts.join(separator);
}

function repeat(text: string, times: Json): string {
  const count = Math.max(needInteger(times), 0);
  checkResultSize(text.length * count);
  return text.repeat(count);
}

function split(text: string, separator: string): string[] {
  return separator === '' ? Array.from(text) : text.split(separator);
}

function indent(text: Json, width: Json): string {
  const padding = repeat(' ', width);
  return padding + joined(asText(text).split('\n'), `\n${padding}`);
}

export const textHelpers: HelperTable = {
  string: unary(asText),
  upper: unary((text) => asText(text).toUpperCase()),
  lower: unary((text) => asText(text).toLowerCase()),
  trim: unary((text) => asText(text).trim()),
  trimPrefix: onTexts((text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimSuffix: onTexts((text, suffix) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  replace: {
    arity: [3, 3],
    call: ([text = null, old = null, fresh = null]) =>
      joined(split(asText(text), asText(old)), asText(fresh)),
  },
  split: onTexts((text, separator) => (text === '' ? [] : split(text, separator))),
  join: binary((list, separator) => joined(needList(list).map(asText), asText(separator))),
  truncate: binary((text, length) =>
    Array.from(asText(text))
      .slice(0, Math.max(needInteger(length), 0))
      .join(''),
  ),
  repeat: binary((text, times) => repeat(asText(text), times)),
  indent: binary(indent),
  startsWith: onTexts((text, prefix) => text.startsWith(prefix)),
  endsWith: onTexts((text, suffix) => text.endsWith(suffix)),
  matches: onTexts((text, pattern) => compilePattern(pattern).test(text)),
};
