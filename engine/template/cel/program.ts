// Parses and compiles a CEL expression, and finds the names that it reads.
import type { CelInput, CelResult } from '@bufbuild/cel';
import { Limits } from '../../api/limits.ts';
import { messageOf } from '../../util/errors.ts';
import { memoize } from '../../util/memo.ts';
import { didYouMean } from '../../util/suggest.ts';
import { bracketDepth, CURLY_QUOTE, QUOTES_HINT } from '../handlebars/syntax-hints.ts';
import type { Read } from '../scope.ts';
import { excerpt, SourceError, type Place, type Source } from '../source.ts';
import { APPEND, celEnvironment, PASS } from './functions.ts';
import { chainOf, childrenOf, type Expr } from './tree.ts';
import { cel } from './values.ts';

export type { Read };

/** A compiled CEL expression. */
export interface Program {
  source: Source;
  reads: Read[];
  run(names: Record<string, CelInput>): CelResult;
}

const TYPE_NAMES = [
  'int',
  'uint',
  'double',
  'bool',
  'string',
  'bytes',
  'list',
  'map',
  'null_type',
  'type',
  'strings',
];
const DEEPEST_TREE = 500;

/** Throws SourceError for bad syntax or an unknown function. */
export const compileCel = memoize(2000, (text): Program => {
  const source = { text };
  const { expr, sourceInfo } = parseCel(source);
  const reads: Read[] = [];
  const placeOf = ({ id }: Expr): Place => ({ source, offset: sourceInfo?.positions[String(id)] ?? 0 });

  function inspect(node: Expr, bound: readonly string[], depth: number): void {
    if (depth > DEEPEST_TREE)
      throw new SourceError(placeOf(node), `operators are nested more than ${DEEPEST_TREE} levels deep`);
    const { exprKind: kind } = node;
    const chain = chainOf(node);
    if (chain) {
      const optional = kind.case === 'selectExpr' && kind.value.testOnly;
      if (!bound.includes(chain.name))
        reads.push({ name: chain.name, path: chain.path, place: placeOf(chain.start), optional });
      return;
    }
    if (kind.case === 'callExpr') checkFunction(kind.value.function, placeOf(node));
    const loop = kind.case === 'comprehensionExpr' ? kind.value : undefined;
    for (const child of childrenOf(node)) {
      inspect(
        child,
        loop && child !== loop.iterRange ? [...bound, loop.iterVar, loop.accuVar] : bound,
        depth + 1,
      );
    }
  }

  inspect(expr, TYPE_NAMES, 0);
  meterLoops(expr);
  return { source, reads, run: cel().plan(celEnvironment(), expr) };
});

export function parseCel(source: Source): ReturnType<ReturnType<typeof cel>['parse']> {
  const { text } = source;
  const start = { source, offset: 0 };
  if (text.length > Limits.celLength)
    throw new SourceError(start, `a CEL expression may have at most ${Limits.celLength} characters`);
  const code = text.replaceAll(/"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g, '""');
  if (bracketDepth(code) > Limits.expressionDepth)
    throw new SourceError(start, `nested more than ${Limits.expressionDepth} levels deep`);
  const library = cel();
  try {
    // The library ends a comment only at a line break.
    return library.parse(text.includes('//') ? `${text}\n` : text);
  } catch (error) {
    const { rawMessage, location } = error as {
      rawMessage?: string;
      location?: { start: { offset: number } };
    };
    const problem =
      syntaxHint(code) ?? excerpt((rawMessage ?? messageOf(error)).replace(/ but expecting .*/s, ''), 100);
    throw new SourceError({ source, offset: location?.start.offset ?? 0 }, `invalid CEL: ${problem}`);
  }
}

function syntaxHint(code: string): string | undefined {
  if (CURLY_QUOTE.test(code)) return QUOTES_HINT;
  if (code.includes('{{')) return 'conditions are not templates: write params.X, without {{ }}';
  if (/\s(and|or)\s|(^|\s)not\s/.test(code)) return 'write &&, || and ! for and, or and not';
  if (/[^=!<>]=[^=]|===/.test(code)) return 'compare with ==';
  return code.includes('.?') ? 'there is no .? operator: use has(a.b)' : undefined;
}

function checkFunction(name: string, place: Place): void {
  const { funcs } = celEnvironment();
  if (!/^[a-z]/i.test(name) || funcs.find(name) || funcs.find(`strings.${name}`)) return;
  const known = [
    ...new Set(Array.from(funcs, (known) => known.name)),
    'all',
    'exists',
    'exists_one',
    'filter',
    'map',
    'has',
  ];
  const hint = name === 'len' || name === 'length' ? ' (did you mean size?)' : didYouMean(name, known);
  throw new SourceError(
    place,
    known.includes(name) ? `wrong arguments for ${name}()` : `unknown function ${name}${hint}`,
  );
}

/** Makes each loop iteration cost in proportion to the loop's size. Returns the number of nodes. */
function meterLoops(node: Expr): number {
  const size = childrenOf(node).reduce((sum, child) => sum + meterLoops(child), 1);
  const { exprKind: kind } = node;
  if (kind.case !== 'comprehensionExpr' || !kind.value.loopCondition || !kind.value.loopStep) return size;
  const { loopCondition, loopStep, accuVar } = kind.value;
  const pass = cel().parse(`pass(0, ${Math.ceil(size / 8)})`).expr;
  if (pass.exprKind.case === 'callExpr') {
    pass.exprKind.value.function = PASS;
    pass.exprKind.value.args[0] = loopCondition;
  }
  kind.value.loopCondition = pass;
  for (const { exprKind: step } of [loopStep, ...childrenOf(loopStep)]) {
    if (step.case !== 'callExpr' || step.value.function !== '_+_') continue;
    const [list, more] = step.value.args;
    if (chainOf(list)?.name === accuVar && more?.exprKind.case === 'listExpr') step.value.function = APPEND;
  }
  return size;
}
