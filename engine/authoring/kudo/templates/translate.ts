// Translates the syntax tree of a Go template into pieces, and inlines its variables and template calls.
import { Limits } from '../../../api/limits.ts';
import { excerpt } from '../../../template/source.ts';
import { InputError } from '../../../util/errors.ts';
import { type Findings, type Place, Unconvertible } from '../findings.ts';
import type { BranchNode, GoNode, GoTemplate, Pipeline, Tag } from '../go/syntax.ts';
import {
  evaluatePipeline,
  type GoScope,
  type KudoNames,
  ROOT,
  type Variable,
  variableOf,
} from '../go/values.ts';
import {
  argumentsOf,
  assertPrintable,
  call,
  choose,
  condition,
  equal,
  type Expression,
  literal,
  path,
} from './expression.ts';
import { freeName } from './loop-names.ts';
import { joinTexts, type Piece, text } from './pieces.ts';
import { printedPieces, unconverted } from './printed-pieces.ts';

type Held = Variable['value'];

function inner(scope: GoScope, dot = scope.dot): GoScope {
  return { dot, variables: new Map(scope.variables) };
}

function rootScope(dot: Expression): GoScope {
  return { dot, variables: new Map([['$', { value: dot }]]) };
}

function either(test: Expression, then: Held, otherwise: Held): Held {
  if (then instanceof Unconvertible) return then;
  return otherwise instanceof Unconvertible ? otherwise : choose(test, then, otherwise);
}

function reassignedIn(nodes: GoNode[]): string[] {
  return nodes.flatMap((node) => [
    ...('pipeline' in node && node.pipeline?.reassigns ? node.pipeline.variables : []),
    ...('body' in node ? reassignedIn([...node.body, ...node.otherwise]) : []),
  ]);
}

/**
 * Returns the literal that every iteration leaves in the variable. A loop may change a variable in no other
 * way.
 */
function leftByEachIteration(name: string, body: GoNode[]): Expression | undefined {
  const last = body.findLast((node) => reassignedIn([node]).includes(name));
  const shadowed = body.some(
    (node) => node.kind === 'action' && !node.pipeline.reassigns && node.pipeline.variables.includes(name),
  );
  const [operand, ...others] = last?.kind === 'action' && !shadowed ? last.pipeline.commands.flat() : [];
  return operand?.kind === 'literal' && others.length === 0 ? literal(operand.value) : undefined;
}

/** Runs a Go template with expressions in place of values, and so finds the Handlebars that prints the same. */
class Translation {
  readonly #template: GoTemplate;
  readonly #names: KudoNames;
  readonly #findings: Findings;
  readonly #loopNames: string[] = [];
  readonly #calls: string[] = [];
  #actions = 0;
  #bytes = 0;
  #depth = 0;

  constructor(template: GoTemplate, names: KudoNames, findings: Findings) {
    this.#template = template;
    this.#names = names;
    this.#findings = findings;
  }

  list(nodes: GoNode[], scope: GoScope): Piece[] {
    return joinTexts(
      nodes.flatMap((node) => {
        this.#bytes += node.kind === 'text' ? node.text.length : node.tag.source.length;
        return node.kind === 'text' ? text(node.text) : this.#guarded(node, scope);
      }),
    );
  }

