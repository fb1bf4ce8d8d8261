import { isJsonObject, type Json } from '../values/json.ts';

export type Redact = (text: string) => string;

const MASK = '[redacted]';
// Masking anything shorter would garble all text, and give the secret away by doing so.
const SHORTEST_SECRET = 4;
const SHORTEST_PIECE = 8;

function stringsIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(stringsIn);
  if (isJsonObject(value)) return Object.values(value).flatMap(stringsIn);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}

function jsonEscaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function unicodeEscaped(text: string, characters: RegExp): string {
  return text.replaceAll(characters, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** As Go's %q writes it, which is how the API server echoes values. */
function goQuoted(text: string): string {
  const named: Record<string, string> = { '07': '\\a', '0b': '\\v' };
  return jsonEscaped(text)
    .replaceAll(/\\u00([01][0-9a-f])/g, (_escape, code: string) => named[code] ?? `\\x${code}`)
    .replaceAll('\u007f', '\\x7f');
}

/** Inside longer data, base64 gives one of three spellings, depending on where the value starts. */
function base64Forms(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const inner = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
  const forms = [bytes.toString('base64'), ...inner.filter((form) => form.length >= SHORTEST_PIECE)];
  return [...forms, ...forms.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'))];
}

function formsOf(secret: string): string[] {
  const json = jsonEscaped(secret);
  const url = encodeURIComponent(Buffer.from(secret).toString());
  const encoded = base64Forms(secret);
  const lines = secret.split(/\r?\n/).map((line) => line.trim());
  // Tools wrap base64 at 76 or 64 columns.
  const wrapped = [/.{1,76}/g, /.{1,64}/g].flatMap((width) => encoded[0]?.match(width) ?? []);
  return [
    secret,
    json,
    jsonEscaped(json),
    unicodeEscaped(json, /[<>&\u2028\u2029]/g),
    unicodeEscaped(json, /[\u0080-\uffff]/g),
    goQuoted(secret),
    jsonEscaped(goQuoted(secret)),
    secret.replaceAll("'", "''"),
    secret.replaceAll("'", "'\\''"),
    url,
    url.replaceAll('%20', '+'),
    ...encoded,
    ...[...lines, ...wrapped].filter((piece) => piece.length >= SHORTEST_PIECE),
  ];
}

/** Masks the raw, base64 and escaped forms of the secrets, overlapping ones too. */
export function redactorOf(secrets: Json[]): Redact {
  const values = secrets.flatMap(stringsIn).filter((secret) => secret.length >= SHORTEST_SECRET);
  const forms = [...new Set(values.flatMap(formsOf))];
  return (text) => {
    const spans: [number, number][] = [];
    for (const form of forms) {
      for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + 1))
        spans.push([at, at + form.length]);
    }
    let result = '';
    let position = 0;
    for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
      if (start >= position) result += text.slice(position, start) + MASK;
      position = Math.max(position, end);
    }
    return result + text.slice(position);
  };
}

export function redactJson<T extends Json>(value: T, redact: Redact): T {
  const visit = (inner: Json): Json => {
    if (Array.isArray(inner)) return inner.map(visit);
    if (isJsonObject(inner))
      return Object.fromEntries(Object.entries(inner).map(([key, each]) => [redact(key), visit(each)]));
    if (typeof inner !== 'string' && typeof inner !== 'number') return inner;
    const masked = redact(String(inner));
    return masked === String(inner) ? inner : masked;
  };
  return visit(value) as T;
}

const LONGEST_MESSAGE = 2000;

/** Fit for a status. Redaction comes first, since it cannot recognise half a secret. */
export function safeMessage(text: string, redact: Redact): string {
  const masked = redact(text);
  if (masked.length <= LONGEST_MESSAGE) return masked;
  // The server puts the cause after the value that it echoes.
  return `${masked.slice(0, LONGEST_MESSAGE - 500)} … ${masked.slice(-497)}`;
}
