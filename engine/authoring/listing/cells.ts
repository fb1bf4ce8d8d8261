// Defines the tables that listings are made of, for both the terminal and Markdown.
import type { Json } from '../../util/json.ts';

/** A cell holds prose, or names and values that Markdown shows as code. */
export type Cell = string | { code: string[]; whole?: boolean };

/** The headings and rows of a listing. */
export interface Table {
  headings: string[];
  rows: Cell[][];
}

/** An expression on one line. It is not shortened, since a part of it would mislead. */
export function code(text: string): Cell {
  return { code: [text.trim().replaceAll(/\s*[\r\n]\s*/g, ' ')], whole: true };
}

export function literal(value: Json): string {
  const plain = typeof value === 'string' && /^\S(.*\S)?$/.test(value);
  return plain ? value : JSON.stringify(value);
}

export function sentence(text = ''): string {
  return text.trim().replace(/[^.!?]$/, '$&.');
}
