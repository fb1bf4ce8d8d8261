// Splits a Go template into actions and tokens.
import { Limits } from '../../../api/limits.ts';
import { InputError } from '../../../util/errors.ts';
import type { Tag } from './syntax.ts';

/** One word or symbol inside an action. */
export interface Token {
  kind: 'string' | 'character' | 'number' | 'field' | 'variable' | 'word' | 'symbol';
  text: string;
  /** White space precedes it: `$a.b` is one operand, `$a .b` two. */
  spaced: boolean;
}

/** One `{{...}}` of a Go template, with the text before it. */
export interface Action {
  /** The text since the action before, with trim markers applied. */
  before: string;
  tag: Tag;
  tokens: Token[];
  comment?: string;
  /** Nothing else is on its line, and no trim marker joins that line to another. */
  alone: boolean;
}

const SPACE = ' \t\r\n';
const TOKENS: [Token['kind'], RegExp][] = [
  ['string', /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|`[^`]*`/y],
  ['character', /'(?:[^'\\\n]|\\.){1,10}'/y],
  ['number', /[+-]?\.?\d(?:[eEpP][+-]|[\w.])*/y],
  ['field', /\.[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ['variable', /\$[\p{L}\p{Nd}_]*/uy],
  ['word', /[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ['symbol', /:=|[=|(),.]/y],
];

function skip(text: string, from: number, characters: string, step = 1): number {
  let at = from;
  while (at >= 0 && at < text.length && characters.includes(text.charAt(at))) at += step;
  return at;
}

/** Reads the actions of one template in order. */
export class GoLexer {
  readonly #file: string;
  readonly #text: string;
  #at = 0;
  #line = 1;
  #indent: number;
  #counted = 0;

  constructor(file: string, text: string) {
    this.#file = file;
    this.#text = text;
    this.#indent = skip(text, 0, ' ');
  }

  /** The text after the last action. */
  get rest(): string {
    return this.#text.slice(this.#at);
  }

  error(message: string, line = this.#line): InputError {
    return new InputError(`${this.#file}:${line}: ${message}`);
  }

  next(): Action | undefined {
    const text = this.#text;
    const from = this.#at;
    const start = text.indexOf('{{', from);
    if (start < 0) return undefined;
    this.#countLines(start);
    const trimsLeft = /^-[ \t\r\n]/.test(text.slice(start + 2, start + 4));
    const before = text.slice(from, trimsLeft ? skip(text, start - 1, SPACE, -1) + 1 : start);
    this.#at = start + (trimsLeft ? 4 : 2);
    const comment = text.startsWith('/*', this.#at) ? this.#comment() : undefined;
    const tokens = comment === undefined ? this.#tokens() : [];
    const trimsRight = text[this.#at] === '-';
    this.#at += trimsRight ? 3 : 2;
    const tag = { line: this.#line, indent: this.#indent, source: text.slice(start, this.#at) };

    const previous = skip(text, start - 1, ' \t', -1);
    const lineEnd = skip(text, this.#at, ' \t');
    const opensLine = previous < 0 || (previous >= from && text[previous] === '\n');
    const alone = opensLine && !trimsLeft && !trimsRight && (text[lineEnd] ?? '\n') === '\n';
    if (trimsRight) this.#at = skip(text, this.#at, SPACE);
    return { before, tag, tokens, comment, alone };
  }

  #countLines(end: number): void {
    for (; this.#counted < end; this.#counted++) {
      if (this.#text[this.#counted] !== '\n') continue;
      this.#line++;
      this.#indent = skip(this.#text, this.#counted + 1, ' ') - this.#counted - 1;
    }
  }

  #atEnd(): boolean {
    const trims = this.#text.startsWith('-}}', this.#at) && SPACE.includes(this.#text.charAt(this.#at - 1));
    return trims || this.#text.startsWith('}}', this.#at);
  }

  #comment(): string {
    const end = this.#text.indexOf('*/', this.#at + 2);
    if (end < 0) throw this.error('this comment has no closing */');
    const comment = this.#text.slice(this.#at + 2, end);
    this.#at = end + (this.#text.startsWith('-}}', end + 3) ? 3 : 2);
    if (!this.#atEnd()) throw this.error('}} must follow */ directly');
    return comment;
  }

  #tokens(): Token[] {
    const tokens: Token[] = [];
    for (;;) {
      const from = this.#at;
      this.#at = skip(this.#text, from, SPACE);
      if (this.#atEnd()) return tokens;
      if (tokens.push(this.#token(this.#at > from)) > Limits.importExpressionSize)
        throw this.error(`this action has more than ${Limits.importExpressionSize} parts`);
    }
  }

  #token(spaced: boolean): Token {
    for (const [kind, pattern] of TOKENS) {
      pattern.lastIndex = this.#at;
      const text = pattern.exec(this.#text)?.[0];
      if (text === undefined) continue;
      this.#at += text.length;
      return { kind, text, spaced };
    }
    const character = this.#text[this.#at];
    if (character === undefined) throw this.error('this action has no closing }}');
    if ('"`\''.includes(character)) throw this.error(`a literal has no closing ${character}`);
    throw this.error(`unexpected ${JSON.stringify(character)} in an action`);
  }
}
