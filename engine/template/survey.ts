// Looks at every branch of a template, and of the partials that it includes, without running it.
import { Limits } from '../values/limits.ts';
import { helpers } from './helpers/table.ts';
import { undeclared, UndeclaredError, type Declared, type Reference } from './references.ts';
import { isScopeName, SCOPE_NAMES } from './scope.ts';
import { SourceError, type Place } from './source.ts';
import { closest, didYouMean } from './suggest.ts';
import { CURLY_QUOTE, GO_HINT, LITERAL_HINT, QUOTES_HINT } from './syntax-hints.ts';
import type {
  BlockNode,
  CallExpression,
  Expression,
  PartialNode,
  PathExpression,
  TemplateNode,
} from './tree.ts';

export interface Survey {
  problems: SourceError[];
  references: Reference[];
  partials: Set<string>;
  files: Set<string>;
  /** Whether it also reads a file whose name is computed. */
  computesFileName: boolean;
}

export interface Surroundings {
  declared: Declared;
  partialNames: ReadonlySet<string>;
  fileNames: ReadonlySet<string>;
  partial(name: string): TemplateNode[] | undefined;
}

interface Bound {
  names: readonly string[];
  contexts: number;
  loops: number;
  /** Whether a bare name may be a field of `this`. */
  bare: boolean;
  partials: readonly string[];
}

const LOOP_NAMES = ['index', 'key', 'first', 'last'];
const GO_WORDS = new Set(['-', 'end', 'if', 'include', 'template', 'define', 'printf']);
const HABITS: Record<string, string> = {
  quote: 'put the expression in quotes, as "{{x}}"',
  toYaml: 'an unquoted {{x}} already keeps maps and lists; yaml gives text',
  nindent: 'values need no indenting',
  toJson: 'use json',
  b64enc: 'use base64',
  each: 'write {{#each x}}...{{/each}}',
};
const MOST_INCLUSIONS = 10_000;

export function emptySurvey(): Survey {
  return { problems: [], references: [], partials: new Set(), files: new Set(), computesFileName: false };
}

export function survey(nodes: TemplateNode[], surroundings: Surroundings): Survey {
  const surveyor = new Surveyor(surroundings);
  surveyor.nodes(nodes, { names: [], contexts: 0, loops: 0, bare: false, partials: [] });
  return surveyor.result;
}

class Surveyor {
  readonly result = emptySurvey();
  readonly #surroundings: Surroundings;
  readonly #included = new Set<string>();

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  nodes(nodes: TemplateNode[], bound: Bound): void {
    for (const node of nodes) {
      if (node.kind === 'value') this.#expression(node.value, bound);
      else if (node.kind === 'partial') this.#partial(node, bound);
      else if (node.kind !== 'text') this.#block(node, bound);
    }
  }

