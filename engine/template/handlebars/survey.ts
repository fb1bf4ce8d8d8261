// Analyses a template without running it: it visits every branch and partial, and collects references and
// errors.
import { Limits } from '../../api/limits.ts';
import { closest, didYouMean } from '../../util/suggest.ts';
import { filesMatching } from '../glob.ts';
import {
  ANY_ENTRY,
  isConstant,
  undeclared,
  UndeclaredError,
  unknownVariable,
  type Declared,
  type Reference,
} from '../references.ts';
import { isAddedName, isScopeName } from '../scope.ts';
import { SourceError, type Place } from '../source.ts';
import { helpers } from './helpers/table.ts';
import { callProblem, noSuchFile, unknownName } from './name-hints.ts';
import type { BlockNode, Expression, PartialNode, PathExpression, TemplateNode } from './tree.ts';

/** What a template reads, and the errors that can be found without values. */
export interface Survey {
  problems: SourceError[];
  references: Reference[];
  /** The reads that go through a name which `#with` or `#each` gave to a part of the scope. */
  indirect: Reference[];
  /** The variables that it names. What they read is among the references. */
  variables: Set<string>;
  partials: Set<string>;
  files: Set<string>;
  /** Whether it also reads a file whose name is computed. */
  computesFileName: boolean;
}

/** The rest of the package, against which a template's names are checked. */
export interface Surroundings {
  declared: Declared;
  partialNames: ReadonlySet<string>;
  fileNames: ReadonlySet<string>;
  partial(name: string): TemplateNode[] | undefined;
}

/** The names that the enclosing blocks and partials define. */
interface Bound {
  names: readonly string[];
  contexts: number;
  loops: number;
  /** Whether a bare name may be a field of `this`. */
  bare: boolean;
  partials: readonly string[];
  guarded: boolean;
  /** What the block names, and `this`, stand for, where that is a part of the scope. */
  aliases: ReadonlyMap<string, Target | undefined>;
}

type Target = Pick<Reference, 'root' | 'path'>;
type Usage = Pick<Reference, 'optional' | 'tested'>;

const PLAIN: Usage = { optional: false };
const LAZY_HELPERS = new Set(['and', 'or', 'ternary', 'default']);

const LOOP_NAMES = ['index', 'key', 'first', 'last'];
const MAX_INCLUSIONS = 10_000;

export function emptySurvey(): Survey {
  return {
    problems: [],
    references: [],
    indirect: [],
    variables: new Set(),
    partials: new Set(),
    files: new Set(),
    computesFileName: false,
  };
}

