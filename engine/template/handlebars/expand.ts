// Runs a template's blocks and partials, and produces text in which tokens stand for the values.
import { Limits } from '../../api/limits.ts';
import { isJsonObject } from '../../util/json.ts';
import { Budget, OverBudgetError } from '../budget.ts';
import { isTruthy, typeName } from '../data.ts';
import { placeholder, type Scope } from '../scope.ts';
import { SourceError } from '../source.ts';
import { fieldOf, isSecret, nonSecret, type Value } from '../value.ts';
import { Evaluator } from './evaluator.ts';
import { Expansion } from './expansion.ts';
import { sortedEntries } from './helpers/collections.ts';
import type { BlockNode, Expression, PartialNode, TemplateNode } from './tree.ts';

/** Gives a template access to the package's partials and files. */
export interface Library {
  partial(name: string): TemplateNode[] | undefined;
  file(name: string): string;
  fileNames: ReadonlySet<string>;
}

/** Lets verification and prediction steer a rendering into branches that the values would not take. */
export interface Probe {
  /**
   * Decides whether to enter the block's body. `natural` is what the values say, which is a guess if
   * `unknown`.
   */
  enter(block: BlockNode, natural: boolean, unknown: boolean): boolean;
  /** Returns what to write in place of a value that only a run can know. */
  writeUnknown?(value: Value): Value;
  /** Is called when an expression fails. Rendering continues with a placeholder. */
  failed(error: SourceError): void;
}

/** Runs a template's blocks and expressions. */
export function expand(nodes: TemplateNode[], scope: Scope, library: Library, probe?: Probe): Expansion {
  const budget = new Budget();
  const expander = new Expander(budget, library, probe);
  const file = (name: string): string => library.file(name);
  const { fileNames } = library;
  expander.run(nodes, new Evaluator({ scope, budget, variables: new Map(), file, fileNames }));
  return expander.output;
}

class Expander {
  readonly output: Expansion;
  readonly #budget: Budget;
  readonly #library: Library;
  readonly #probe: Probe | undefined;
  #depth = 0;

  constructor(budget: Budget, library: Library, probe: Probe | undefined) {
    this.output = new Expansion(budget);
    this.#budget = budget;
    this.#library = library;
    this.#probe = probe;
  }

  run(nodes: TemplateNode[], evaluator: Evaluator): void {
    this.#depth++;
    for (const node of nodes) {
      this.#budget.step(node.place);
      if (node.kind === 'text') this.output.addText(node.text, node.place);
      else if (node.kind === 'value') this.output.addValue(this.#toWrite(node.value, evaluator), node.place);
      else if (node.kind === 'partial') this.#partial(node, evaluator);
      else this.#block(node, evaluator);
    }
    this.#depth--;
  }

  #toWrite(expression: Expression, evaluator: Evaluator): Value {
    const value = this.#evaluate(expression, evaluator);
    return (value.unknown && this.#probe?.writeUnknown?.(value)) || value;
  }

  #evaluate(expression: Expression, evaluator: Evaluator): Value {
    try {
      return evaluator.evaluate(expression);
    } catch (error) {
      if (!this.#probe || !(error instanceof SourceError) || error instanceof OverBudgetError) throw error;
      this.#probe.failed(error);
      return { ...nonSecret(placeholder('value')), unknown: true };
    }
  }

  #block(block: BlockNode, evaluator: Evaluator): void {
    const subject = this.#evaluate(block.subject, evaluator);
    const entries = block.kind === 'each' ? entriesOf(block, subject, evaluator) : [];
    const natural = block.kind === 'each' ? entries.length > 0 : enters(block, subject);
    const guessed = subject.unknown === true;
    if (!(this.#probe?.enter(block, natural, guessed) ?? natural))
      return this.run(block.otherwise, evaluator);
    const unknown = { json: placeholder('value'), secret: isSecret(subject), unknown: true };
    if (block.kind === 'each')
      return this.#loop(block, natural ? entries : [[nonSecret(0), unknown]], evaluator, guessed);
    if (block.kind !== 'with') return this.run(block.body, evaluator);
    const value = natural ? subject : unknown;
    this.run(
      block.body,
      evaluator.inside(
        block.names.map((name) => [name, value]),
        value,
      ),
    );
  }

  #loop(block: BlockNode, entries: [Value, Value][], evaluator: Evaluator, guessed: boolean): void {
    const marked = (value: Value): Value => (guessed ? { ...value, unknown: true } : value);
    for (const [index, entry] of entries.entries()) {
      const [key, value] = [marked(entry[0]), marked(entry[1])];
      // Starting an iteration costs about as much as three expressions.
      this.#budget.step(block.place, 128);
      const loop = {
        key,
        index: marked(nonSecret(index)),
        first: marked(nonSecret(index === 0)),
        last: marked(nonSecret(index === entries.length - 1)),
      };
      const names = block.names.map((name, position): [string, Value] => [
        name,
        position === 0 ? value : key,
      ]);
      this.run(block.body, evaluator.inside(names, value, loop));
    }
  }

  #partial(node: PartialNode, evaluator: Evaluator): void {
    if (this.#depth > Limits.expressionDepth) {
      throw new OverBudgetError(
        node.place,
        `nested more than ${Limits.expressionDepth} levels deep: does ${node.name} include itself?`,
      );
    }
    const { output } = this;
    const { indent, length } = output;
    const names = node.names.map(([name, value]): [string, Value] => [
      name,
      this.#evaluate(value, evaluator),
    ]);
    const context = node.context && this.#evaluate(node.context, evaluator);
    output.indent += node.indent ?? '';
    this.run(this.#library.partial(node.name) ?? [], evaluator.inside(names, context, undefined, true));
    // Whether the partial's file ends in a newline makes no difference.
    if (output.length > length && node.indent === undefined) output.dropFinalNewline();
    else if (output.length > length && !output.atLineStart) output.addText('\n', node.place);
    output.indent = indent;
  }
}

function enters(block: BlockNode, { json }: Value): boolean {
  return block.kind === 'with' ? json !== null : isTruthy(json) === (block.kind === 'if');
}

/** Returns the pairs of key and value that `#each` visits. */
function entriesOf(block: BlockNode, subject: Value, evaluator: Evaluator): [Value, Value][] {
  const { json } = subject;
  if (json === null) return [];
  if (evaluator.isUnknown(subject)) return [[nonSecret(0), subject]];
  if (Array.isArray(json))
    return json.map((item, index) => [nonSecret(index), { json: item, secret: isSecret(subject) }]);
  if (!isJsonObject(json)) {
    if (subject.unknown) return [[nonSecret(0), subject]];
    const hint = typeof json === 'number' ? ': to count, write (range n)' : '';
    throw new SourceError(block.subject.place, `#each needs a list or a map, not ${typeName(json)}${hint}`);
  }
  return sortedEntries(json).map(([key]) => [
    { json: key, secret: subject.secret === true },
    fieldOf(subject, key) ?? nonSecret(null),
  ]);
}
