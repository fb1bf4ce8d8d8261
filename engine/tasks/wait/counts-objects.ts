// This module tells whether a Wait's `until` counts the objects, and so makes sense when there are none.
import { parseCel } from '../../template/cel/program.ts';
import { chainOf, childrenOf, type Expr } from '../../template/cel/tree.ts';

/** Whether the node is `objects`, or the result of `filter` and `map` on it. */
function listsObjects(node: Expr | undefined): boolean {
  if (node?.exprKind.case === 'comprehensionExpr') {
    const { accuInit, iterRange } = node.exprKind.value;
    return accuInit?.exprKind.case === 'listExpr' && listsObjects(iterRange);
  }
  const chain = chainOf(node);
  return chain?.name === 'objects' && chain.path.length === 0;
}

function counts(node: Expr): boolean {
  const { exprKind: kind } = node;
  // A count in a loop's body does not matter, because the body never runs for an empty list.
  if (kind.case === 'comprehensionExpr') return false;
  const operands = childrenOf(node);
  const measures = kind.case === 'callExpr' && ['size', '_==_'].includes(kind.value.function);
  return (measures && operands.some(listsObjects)) || operands.some(counts);
}

/** Whether a valid expression counts `objects`. Only then is its result meaningful for an empty list. */
export function countsObjects(expression: string): boolean {
  return counts(parseCel({ text: expression }).expr);
}