export function survey(nodes: TemplateNode[], surroundings: Surroundings): Survey {
  const surveyor = new Surveyor(surroundings);
  surveyor.nodes(nodes, {
    names: [],
    contexts: 0,
    loops: 0,
    bare: false,
    partials: [],
    guarded: false,
    aliases: new Map(),
  });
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

  #block(block: BlockNode, outer: Bound): void {
    const { kind, subject, names } = block;
    const isCondition = kind === 'if' || kind === 'unless';
    this.#expression(subject, outer, { optional: false, tested: isCondition });
    const bound = { ...outer, guarded: outer.guarded || this.#varies(subject) };
    const target = subject.kind === 'path' ? targetOf(subject, bound) : undefined;
    const value = target && kind === 'each' ? { ...target, path: [...target.path, ANY_ENTRY] } : target;
    const inner = {
      ...bound,
      names: [...bound.names, ...names],
      contexts: bound.contexts + 1,
      loops: bound.loops + Number(kind === 'each'),
      bare: names.length === 0,
      aliases: new Map([
        ...bound.aliases,
        ['this', value],
        ...names.map((name, index) => [name, index === 0 ? value : undefined] as const),
      ]),
    };
    this.nodes(block.body, isCondition ? bound : inner);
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
      aliases: new Map([
        ...bound.aliases,
        ...[...names, ...(context ? [['this', context] as const] : [])].map(
          ([key, value]) => [key, value.kind === 'path' ? targetOf(value, bound) : undefined] as const,
        ),
      ]),
    };
    const visit = JSON.stringify([name, inner.names, inner.contexts, inner.loops, inner.bare, inner.guarded]);
    if (bound.partials.includes(name) || this.#included.has(visit)) return;
    if (bound.partials.length >= Limits.expressionDepth)
      return this.#report(place, `partials are nested more than ${Limits.expressionDepth} levels deep`);
    if (this.#included.size >= MAX_INCLUSIONS)
      return this.#report(place, `a template may include at most ${MAX_INCLUSIONS} partials`);
    this.#included.add(visit);
    try {
      this.nodes(this.#surroundings.partial(name) ?? [], { ...inner, partials: [...bound.partials, name] });
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      this.result.problems.push(error);
    }
  }

  #expression(expression: Expression, bound: Bound, usage = PLAIN): void {
    if (expression.kind === 'path') this.#path(expression, bound, usage);
    if (expression.kind !== 'call') return;
    const problem = callProblem(expression);
    const known = helpers.has(expression.helper);
    if (problem)
      this.result.problems.push(new (known ? SourceError : UndeclaredError)(expression.place, problem));
    if (!known) return;
    if (expression.helper === 'file') this.#file(expression.args[0]);
    if (expression.helper === 'glob') this.#glob(expression.args[0]);
    let inner = bound;
    for (const [index, arg] of expression.args.entries()) {
      this.#expression(arg, inner, usageOf(expression.helper, index, usage));
      if (LAZY_HELPERS.has(expression.helper) && this.#varies(arg)) inner = { ...bound, guarded: true };
    }
  }

  /** Whether it may give different values in different plans, or at different moments of a run. */
  #varies(expression: Expression): boolean {
    if (expression.kind === 'call') return expression.args.some((arg) => this.#varies(arg));
    if (expression.kind !== 'path') return false;
    const [first = '', second = ''] = expression.parts;
    const { variables } = this.#surroundings.declared;
    if (first !== 'variables' || !variables?.texts.has(second)) return !isConstant(first);
    return variables.readsOfVariable(second).some(({ name }) => !isConstant(name));
  }

  #glob(argument: Expression | undefined): void {
    if (argument?.kind !== 'literal' || typeof argument.value !== 'string') {
      this.result.computesFileName = true;
      return;
    }
    const files = filesMatching(argument.value, this.#surroundings.fileNames);
    for (const { path } of files) this.result.files.add(path);
    // A misspelt pattern would otherwise give an empty ConfigMap.
    if (files.length === 0) this.#report(argument.place, `no file under files/ matches ${argument.value}`);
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

  #path(path: PathExpression, bound: Bound, usage: Usage): void {
    const [first = ''] = path.parts;
    if (path.from === 'loop') return this.#loopName(path, bound);
    const read = { ...usage, place: path.place, guarded: bound.guarded };
    const isLocal =
      path.from === 'this' ? path.up < bound.contexts : path.from === 'name' && bound.names.includes(first);
    if (!isLocal && this.#scopeRead(path, read, path.from === 'name' && bound.bare)) return;
    const target = targetOf(path, bound);
    if (target) this.result.indirect.push({ ...read, ...target });
    if (isLocal) return;
    if (path.from === 'name' && bound.bare && !first.startsWith('$') && !looksLikeScope(path)) return;
    const known = {
      params: this.#surroundings.declared.params,
      names: bound.names,
      hasThis: bound.contexts > 0,
    };
    this.#report(path.place, unknownName(path, known));
  }

  /** Returns false if the path does not begin with a name of the scope. */
  #scopeRead({ parts }: PathExpression, use: Omit<Reference, 'root' | 'path'>, isBare: boolean): boolean {
    const [first = '', ...rest] = parts;
    const mayBeField = isBare && isAddedName(first);
    if (mayBeField && !fitsScope(parts, this.#surroundings.declared)) return false;
    if (first === 'variables') this.#variable(rest[0], use);
    else if (isScopeName(first))
      this.#reference({ ...use, optional: use.optional || mayBeField, root: first, path: rest });
    else return false;
    return true;
  }

  /** What the variable reads counts as read here. The names in it are checked where it is declared. */
  #variable(name: string | undefined, use: Omit<Reference, 'root' | 'path'>): void {
    const { declared } = this.#surroundings;
    const problem = unknownVariable(name, declared);
    if (problem || name === undefined) {
      this.result.problems.push(new UndeclaredError(use.place, problem ?? ''));
      return;
    }
    this.result.variables.add(name);
    for (const { name: root, path, optional, guarded } of declared.variables?.readsOfVariable(name) ?? []) {
      if (isScopeName(root)) {
        const usage = { optional: use.optional || optional, guarded: use.guarded || guarded };
        this.result.references.push({ ...usage, root, path, place: use.place });
      } else this.#report(use.place, `variable ${name} reads ${root}, which has no value in a template`);
    }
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

  #report(place: Place, problem: string): void {
    this.result.problems.push(new SourceError(place, problem));
  }
}

/** Returns the part of the scope that a path reads, if that is known without running the template. */
function targetOf(
  { from, up, parts }: PathExpression,
  { names, aliases, bare, contexts }: Bound,
): Target | undefined {
  const [first = '', ...rest] = parts;
  const within = (name: string, path: string[]): Target | undefined => {
    const base = aliases.get(name);
    return base && { root: base.root, path: [...base.path, ...path] };
  };
  if (from === 'loop') return undefined;
  if (from === 'this' && up < contexts) return up === 0 ? within('this', parts) : undefined;
  if (from === 'name' && names.includes(first)) return within(first, rest);
  // Only the values can tell whether this is a field of `this` or a name of the scope.
  if (from === 'name' && bare && isAddedName(first)) return undefined;
  if (isScopeName(first)) return { root: first, path: rest };
  return from === 'name' && bare ? within('this', parts) : undefined;
}

/** Whether a path that could also begin with a field of `this` makes sense as a read of the scope. */
function fitsScope([root, key, field]: string[], { variables, hasState }: Declared): boolean {
  if (root === 'steps') return field === 'state';
  return key !== undefined && Boolean(root === 'state' ? hasState : variables?.texts.size);
}

function usageOf(helper: string, index: number, { optional, tested }: Usage): Usage {
  if (helper === 'default') return { optional: optional || index === 0, tested };
  return { optional, tested: helper === 'ternary' ? index === 0 : ['and', 'or', 'not'].includes(helper) };
}

/** In a loop, `parms.X` is most likely a misspelling of `params.X`, and not a field of the item. */
function looksLikeScope({ parts: [first = '', second = ''] }: PathExpression): boolean {
  return /^[A-Z][A-Z\d_]+$/.test(second) && closest(first, ['params']) !== undefined;
}
