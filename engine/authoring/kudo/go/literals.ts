// Decodes Go's string, character and number literals.

const SIMPLE_ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '\\': '\\',
};
const ESCAPE = /((?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2})+)|\\(u[\da-fA-F]{4}|U[\da-fA-F]{8}|[^])/g;

function decodeBytes(escapes: string): string {
  const bytes = escapes
    .split('\\')
    .slice(1)
    .map((code) => (code.startsWith('x') ? parseInt(code.slice(1), 16) : parseInt(code, 8)));
  return Buffer.from(bytes).toString();
}

/** Decodes a string or character literal. Returns undefined if an escape is invalid. */
export function unquote(literal: string): string | undefined {
  const body = literal.slice(1, -1);
  if (literal.startsWith('`')) return body;
  let valid = true;
  const text = body.replace(ESCAPE, (_all, bytes: string | undefined, code: string) => {
    if (bytes) return decodeBytes(bytes);
    const point = code.length > 1 ? parseInt(code.slice(1), 16) : undefined;
    if (point !== undefined && point <= 0x10ffff) return String.fromCodePoint(point);
    const simple = code === literal[0] ? code : SIMPLE_ESCAPES[code];
    valid &&= simple !== undefined;
    return simple ?? '';
  });
  return valid ? text : undefined;
}

/** Returns undefined if the literal is not a number, or is one that JSON cannot hold exactly. */
export function readNumber(literal: string): number | undefined {
  const digits = literal.replace(/^[+-]/, '').replace(/(?<=[\da-z])_(?=[\da-f])/gi, '');
  const size = Number(/^0\d+$/.test(digits) ? `0o${digits}` : digits);
  const isWhole = /^(0[xob].*|\d+)$/i.test(digits);
  if (digits === '' || !(isWhole ? Number.isSafeInteger(size) : Number.isFinite(size))) return undefined;
  return literal.startsWith('-') ? 0 - size : size;
}
