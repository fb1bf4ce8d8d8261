// Defines the helpers that encode and decode values, such as JSON, YAML, base64 and shell words.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { InputError } from '../../../util/errors.ts';
import { canonicalJson, type Json } from '../../../util/json.ts';
import { asText } from '../../data.ts';
import { parseYamlDocuments } from '../../yaml/read.ts';
import { toYaml } from '../../yaml/write.ts';
import { unary, type HelperTable } from './helper.ts';

function fromYaml(text: Json): Json {
  const documents = parseYamlDocuments(asText(text), 'the text');
  if (documents.length > 1) throw new InputError('the text holds more than one document');
  return documents[0] ?? null;
}

function fromJson(text: Json): Json {
  const json = asText(text);
  try {
    // Read again as YAML, which bounds the nesting and refuses numbers that would change.
    JSON.parse(json);
  } catch {
    throw new InputError('the text is not valid JSON');
  }
  return fromYaml(json);
}

function fromBase64(value: Json): string {
  const text = asText(value).replaceAll(/\s/g, '');
  if (!/^[\w+/-]*={0,2}$/.test(text)) throw new InputError('the text is not base64');
  const bytes = Buffer.from(text, 'base64');
  if (!isUtf8(bytes)) throw new InputError('it holds binary data, not text: leave it as base64');
  return bytes.toString();
}

function shellWord(value: Json): string {
  return `'${asText(value).replaceAll("'", String.raw`'\''`)}'`;
}

function urlEncode(value: Json): string {
  // The round trip through UTF-8 replaces half a surrogate pair, on which encodeURIComponent throws.
  const encoded = encodeURIComponent(Buffer.from(asText(value)).toString());
  return encoded.replaceAll(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

// Keys are sorted, since the cluster does not keep their order and a rendering must not depend on it.
export const encodingHelpers: HelperTable = {
  json: unary(canonicalJson),
  fromJson: unary(fromJson),
  yaml: unary((value) => toYaml(JSON.parse(canonicalJson(value))).slice(0, -1)),
  fromYaml: unary(fromYaml),
  base64: unary((text) => Buffer.from(asText(text)).toString('base64')),
  fromBase64: unary(fromBase64),
  sha256: unary((value) =>
    createHash('sha256')
      .update(typeof value === 'string' ? value : canonicalJson(value))
      .digest('hex'),
  ),
  shellQuote: unary((value) => (Array.isArray(value) ? value.map(shellWord).join(' ') : shellWord(value))),
  urlEncode: unary(urlEncode),
};
