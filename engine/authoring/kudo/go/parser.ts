// Parses a Go template's blocks and definitions into a syntax tree.
import { Limits } from '../../../api/limits.ts';
import { type Action, GoLexer, type Token } from './lexer.ts';
import { unquote } from './literals.ts';
import { parsePipeline } from './pipeline.ts';
import { type BranchNode, type GoNode, type GoTemplate, type Pipeline, TAG_LINE } from './syntax.ts';

const SILENT_KEYWORDS = new Set(['if', 'with', 'range', 'else', 'end', 'define']);

function keywordOf([first]: Token[]): string | undefined {
  return first?.kind === 'word' ? first.text : undefined;
}

function printsNothing({ tokens, comment }: Action): boolean {
  const assigns = tokens[1]?.text === ':=' || tokens[1]?.text === '=';
  return comment !== undefined || assigns || SILENT_KEYWORDS.has(keywordOf(tokens) ?? '');
}

class GoParser {
  readonly definitions = new Map<string, GoNode[]>();
  readonly #lexer: GoLexer;

  constructor(lexer: GoLexer) {
    this.#lexer = lexer;
  }

  whole(): GoNode[] {
    const { nodes, closer } = this.#list(0);
    if (closer) throw this.#lexer.error(`${closer.tag.source} belongs to no if, with or range`);
    return [...nodes, { kind: 'text', text: this.#lexer.rest }];
  }

  /** Parses the nodes up to the next `else` or `end`. */
  #list(depth: number): { nodes: GoNode[]; closer?: Action } {
    if (depth > Limits.importDepth) throw this.#lexer.error(`more than ${Limits.importDepth} nested blocks`);
    const nodes: GoNode[] = [];
    for (let action = this.#lexer.next(); action; action = this.#lexer.next()) {
      nodes.push({
        kind: 'text',
        text: action.before + (action.alone && printsNothing(action) ? TAG_LINE : ''),
      });
      const keyword = keywordOf(action.tokens);
      if (keyword === 'else' || keyword === 'end') return { nodes, closer: action };
      nodes.push(...this.#node(action, depth));
    }
    return { nodes };
  }

  #node(action: Action, depth: number): GoNode[] {
    const { tag, tokens, comment } = action;
    if (comment !== undefined) return [{ kind: 'comment', tag, text: comment }];
    const keyword = keywordOf(tokens);
    switch (keyword) {
      case 'if':
      case 'with':
      case 'range':
        return [this.#branch(keyword, action, depth)];
      case 'define':
      case 'block':
      case 'template':
        return this.#named(keyword, action, depth);
      case 'break':
      case 'continue':
        return [{ kind: keyword, tag }];
      default:
        return [{ kind: 'action', tag, pipeline: this.#pipeline(tokens) }];
    }
  }

  #pipeline(tokens: Token[], mostVariables = 1): Pipeline {
    const pipeline = parsePipeline(tokens, (message) => this.#lexer.error(message));
    if (pipeline.variables.length > mostVariables) throw this.#lexer.error('only range takes two variables');
    return pipeline;
  }

  #branch(kind: BranchNode['kind'], opener: Action, depth: number): BranchNode {
    const pipeline = this.#pipeline(opener.tokens.slice(1), kind === 'range' ? 2 : 1);
    const { nodes: body, closer } = this.#list(depth + 1);
    const node: BranchNode = { kind, tag: opener.tag, pipeline, body, otherwise: [] };
    if (!closer || keywordOf(closer.tokens) === 'end') this.#expectEnd(opener, closer);
    else if (closer.tokens.length === 1) node.otherwise = this.#untilEnd(opener, depth);
    else {
      const tokens = closer.tokens.slice(1);
      const chained = keywordOf(tokens);
      if (chained !== 'if' && chained !== 'with') throw this.#lexer.error('only if or with can follow else');
      node.otherwise = [this.#branch(chained, { ...closer, tokens }, depth + 1)];
    }
    return node;
  }

  #untilEnd(opener: Action, depth: number): GoNode[] {
    const { nodes, closer } = this.#list(depth + 1);
    this.#expectEnd(opener, closer);
    return nodes;
  }

  #expectEnd(opener: Action, closer: Action | undefined): void {
    if (!closer) throw this.#lexer.error(`${opener.tag.source} has no {{ end }}`, opener.tag.line);
    if (closer.tokens.length > 1 || keywordOf(closer.tokens) !== 'end')
      throw this.#lexer.error(`expected {{ end }}, not ${closer.tag.source}`);
  }

  #named(keyword: 'define' | 'block' | 'template', action: Action, depth: number): GoNode[] {
    const [, quoted, ...rest] = action.tokens;
    const name = quoted?.kind === 'string' ? unquote(quoted.text) : undefined;
    if (name === undefined) throw this.#lexer.error(`${keyword} needs a name in quotes`);
    if (keyword === 'define' && (depth > 0 || rest.length > 0))
      throw this.#lexer.error('define takes only a name, and cannot stand inside a block');
    const pipeline = rest.length > 0 || keyword === 'block' ? this.#pipeline(rest, 0) : undefined;
    if (keyword !== 'template') {
      if (this.definitions.has(name))
        throw this.#lexer.error(`the template ${quoted?.text} is defined twice`);
      // The caller's text continues where this ends, so the last line need not be blank.
      const unmarked = (node: GoNode): GoNode =>
        node.kind === 'text' && node.text.endsWith(TAG_LINE)
          ? { ...node, text: node.text.slice(0, -1) }
          : node;
      const nodes = this.#untilEnd(action, depth);
      this.definitions.set(name, [...nodes.slice(0, -1), ...nodes.slice(-1).map(unmarked)]);
    }
    return keyword === 'define' ? [] : [{ kind: 'template', tag: action.tag, name, pipeline }];
  }
}

/** Parses Go's text/template language. Throws an InputError that names file and line. */
export function parseGoTemplate(file: string, text: string): GoTemplate {
  const lexer = new GoLexer(file, text);
  const control = text.search(/[^\P{Cc}\t\n\r\u0085]/u);
  if (control >= 0)
    throw lexer.error('YAML allows no control characters', text.slice(0, control).split('\n').length);
  const parser = new GoParser(lexer);
  return { file, nodes: parser.whole(), definitions: parser.definitions };
}
