// Parses a template with Handlebars' parser, and converts the result into kplan's own syntax tree.
import { Limits } from '../../api/limits.ts';
import { handlebarsParser } from '../libraries.ts';
import { lineStarts, MalformedError, type Place, type Source } from '../source.ts';
import { checkNesting, explainSyntaxError, withShortComments } from './syntax-hints.ts';
import type { BlockNode, Expression, PartialNode, PathExpression, TemplateNode, TextNode } from './tree.ts';
import { trimAroundTags, type Tag } from './white-space.ts';

type Call = hbs.AST.MustacheStatement | hbs.AST.SubExpression;

const BLOCKS = ['if', 'unless', 'each', 'with'] as const;

export function parseTemplate(source: Source): TemplateNode[] {
  const reserved = source.text.search(/[\0\uFDD0\uFDD1]/);
  if (reserved >= 0) throw new MalformedError({ source, offset: reserved }, 'this character is not text');
  if (!source.text.includes('{{')) return [{ kind: 'text', place: { source, offset: 0 }, text: source.text }];
  checkNesting(source);
  const parser = handlebarsParser();
  let program: hbs.AST.Program;
  try {
    program = parser.parseWithoutProcessing(withShortComments(source.text));
  } catch (error) {
    throw explainSyntaxError(source, error);
  }
  return new TreeBuilder(source).build(program);
}

/** Turns Handlebars' syntax tree into ours, refusing what could put raw text into a manifest. */
class TreeBuilder {
  readonly #source: Source;
  readonly #pieces: (Tag | TextNode)[] = [];

  constructor(source: Source) {
    this.#source = source;
  }

  build(program: hbs.AST.Program): TemplateNode[] {
    const nodes = this.#nodes(program, 0);
    trimAroundTags(this.#pieces);
    return nodes;
  }

  #nodes(program: hbs.AST.Program | undefined, depth: number): TemplateNode[] {
    return program?.body.flatMap((statement) => this.#statement(statement, depth) ?? []) ?? [];
  }

  #statement(node: hbs.AST.Statement, depth: number): TemplateNode | undefined {
    switch (node.type) {
      case 'ContentStatement':
        return this.#text(node as hbs.AST.ContentStatement);
      case 'CommentStatement':
        this.#pieces.push({ kind: 'tag', strip: (node as hbs.AST.CommentStatement).strip });
        return undefined;
      case 'MustacheStatement':
        return this.#value(node as hbs.AST.MustacheStatement);
      case 'PartialStatement':
        return this.#partial(node as hbs.AST.PartialStatement);
      case 'BlockStatement': {
        const block = this.#block(node as hbs.AST.BlockStatement, depth);
        this.#pieces.push({ kind: 'tag', strip: (node as hbs.AST.BlockStatement).closeStrip });
        return block;
      }
      default:
        throw this.#refuse(node, 'decorators and partial blocks are not supported');
    }
  }

  #text(node: hbs.AST.ContentStatement): TextNode | undefined {
    const last = this.#pieces.at(-1);
    // An escaped \{{ splits the text around it.
    if (last?.kind === 'text') {
      last.text += node.value;
      return undefined;
    }
    const text: TextNode = { kind: 'text', place: this.#place(node), text: node.value };
    this.#pieces.push(text);
    return text;
  }