  #block(block: BlockNode, bound: Bound): void {
    this.#expression(block.subject, bound);
    const inner = {
      ...bound,
      names: [...bound.names, ...block.names],
      contexts: bound.contexts + 1,
      loops: bound.loops + Number(block.kind === 'each'),
      bare: block.names.length === 0,
    };
    this.nodes(block.body, block.kind === 'each' || block.kind === 'with' ? inner : bound);
    this.nodes(block.otherwise, bound);
  }

  #partial({ name, names, context, place }: PartialNode, bound: Bound): void {
    for (const [, value] of names) this.#expression(value, bound);
    if (context) this.#expression(context, bound);
    const { partialNames } = this.#surroundings;
    if (!partialNames.has(name)) {
      return this.#report(
        place,
        `unknown partial ${name}${didYouMean(name, partialNames) || `: there is no templates/_${name}.yaml`}`,
      );
    }
    this.result.partials.add(name);
    const inner = {
      ...bound,
      names: [...new Set([...bound.names, ...names.map(([key]) => key)])],
      ...(context && { contexts: bound.contexts + 1, bare: true }),
    };
    const visit = JSON.stringify([name, inner.names, inner.contexts, inner.loops, inner.bare]);
    if (bound.partials.includes(name) || this.#included.has(visit)) return;
    if (bound.partials.length >= Limits.expressionDepth)
      return this.#report(place, `partials are nested more than ${Limits.expressionDepth} levels deep`);
    if (this.#included.size >= MOST_INCLUSIONS)
      return this.#report(place, `a template may include at most ${MOST_INCLUSIONS} partials`);
    this.#included.add(visit);
    try {
      this.nodes(this.#surroundings.partial(name) ?? [], { ...inner, partials: [...bound.partials, name] });
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      this.result.problems.push(error);
    }
  }

  #expression(expression: Expression, bound: Bound, optional = false): void {
    if (expression.kind === 'path') this.#path(expression, bound, optional);
    if (expression.kind !== 'call') return;
    const problem = callProblem(expression);
    const known = helpers.has(expression.helper);
    if (problem)
      this.result.problems.push(new (known ? SourceError : UndeclaredError)(expression.place, problem));
    if (!known) return;
    if (expression.helper === 'file') this.#file(expression.args[0]);
    for (const [index, arg] of expression.args.entries()) {
      this.#expression(arg, bound, optional || (index === 0 && expression.helper === 'default'));
    }
  }

  #file(argument: Expression | undefined): void {
    if (argument?.kind !== 'literal' || typeof argument.value !== 'string') {
      this.result.computesFileName = true;
      return;
    }
    const { fileNames } = this.#surroundings;
    this.result.files.add(argument.value);
    if (!fileNames.has(argument.value)) this.#report(argument.place, noSuchFile(argument.value, fileNames));
  }

  #path(path: PathExpression, bound: Bound, optional: boolean): void {
    const [first = '', ...rest] = path.parts;
    if (path.from === 'loop') return this.#loopName(path, bound);
    if (path.from === 'this' && path.up < bound.contexts) return;
    if (path.from === 'name' && bound.names.includes(first)) return;
    if (isScopeName(first)) return this.#reference({ root: first, path: rest, place: path.place, optional });
    if (path.from === 'name' && bound.bare && !first.startsWith('$') && !looksLikeScope(path)) return;
    this.#report(path.place, this.#unknownName(path, bound));
  }

  #loopName({ parts: [name = ''], up, place, text }: PathExpression, bound: Bound): void {
    if (!LOOP_NAMES.includes(name))
      this.#report(place, `unknown name ${text}: a loop has @index, @key, @first and @last`);
    else if (up >= bound.loops) this.#report(place, `${text} has a value only inside #each`);
  }

  #reference(reference: Reference): void {
    this.result.references.push(reference);
    const problem = undeclared(reference, this.#surroundings.declared);
    if (problem) this.result.problems.push(problem);
  }

  #unknownName({ parts: [name], text }: PathExpression, bound: Bound): string {
    if (name === undefined) return `${text} has a value only inside #each or #with`;
    if (GO_WORDS.has(name)) return GO_HINT;
    if (CURLY_QUOTE.test(name)) return QUOTES_HINT;
    if (this.#surroundings.declared.params.has(name))
      return `unknown name ${name} (did you mean params.${name}?)`;
    const hint = didYouMean(name, [...bound.names, ...SCOPE_NAMES]);
    return `unknown name ${name}${hint || (bound.contexts > 0 && !name.startsWith('$') ? ` (did you mean this.${name}?)` : `; ${LITERAL_HINT}`)}`;
  }

  #report(place: Place, problem: string): void {
    this.result.problems.push(new SourceError(place, problem));
  }
}

/** `parms.X` in a loop is a slip, not a field of the item. */
function looksLikeScope({ parts: [first = '', second = ''] }: PathExpression): boolean {
  return /^[A-Z][A-Z\d_]+$/.test(second) && closest(first, ['params']) !== undefined;
}

export function noSuchFile(name: string, fileNames: Iterable<string>): string {
  return `there is no files/${name}${didYouMean(name.replace(/^(\.\/)?files\//, ' '), fileNames)}`;
}

function callProblem({ helper: name, args }: CallExpression): string | undefined {
  const helper = helpers.get(name);
  if (!helper) {
    if (GO_WORDS.has(name)) return GO_HINT;
    if (name.includes('.'))
      return `${name} is not a helper: the helper comes first, as in {{add params.X 1}}`;
    return `unknown helper ${name}${Object.hasOwn(HABITS, name) ? `: ${HABITS[name]}` : didYouMean(name, helpers.keys())}`;
  }
  const [fewest, most] = helper.arity;
  if (args.length >= fewest && args.length <= most) return undefined;
  const wanted = fewest === most ? fewest : most === Infinity ? `at least ${fewest}` : `${fewest} to ${most}`;
  return `${name} takes ${wanted} argument${wanted === 1 ? '' : 's'}, not ${args.length}`;
}
