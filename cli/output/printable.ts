// Controls other than newline and tab, and the marks that reorder text or break its line.
const UNSAFE = /(?![\n\t])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Text that a terminal shows rather than obeys. The escapes mean the same inside a JSON string. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, escape);
}

/** Printable text that stays on its line. */
export function oneLine(text: string): string {
  return printable(text).replace(/[\n\t]+/g, ' ');
}