  #checkLimits({ file, line }: Place, scope: GoScope): void {
    const counts: [string, number, number][] = [
      ['actions', this.#actions, Limits.importActions],
      ['bytes', this.#bytes, Limits.importBytes],
      ['nested blocks', this.#depth, Limits.importDepth],
      ['variables in scope', scope.variables.size, Limits.importVariables],
    ];
    const [what, , limit] = counts.find(([, count, most]) => count > most) ?? [];
    if (what)
      throw new InputError(`${file}:${line}: once written out, this file has more than ${limit} ${what}`);
  }

  #guarded(node: GoNode & { tag: Tag }, scope: GoScope): Piece[] {
    const place = { file: this.#template.file, line: node.tag.line };
    this.#actions++;
    this.#checkLimits(place, scope);
    this.#depth++;
    try {
      return this.#node(node, scope);
    } catch (error) {
      if (!(error instanceof Unconvertible)) throw error;
      this.#findings.add('error', place, `${excerpt(node.tag.source)}: ${error.message}`);
      return [unconverted(node.tag), ...('body' in node ? this.#bodyToRewrite(node, scope) : [])];
    } finally {
      this.#depth--;
    }
  }

  /**
   * Converts the body of a block that itself did not convert, so that the author gets the body and its errors.
   */
  #bodyToRewrite({ kind, pipeline, body, otherwise }: BranchNode, scope: GoScope): Piece[] {
    const unknown = path('unknown', 'unconverted');
    const within = inner(scope, kind === 'if' ? scope.dot : unknown);
    for (const name of pipeline.variables) within.variables.set(name, { value: unknown });
    return this.list([...body, ...otherwise], within);
  }

  #node(node: GoNode & { tag: Tag }, scope: GoScope): Piece[] {
    switch (node.kind) {
      case 'comment':
        return [node];
      case 'action':
        if (node.pipeline.variables.length === 0)
          return printedPieces(this.#value(node.pipeline, scope), node.tag);
        this.#assign(node.pipeline, scope, this.#held(node.pipeline, scope));
        return [];
      case 'template':
        return this.#call(node.name, node.pipeline ? this.#value(node.pipeline, scope) : literal(null));
      case 'if':
      case 'with':
        return this.#conditional(node, inner(scope));
      case 'range':
        return this.#loop(node, inner(scope));
      default:
        throw new Unconvertible('a loop cannot be left early; put the rest of its body under an if');
    }
  }

  #value(pipeline: Pipeline, scope: GoScope): Expression {
    const value = evaluatePipeline(pipeline, scope, this.#names);
    this.#bytes += value.size * 10;
    return value;
  }

  /** What did not convert is reported where the variable is used. */
  #held(pipeline: Pipeline, scope: GoScope): Held {
    try {
      return this.#value(pipeline, scope);
    } catch (error) {
      if (error instanceof Unconvertible) return error;
      throw error;
    }
  }

  #assign({ variables: [name], reassigns }: Pipeline, scope: GoScope, value: Held): void {
    if (name === undefined) return;
    if (reassigns) variableOf(scope, name).value = value;
    else scope.variables.set(name, { value });
  }

  #call(name: string, dot: Expression): Piece[] {
    const nodes = this.#template.definitions.get(name);
    if (!nodes) throw new Unconvertible('this file defines no such template');
    if (this.#calls.includes(name)) throw new Unconvertible('a template cannot call itself');
    this.#calls.push(name);
    const pieces = this.list(nodes, rootScope(dot));
    this.#calls.pop();
    return pieces;
  }

  /** Afterwards each variable holds a choice between what the two branches left in it. */
  #branches(test: Expression, scope: GoScope, body: () => Piece[], otherwise: GoNode[]): [Piece[], Piece[]] {
    const variables = [...scope.variables.values()];
    const before = variables.map(({ value }) => value);
    const first = body();
    const afterBody = variables.map((variable, at) => {
      const { value } = variable;
      variable.value = before[at] ?? value;
      return value;
    });
    const second = this.list(otherwise, inner(scope));
    for (const [at, variable] of variables.entries())
      variable.value = either(test, afterBody[at] ?? variable.value, variable.value);
    return [first, second];
  }

  #conditional({ kind, tag, pipeline, body, otherwise }: BranchNode, scope: GoScope): Piece[] {
    const value = this.#value(pipeline, scope);
    this.#assign(pipeline, scope, value);
    const subject = condition(value);
    const runBody = (): Piece[] => this.list(body, inner(scope, kind === 'with' ? value : scope.dot));
    if (subject.kind === 'literal') return subject.value ? runBody() : this.list(otherwise, inner(scope));
    assertPrintable(subject);
    const branches = this.#branches(subject, scope, runBody, otherwise);
    return [{ kind: 'block', tag, helper: 'if', subject, names: [], branches }];
  }

  #loop(node: BranchNode, scope: GoScope): Piece[] {
    const given = this.#value(node.pipeline, scope);
    const subject = given.type === 'integer' ? call('array', 'range', given) : given;
    if (!['array', 'map', 'unknown'].includes(subject.type))
      throw new Unconvertible(`Go cannot range over a value of type ${subject.type}`);
    if (node.pipeline.reassigns) throw new Unconvertible('a loop must declare its variables with :=');
    assertPrintable(subject);

    const [valueVariable, keyVariable] = node.pipeline.variables.toReversed();
    const valueName = freeName(valueVariable ?? 'entry', this.#loopNames);
    const keyName = freeName(keyVariable ?? 'index', [...this.#loopNames, valueName]);
    const value = path(argumentsOf(subject, 'range').length > 0 ? 'integer' : 'unknown', valueName);
    const key = path(
      subject.type === 'array' ? 'integer' : subject.type === 'map' ? 'string' : 'unknown',
      keyName,
    );
    const within = inner(scope, value);
    if (valueVariable) within.variables.set(valueVariable, { value });
    if (keyVariable) within.variables.set(keyVariable, { value: key });

    const runBody = (): Piece[] => {
      const carried = this.#carry(node, scope, subject.type === 'array' ? key : undefined);
      this.#loopNames.push(valueName, keyName);
      const pieces = this.list(node.body, within);
      this.#loopNames.splice(-2);
      for (const [variable, left] of carried) variable.value = left;
      return pieces;
    };
    const branches = this.#branches(subject, scope, runBody, node.otherwise);
    return [{ kind: 'block', tag: node.tag, helper: 'each', subject, names: [valueName, keyName], branches }];
  }

  /**
   * Sets the variables that the loop changes to their values within an iteration. Returns their values after
   * the loop.
   */
  #carry({ tag, body }: BranchNode, scope: GoScope, index: Expression | undefined): [Variable, Held][] {
    return [...new Set(reassignedIn(body))].flatMap((name): [Variable, Held][] => {
      const variable = scope.variables.get(name);
      if (!variable) return [];
      const unknown = new Unconvertible(
        `the loop at line ${tag.line} carries ${name} from round to round; print it in the loop instead`,
      );
      const left = leftByEachIteration(name, body) ?? unknown;
      variable.value = index ? either(equal(index, literal(0)), variable.value, left) : unknown;
      return [[variable, left]];
    });
  }
}

export function translate(template: GoTemplate, names: KudoNames, findings: Findings): Piece[] {
  return new Translation(template, names, findings).list(template.nodes, rootScope(ROOT));
}
