// Decides whether an object's status is recent enough for an expression to be evaluated on it.
import { groupKind, type KubeObject } from '../../api/kube-object.ts';
import { parseCel } from '../../template/cel/program.ts';
import { chainOf, childrenOf, type Expr } from '../../template/cel/tree.ts';
import { isScopeName, type VariableTable } from '../../template/scope.ts';
import { memoize } from '../../util/memo.ts';
import type { Pod } from '../built-in-kinds.ts';
import { isBehind, waitForFreshStatus } from '../status/freshness.ts';
import { isStale, UNOBSERVED } from '../status/generation.ts';
import { outdatedContainer } from '../kinds/pod-images.ts';
import { waiting, type Verdict } from '../verdict.ts';

interface Reads {
  status: boolean;
  /** It looks at `observedGeneration`, so it decides for itself which conditions count. */
  generation: boolean;
}

/** The field that a node selects, and from what: `a.b` and `a["b"]` alike. */
function selectionOf({ exprKind: kind }: Expr): { from?: Expr; field?: string } {
  if (kind.case === 'selectExpr') return { from: kind.value.operand, field: kind.value.field };
  if (kind.case !== 'callExpr' || kind.value.function !== '_[_]') return {};
  const [from, index] = kind.value.args;
  const constant = index?.exprKind.case === 'constExpr' ? index.exprKind.value.constantKind : undefined;
  return constant?.case === 'stringValue' ? { from, field: constant.value } : {};
}

/** `object`, `objects[0]` or a loop's variable, but not `object.data` or `params`. */
function mayBeAnObject(node: Expr): boolean {
  const chain = chainOf(node);
  if (chain?.name === 'variables') return chain.path.length === 1;
  return chain ? chain.path.length === 0 && !isScopeName(chain.name) : selectionOf(node).field === undefined;
}

const readsOf = memoize(500, (text): Reads => {
  const reads = { status: false, generation: false };
  const visit = (node: Expr): void => {
    const { from, field } = selectionOf(node);
    if (field === 'status' && from && mayBeAnObject(from)) reads.status = true;
    if (node.exprKind.case === 'callExpr' && node.exprKind.value.function === 'ready') reads.status = true;
    if (field === 'observedGeneration') reads.generation = true;
    for (const child of childrenOf(node)) visit(child);
  };
  visit(parseCel({ text }).expr);
  return reads;
});

/** Returns a waiting verdict if the expression reads a status that may describe an earlier spec. */
export function doubtAbout(
  object: KubeObject,
  expression: string,
  now: number | undefined,
  variables?: VariableTable,
): Verdict | undefined {
  const reads = (variables?.textsOf(expression) ?? [expression]).map(readsOf);
  if (!reads.some(({ status }) => status)) return undefined;
  const generation = reads.some((each) => each.generation);
  const outdated = groupKind(object) === 'Pod' && outdatedContainer(object as Pod);
  if (outdated) return waiting(outdated);
  return (generation ? isStale(object) : isBehind(object)) ? UNOBSERVED : waitForFreshStatus(object, now);
}
