// Gives unquoted scalars the type that kubectl gives them, which follows neither YAML 1.1 nor 1.2.

function spellings<T>(value: T, words: string): [string, T][] {
  return words.split(' ').map((word) => [word, value]);
}

const WORDS = new Map<string, null | boolean | number>([
  ['', null],
  ...spellings(null, '~ null Null NULL'),
  ...spellings(true, 'y Y yes Yes YES on On ON true True TRUE'),
  ...spellings(false, 'n N no No NO off Off OFF false False FALSE'),
  ...spellings(NaN, '.nan .NaN .NAN'),
  ...spellings(Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'),
  ...spellings(-Infinity, '-.inf -.Inf -.INF'),
]);
const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const FRACTION = /^\.\d+(?:_\d+)*(?:e[-+]?\d+(?:_\d+)*)?$/i;
const LONGEST_NUMBER = 400;

/** An integer that a JavaScript number would change comes back as a bigint. */
export function resolveScalar(text: string): null | boolean | number | bigint | string {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (text.length > LONGEST_NUMBER || !(/^[-+\d]/.test(text) || FRACTION.test(text))) return text;
  // kubectl also takes a sign after 0b.
  const digits = text.replaceAll('_', '').replace(/^0b([-+])(?=[01]+$)/, '$10b');
  const integer = readInteger(digits);
  if (integer !== undefined) return String(Number(integer)) === String(integer) ? Number(integer) : integer;
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 : text;
}

/** Reads an integer that fits in 64 bits. The caller reads a larger one as a float. */
function readInteger(digits: string): bigint | undefined {
  const [, sign, body] = INTEGER.exec(digits) ?? [];
  if (body === undefined) return undefined;
  const size = BigInt(/^0\d/.test(body) ? `0o${body}` : body);
  if (sign === '-') return size <= 2n ** 63n ? -size : undefined;
  return size < 2n ** (sign ? 63n : 64n) ? size : undefined;
}
