// Parses the pipeline inside one Go action, such as `$x := .Params.A | quote`.
import { Limits } from '../../../api/limits.ts';
import type { Token } from './lexer.ts';
import { readNumber, unquote } from './literals.ts';
import type { Operand, Pipeline } from './syntax.ts';

const CONSTANTS = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

/** Parses the tokens of one action. */
class PipelineParser {
  readonly #tokens: Token[];
  readonly #error: (message: string) => Error;
  #at = 0;

  constructor(tokens: Token[], error: (message: string) => Error) {
    this.#tokens = tokens;
    this.#error = error;
  }

  whole(): Pipeline {
    const declaration = this.#declaration();
    const commands = this.#commands(0);
    if (this.#at < this.#tokens.length) throw this.#error('a ) has no opening (');
    return { ...declaration, commands };
  }

  #take(symbol: string): boolean {
    const found = this.#tokens[this.#at]?.text === symbol;
    if (found) this.#at++;
    return found;
  }

  #declaration(): Omit<Pipeline, 'commands'> {
    const end = this.#tokens[1]?.text === ',' ? 3 : 1;
    const names = this.#tokens.slice(0, end).filter((_token, index) => index !== 1);
    const sign = this.#tokens[end]?.text;
    if ((sign !== ':=' && sign !== '=') || names.some(({ kind }) => kind !== 'variable'))
      return { variables: [], reassigns: false };
    this.#at = end + 1;
    return { variables: names.map(({ text }) => text), reassigns: sign === '=' };
  }

  #commands(depth: number): Operand[][] {
    if (depth > Limits.importDepth) throw this.#error(`more than ${Limits.importDepth} nested parentheses`);
    const commands = [this.#command(depth)];
    // Go accepts a | with nothing after it.
    while (this.#take('|') && (this.#tokens[this.#at]?.text ?? ')') !== ')')
      commands.push(this.#command(depth));
    return commands;
  }

  #command(depth: number): Operand[] {
    const operands: Operand[] = [];
    for (let token = this.#tokens[this.#at]; token; token = this.#tokens[this.#at]) {
      if (token.text === '|' || token.text === ')') break;
      if (operands.length > 0 && !token.spaced) throw this.#error(`unexpected ${token.text} in an action`);
      operands.push(this.#operand(token, depth));
    }
    if (operands.length === 0) throw this.#error('a value is missing in this action');
    return operands;
  }

  #operand(first: Token, depth: number): Operand {
    this.#at++;
    const of: Operand = first.kind === 'field' ? { kind: 'dot' } : this.#term(first, depth);
    const names = first.kind === 'field' ? [first.text.slice(1)] : [];
    for (let next = this.#tokens[this.#at]; next?.kind === 'field' && !next.spaced;) {
      names.push(next.text.slice(1));
      next = this.#tokens[++this.#at];
    }
    return names.length > 0 ? { kind: 'fields', of, names } : of;
  }

  #term({ kind, text }: Token, depth: number): Operand {
    const constant = CONSTANTS.get(text);
    if (constant !== undefined) return { kind: 'literal', value: constant };
    if (kind === 'word') return { kind: 'function', name: text };
    if (kind === 'variable') return { kind: 'variable', name: text };
    if (kind !== 'symbol') return { kind: 'literal', value: this.#literal(kind, text) };
    if (text === '.') return { kind: 'dot' };
    if (text !== '(') throw this.#error(`unexpected ${text} in an action`);
    const commands = this.#commands(depth + 1);
    if (!this.#take(')')) throw this.#error('a ( has no closing )');
    return { kind: 'pipeline', pipeline: { variables: [], reassigns: false, commands } };
  }

  #literal(kind: Token['kind'], text: string): string | number {
    const value = kind === 'number' ? readNumber(text) : unquote(text);
    if (value === undefined) throw this.#error(`cannot read the ${kind} ${text}`);
    if (kind !== 'character') return value;
    const point = String(value).codePointAt(0) ?? 0;
    if (String.fromCodePoint(point) !== value) throw this.#error(`${text} is not one character`);
    return point;
  }
}

export function parsePipeline(tokens: Token[], error: (message: string) => Error): Pipeline {
  return new PipelineParser(tokens, error).whole();
}
