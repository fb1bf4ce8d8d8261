// Loads large libraries on first use, synchronously, so that commands which do not need them start faster. The
// bundler follows the literal `require` calls. `fromDisk` is used when this file runs as an ES module.
import { createRequire } from 'node:module';
import type * as Cel from '@bufbuild/cel';
import type * as CelExtensions from '@bufbuild/cel/ext';
import type * as Re2 from '@bufbuild/re2';
import type {} from 'handlebars';

interface HandlebarsParser {
  parseWithoutProcessing(text: string): hbs.AST.Program;
}

function fromDisk(name: string): unknown {
  return createRequire(import.meta.url)(name);
}

const canRequire = typeof require === 'function';

export function celLibrary(): typeof Cel {
  return (canRequire ? require('@bufbuild/cel') : fromDisk('@bufbuild/cel')) as typeof Cel;
}

export function celExtensions(): typeof CelExtensions {
  return (canRequire ? require('@bufbuild/cel/ext') : fromDisk('@bufbuild/cel/ext')) as typeof CelExtensions;
}

export function re2Library(): typeof Re2 {
  return (canRequire ? require('@bufbuild/re2') : fromDisk('@bufbuild/re2')) as typeof Re2;
}

/**
 * Loads only the parser: Handlebars' compiler and runtime are never used. `@handlebars/parser` 2.2 cannot
 * replace it, because its lexer copies the rest of the text at every `[`, so memory grows quadratically.
 */
export function handlebarsParser(): HandlebarsParser {
  return (
    canRequire
      ? require('handlebars/dist/cjs/handlebars/compiler/base.js')
      : fromDisk('handlebars/dist/cjs/handlebars/compiler/base.js')
  ) as HandlebarsParser;
}
