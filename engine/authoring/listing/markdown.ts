// Writes a package's tables as Markdown, and updates them inside a README.
import { InputError } from '../../util/errors.ts';
import type { Cell, Table } from './cells.ts';
import type { Subject } from './tables.ts';

const CODE_SPAN = /(`[^`]+`)/;
const MARKUP = /[\\*<[`]|&(?=#?\w+;)|~(?=~)|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu;

function code(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const [fence, padding] = ['`'.repeat(longest + 1), /^`|`$/.test(text) ? ' ' : ''];
  return fence + padding + text + padding + fence;
}

/** Keeps an author's `code` spans, and escapes all other markup. */
function prose(text: string): string {
  return text
    .split(CODE_SPAN)
    .map((piece, index) => (index % 2 === 1 ? piece : piece.replace(MARKUP, '\\$&')))
    .join('');
}

function cellText(cell: Cell): string {
  const text =
    typeof cell === 'string' ? prose(cell.replaceAll(/\s+/g, ' ')) : cell.code.map(code).join(', ');
  return text.replaceAll('|', '\\|');
}

/** Pads the cells as Prettier does, so that the two do not undo each other. */
export function markdownTable({ headings, rows }: Table): string {
  const body = rows.map((row) => row.map(cellText));
  const widths = headings.map((heading, column) =>
    body.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), heading.length),
  );
  return [headings, widths.map((width) => '-'.repeat(width)), ...body]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

function unpadded(table: string): string {
  return table.trim().replaceAll(/\s+/g, ' ').replaceAll(/-{3,}/g, '-');
}

/**
 * Puts `table` between the subject's markers. The document is returned unchanged if only the padding differs.
 */
export function withTable(document: { name: string; text: string }, subject: Subject, table: string): string {
  const { name, text } = document;
  const [opening, closing] = [`<!-- ${subject} -->`, `<!-- /${subject} -->`];
  const start = new RegExp(`^${opening}`, 'm').exec(text)?.index;
  if (start === undefined)
    throw new InputError(`${name} has no line ${opening}: add one where the table belongs`);
  const before = text.slice(0, start + opening.length);
  const after = text.slice(before.length);
  const end = new RegExp(`^${closing}`, 'm').exec(after)?.index;
  if (end !== undefined && unpadded(after.slice(0, end)) === unpadded(table)) return text;
  const block = `\n\n${table}\n\n`.replaceAll('\n', text.includes('\r\n') ? '\r\n' : '\n');
  return before + block + (end === undefined ? closing + after : after.slice(end));
}
