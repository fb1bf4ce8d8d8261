// Masks secret values in text, also where they are encoded or escaped.
import { isJsonObject, type Json } from './json.ts';

/** A function that returns its text with the secret values masked. */
export type Redact = (text: string) => string;

export const MASK = '[redacted]';
/** A run numbers its masks where two values would otherwise look the same. */
const ANY_MASK = /\[redacted(?: (\d+))?\]/g;
// Anything shorter occurs inside most words, so it is masked only where it stands alone.
const SHORTEST_IN_WORD = 3;
const SHORTEST_PIECE = 8;
// Smaller numbers inside a secret map or list are settings, such as a count.
const SMALLEST_INNER_NUMBER = 1000;

function stringsIn(value: Json, isInner = false): string[] {
  if (typeof value === 'object') return Object.values(value ?? {}).flatMap((each) => stringsIn(each, true));
  if (typeof value === 'number') return isInner && value < SMALLEST_INNER_NUMBER ? [] : [String(value)];
  return typeof value === 'string' ? [value] : [];
}

function jsonEscaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function unicodeEscaped(text: string, characters: RegExp): string {
  return text.replaceAll(characters, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Escapes as Go's %q does, which is how the API server quotes values in its errors. */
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
  const hex = Buffer.from(secret).toString('hex');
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
    ...[...lines, ...wrapped, hex, hex.toUpperCase()].filter((piece) => piece.length >= SHORTEST_PIECE),
  ];
}

function isInsideWord(text: string, start: number, end: number): boolean {
  const joined = (at: number): boolean => at > 0 && /^[A-Za-z0-9]{2}$/.test(text.slice(at - 1, at + 1));
  return joined(start) || joined(end);
}

/** Masks the raw, base64 and escaped forms of the secrets, overlapping ones too. */
export class Redactor {
  private readonly secrets = new Set<string>();
  private readonly forms = new Set<string>();

  constructor(secrets: Json[]) {
    this.add(secrets);
  }

  add(secrets: Json[]): void {
    // A value from a file ends in a line break, which programs often drop.
    const spellings = secrets.flatMap((each) => stringsIn(each)).flatMap((each) => [each, each.trim()]);
    for (const secret of spellings) {
      if (this.secrets.has(secret) || secret.trim() === '') continue;
      this.secrets.add(secret);
      // A line break after the value stays, so that the lines of a log are not joined.
      for (const form of formsOf(secret)) this.forms.add(form.trim());
    }
    this.forms.delete('');
  }

  redact(text: string): string {
    let result = '';
    let position = 0;
    for (const [start, end] of this.spansIn(text)) {
      if (start >= position) result += text.slice(position, start) + MASK;
      position = Math.max(position, end);
    }
    return result + text.slice(position);
  }

  /** Returns the pieces of the text that `redact` would mask. */
  partsOf(text: string): string[] {
    return [...new Set(this.spansIn(text).map(([start, end]) => text.slice(start, end)))];
  }

  private spansIn(text: string): [number, number][] {
    const spans: [number, number][] = [];
    if (this.forms.size === 0) return spans;
    // Text is often masked twice, and a secret such as `red` must not be found in the first mask.
    const maskEnds = new Map<number, number>();
    for (const { index, 0: mask } of text.matchAll(ANY_MASK))
      for (let at = index; at < index + mask.length; at += 1) maskEnds.set(at, index + mask.length);
    for (const form of this.forms) {
      for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + 1)) {
        const end = at + form.length;
        if (end <= (maskEnds.get(at) ?? 0)) continue;
        if (form.length >= SHORTEST_IN_WORD || !isInsideWord(text, at, end)) spans.push([at, end]);
      }
    }
    return spans.sort(([a], [b]) => a - b);
  }
}

export function redactorOf(secrets: Json[]): Redact {
  const redactor = new Redactor(secrets);
  return (text) => redactor.redact(text);
}

export function hasMask(text: string): boolean {
  return text.search(ANY_MASK) >= 0;
}

/** Gives the first mask in the text this number. Number 1 is not written. */
export function numberMask(text: string, number: number): string {
  return number === 1 ? text : text.replace(new RegExp(ANY_MASK.source), `[redacted ${number}]`);
}

/** Returns the highest number of any mask in the text, or 0 if the text has no mask. */
export function lastMaskNumber(text: string): number {
  return [...text.matchAll(ANY_MASK)].reduce(
    (last, match) => Math.max(last, Number(match[1]?.slice(0, 9) ?? 1)),
    0,
  );
}

/** Changes each key, string and number, at any depth. */
export function mapText(value: Json, change: (text: string | number) => string | number): Json {
  if (Array.isArray(value)) return value.map((each) => mapText(each, change));
  if (isJsonObject(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [change(key), mapText(each, change)]),
    );
  return typeof value === 'string' || typeof value === 'number' ? change(value) : value;
}

export function redactJson<T extends Json>(value: T, redact: Redact): T {
  return mapText(value, (text) => {
    const masked = redact(String(text));
    return masked === String(text) ? text : masked;
  }) as T;
}