  #value(node: hbs.AST.MustacheStatement): TemplateNode {
    if (!node.escaped)
      throw this.#refuse(node, 'write {{x}}, not {{{x}}} or {{&x}}: values are never escaped');
    this.#pieces.push({ kind: 'tag', strip: node.strip, yieldsValue: true });
    const isCall = node.params.length > 0 || Boolean(node.hash);
    return {
      kind: 'value',
      place: this.#place(node),
      value: isCall ? this.#call(node, 0) : this.#expression(node.path, 0),
    };
  }

  #partial(node: hbs.AST.PartialStatement): PartialNode {
    if (node.name.type === 'SubExpression') throw this.#refuse(node, "a partial's name cannot be computed");
    if (node.params.length > 1)
      throw this.#refuse(node, 'pass values to a partial by name: {{> name key=value}}');
    const partial: PartialNode = {
      kind: 'partial',
      place: this.#place(node),
      name: String(node.name.original),
      context: node.params[0] && this.#expression(node.params[0], 0),
      names: node.hash?.pairs.map(({ key, value }) => [key, this.#expression(value, 0)]) ?? [],
    };
    this.#pieces.push({ kind: 'tag', strip: node.strip, partial });
    return partial;
  }

  #block(node: hbs.AST.BlockStatement, depth: number): BlockNode {
    this.#checkDepth(node, depth);
    const kind = BLOCKS.find((name) => name === node.path.original);
    if (!kind || !node.program || this.#source.text.startsWith('{{^', this.#place(node).offset)) {
      throw this.#refuse(node, 'the only blocks are #if, #unless, #each and #with');
    }
    const [subject] = node.params;
    if (!subject || node.params.length > 1 || node.hash) {
      throw this.#refuse(
        node,
        `#${kind} takes one value; put a helper in brackets: {{#${kind} (helper a b)}}`,
      );
    }
    const names = node.program.blockParams ?? [];
    if (names.length > { if: 0, unless: 0, with: 1, each: 2 }[kind]) {
      throw this.#refuse(node, `too many names in |...| for #${kind}`);
    }
    this.#pieces.push({ kind: 'tag', strip: node.openStrip });
    const body = this.#nodes(node.program, depth + 1);
    const otherwise = this.#otherwise(node, depth + 1);
    return { kind, place: this.#place(node), subject: this.#expression(subject, 0), names, body, otherwise };
  }

  #otherwise(node: hbs.AST.BlockStatement, depth: number): TemplateNode[] {
    const inverse = node.inverse as (hbs.AST.Program & { chained?: boolean }) | undefined;
    if (inverse?.chained) return [this.#block(inverse.body[0] as hbs.AST.BlockStatement, depth)];
    if (inverse) this.#pieces.push({ kind: 'tag', strip: node.inverseStrip });
    return this.#nodes(inverse, depth);
  }

  #expression(node: hbs.AST.Expression, depth: number): Expression {
    if (node.type === 'SubExpression') return this.#call(node as hbs.AST.SubExpression, depth + 1);
    if (node.type === 'PathExpression') return this.#path(node as hbs.AST.PathExpression);
    const { value = null } = node as { value?: string | number | boolean };
    if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      throw this.#refuse(
        node,
        'this number cannot be held exactly (the limit is 2^53): quote it if it is text',
      );
    }
    return { kind: 'literal', place: this.#place(node), value };
  }

  #call(node: Call, depth: number): Expression {
    this.#checkDepth(node, depth);
    if (node.hash) throw this.#refuse(node.hash, 'helpers take no key=value arguments');
    if (node.params.length > Limits.helperArguments) {
      throw this.#refuse(node, `a helper takes at most ${Limits.helperArguments} arguments`);
    }
    const helper = String((node.path as hbs.AST.PathExpression).original);
    const args = node.params.map((param) => this.#expression(param, depth));
    return { kind: 'call', place: this.#place(node.path), helper, args };
  }

  #path(node: hbs.AST.PathExpression): PathExpression {
    const path = {
      kind: 'path',
      place: this.#place(node),
      up: node.depth,
      parts: node.parts,
      text: node.original,
    } as const;
    if (!node.data) return { ...path, from: /^(\.|this($|[./]))/.test(node.original) ? 'this' : 'name' };
    return node.parts[0] === 'root'
      ? { ...path, from: 'root', parts: node.parts.slice(1) }
      : { ...path, from: 'loop' };
  }

  #checkDepth(node: hbs.AST.Node, depth: number): void {
    if (depth > Limits.expressionDepth)
      throw this.#refuse(node, `nested more than ${Limits.expressionDepth} levels deep`);
  }

  #place({ loc }: hbs.AST.Node): Place {
    return {
      source: this.#source,
      offset: (lineStarts(this.#source)[loc.start.line - 1] ?? 0) + loc.start.column,
    };
  }

  #refuse(node: hbs.AST.Node, problem: string): MalformedError {
    return new MalformedError(this.#place(node), problem);
  }
}
