// This module prints styled lines, and makes all of their text safe for a terminal.
import { oneLine } from '../../engine/util/printable.ts';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

/** A style is a colour or a weight. */
export type Style = keyof typeof CODES;
/** A span is a piece of text, with or without a style. */
export type Span = string | { text: string; style: Style };
/** A line keeps styles apart from the text, so that all of the text can be escaped before they are added. */
export type Line = Span[];

export function styled(style: Style, text: string): Span {
  return { text, style };
}

export function textOf(span: Span): string {
  return oneLine(typeof span === 'string' ? span : span.text);
}

export function paint(line: Line, colour = false): string {
  return line
    .map((span) =>
      colour && typeof span !== 'string' && span.text
        ? `\x1b[${CODES[span.style]}m${textOf(span)}\x1b[0m`
        : textOf(span),
    )
    .join('');
}

export function isTerminal(stream: { isTTY?: boolean }, env = process.env): boolean {
  return stream.isTTY === true && env.TERM !== 'dumb';
}

export function usesColour(stream: { isTTY?: boolean }, env = process.env): boolean {
  if (env.NO_COLOR) return false;
  return env.FORCE_COLOR ? env.FORCE_COLOR !== '0' : isTerminal(stream, env);
}

/** How many columns there are; unbounded when the output is not a terminal. */
export function widthOf(stream: NodeJS.WriteStream): number {
  return (stream.isTTY && stream.columns) || Infinity;
}

export function printLines(lines: Line[], stream: NodeJS.WriteStream = process.stdout): void {
  const colour = usesColour(stream);
  if (lines.length > 0) stream.write(lines.map((line) => `${paint(line, colour)}\n`).join(''));
}

/** Breaks text at spaces where it can. */
export function wrap(text: string, width: number): string[] {
  const room = Math.max(width, 20);
  const pieces: string[] = [];
  let rest = text;
  while (rest.length > room) {
    const space = rest.lastIndexOf(' ', room);
    const halfOfPair = /[\ud800-\udbff]/.test(rest.charAt(room - 1));
    const cut = space > room / 3 ? space : room - Number(halfOfPair);
    pieces.push(rest.slice(0, cut));
    rest = rest.slice(cut === space ? cut + 1 : cut);
  }
  return [...pieces, rest];
}
