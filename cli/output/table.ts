// This module lines up the columns of a table.
import { type Line, type Span, textOf } from './line.ts';

const GAP = 3;

/** Columns as kubectl prints them. */
export function table(headings: string[], rows: Span[][]): Line[] {
  const all = [headings, ...rows];
  const widths = headings.map((_, column) =>
    all.reduce((width, row) => Math.max(width, textOf(row[column] ?? '').length), 0),
  );
  return all.map((row) => {
    const filled = row.slice(0, row.findLastIndex((cell) => textOf(cell) !== '') + 1);
    return filled.flatMap((cell, column) =>
      column === filled.length - 1
        ? [cell]
        : [cell, ' '.repeat((widths[column] ?? 0) - textOf(cell).length + GAP)],
    );
  });
}

/** A message cut down to what a table's last column can hold. */
export function shortened(text = '', most = 100): string {
  const [first = ''] = text.split('\n');
  return first.length > most ? `${first.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…` : first;
}
