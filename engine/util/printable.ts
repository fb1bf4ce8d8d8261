// This module makes text from the cluster safe to print.
const CONTROL = /(?![\n\t])\p{Cc}/gu;
// Marks that reorder text or break its line.
const LAYOUT = /[\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const COLOUR = /\p{Cc}(?<![\n\t\r])\[[\d;]*m/gu;

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Text that a terminal shows rather than obeys. The escapes mean the same inside a JSON string. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(CONTROL, escape);
}

/** Printable text for people that stays on its line. The colours that logs often have are dropped. */
export function oneLine(text: string): string {
  return printable(text.replace(COLOUR, '').replace(/\r$/, '')).replace(LAYOUT, escape).replaceAll('\n', ' ');
}
