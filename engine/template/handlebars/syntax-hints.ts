// Explains syntax errors in templates. Handlebars' own errors list token names and give no column, so this
// module finds the faulty tag and says what to write.
import { Limits } from '../../api/limits.ts';
import { messageOf } from '../../util/errors.ts';
import { lineStarts, MalformedError, type Place, type Source } from '../source.ts';

export const LITERAL_HINT =
  'if these braces are meant for another program, write \\{{ for a literal {{, or move the file to manifests/';
export const GO_HINT = 'templates are Handlebars, not Go: write {{params.NAME}} and {{#if x}}...{{/if}}';
export const CURLY_QUOTE = /[“”„‘’]/;
export const QUOTES_HINT = 'typographic quotes do not quote: use " or \'';

const TAG =
  /(?<!\\)\{\{~?(?:!(?=--)[^]*?(?:--~?\}\}|$)|![^]*?(?:\}\}|$)|((?:"(?:\\"|[^"])*"|'[^']*'|[^}{"'])*)(\}*))/g;
const BRACES =
  'a } may not follow }}: write {a: {{x}} } with a space, and ${A:-{{x}}} as {{concat "${A:-" x "}"}}';

/** Finds YAML values in typographic quotes, which would silently become part of the value. */
export function curlyQuotedValues(source: Source): Place[] {
  const values = source.text.matchAll(/^( *(?:- +)*(?:- |[\w./-]+: ) *)[“„‘][^“”„‘\n]*[”“’] *(?:#.*)?$/gm);
  return Array.from(values, ({ 1: before = '', index }) => ({ source, offset: index + before.length }));
}

function tagProblem(inside: string, braces: string): string | undefined {
  if (/^-\s|(^|[\s(])\.[A-Za-z]/.test(inside)) return `${GO_HINT}; ${LITERAL_HINT}`;
  if (CURLY_QUOTE.test(inside)) return QUOTES_HINT;
  if (inside.trimStart().startsWith('$')) return LITERAL_HINT;
  if (braces.length < 2) return `this {{ has no matching }}; ${LITERAL_HINT}`;
  if (braces.length > 2) return BRACES;
  if (inside.includes('|') && !/\bas\s+\|/.test(inside)) {
    return 'there are no pipes: nest helpers instead, as in {{upper (default params.X "a")}}';
  }
  if (/\s(==|!=|<=?|>=?|&&|\|\||[+*%])\s|[\s(]![\w(]/.test(inside)) {
    return 'there are no operators in templates: use helpers, as in {{#if (eq params.X 1)}} or {{add params.X 1}}';
  }
  if (/\.\d+($|[\s)])/.test(inside.replaceAll(/(^|\s)-?\d+\.\d+/g, ''))) return 'write an index as list.[0]';
  return undefined;
}

/** Yields every tag except comments, with its strings emptied. */
function* tagsOf(source: Source): Generator<{ inside: string; braces: string; offset: number }> {
  for (const { 1: text, 2: braces = '', index: offset } of source.text.matchAll(TAG)) {
    if (text !== undefined)
      yield { inside: text.replaceAll(/"(?:\\"|[^"])*"|'[^']*'/g, '""'), braces, offset };
  }
}

/** Call this before parsing, whose time grows with the square of the depth. Each `else if` adds a level. */
export function checkNesting(source: Source): void {
  const outside: number[] = [];
  let depth = 0;
  for (const { inside, offset } of tagsOf(source)) {
    if (/^(#|\^\s*[^\s~])/.test(inside)) outside.push(depth++);
    else if (/^\s*else\s+[^\s~]/.test(inside)) depth++;
    else if (inside.startsWith('/')) depth = outside.pop() ?? 0;
    if (Math.max(depth, bracketDepth(inside)) > Limits.expressionDepth) {
      throw new MalformedError({ source, offset }, `nested more than ${Limits.expressionDepth} levels deep`);
    }
  }
}

/**
 * Rewrites `{{!-- --}}` as a `{{! }}` of the same size, because the lexer copies the rest of the text for each
 * long comment.
 */
export function withShortComments(text: string): string {
  if (!text.includes('!--')) return text;
  return text.replaceAll(TAG, (tag) => {
    const [, open, body, close] = /^(\{\{~?!)(--[^]*--)(~?\}\})$/.exec(tag) ?? [];
    return body === undefined ? tag : `${open}${body.replaceAll(/./g, ' ')}${close}`;
  });
}

export function bracketDepth(code: string): number {
  let [depth, deepest] = [0, 0];
  for (const character of code) {
    if ('([{'.includes(character)) deepest = Math.max(deepest, ++depth);
    else if (')]}'.includes(character)) depth--;
  }
  return deepest;
}

function findProblem(source: Source): MalformedError | undefined {
  const open: { name: string; offset: number }[] = [];
  for (const { inside, braces, offset } of tagsOf(source)) {
    const [, mark, name = ''] = /^([#/])\s*([^\s~]*)/.exec(inside) ?? [];
    let problem = tagProblem(inside, braces);
    if (mark === '#') open.push({ name, offset });
    else if (mark === '/') problem ??= closingProblem(name, open.pop()?.name);
    else if (/^\s*else\b/.test(inside) && open.length === 0) problem ??= '{{else}} stands outside any block';
    if (problem) return new MalformedError({ source, offset }, problem);
  }
  const last = open.at(-1);
  return (
    last && new MalformedError({ source, offset: last.offset }, `{{#${last.name}}} has no {{/${last.name}}}`)
  );
}

function closingProblem(name: string, opened: string | undefined): string | undefined {
  if (opened === undefined) return `{{/${name}}} closes no block`;
  return opened === name ? undefined : `expected {{/${opened}}}, not {{/${name}}}`;
}

export function explainSyntaxError(source: Source, error: unknown): MalformedError {
  const line = Number(/ on line (\d+)/.exec(messageOf(error))?.[1] ?? 1);
  const start = lineStarts(source)[line - 1] ?? 0;
  const offset = Math.max(source.text.indexOf('{{', start), start);
  return (
    findProblem(source) ??
    new MalformedError({ source, offset }, `this is not a valid Handlebars expression; ${LITERAL_HINT}`)
  );
}
