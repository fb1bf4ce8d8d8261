// This module tells whether a Wait's `until` counts the objects, and so makes sense when there are none.
import { parseCel } from '../../template/cel/program.ts';
import { chainOf, childrenOf, type Expr } from '../../template/cel/tree.ts';
import type { VariableTable } from '../../template/scope.ts';

/** Whether a valid expression counts `objects`. Only then is its result meaningful for an empty list. */
export function countsObjects(expression: string, variables?: VariableTable): boolean {
  /** Asks about a variable's expression in place of its name, once for each variable. */
  function throughVariables(ask: (node: Expr) => boolean): (node: Expr | undefined) => boolean {
    const answers = new Map<string, boolean>();
    return function through(node): boolean {
      const chain = chainOf(node);
      const [name = '', ...rest] = chain?.name === 'variables' ? chain.path : [];
      const text = rest.length === 0 ? variables?.texts.get(name) : undefined;
      if (text === undefined) return node !== undefined && ask(node);
      if (!answers.has(name)) answers.set(name, false).set(name, through(parseCel({ text }).expr));
      return answers.get(name) === true;
    };
  }

  /** Whether the node is `objects`, or the result of `filter` and `map` on it. */
  const listsObjects = throughVariables((node): boolean => {
    if (node.exprKind.case === 'comprehensionExpr') {
      const { accuInit, iterRange } = node.exprKind.value;
      return accuInit?.exprKind.case === 'listExpr' && listsObjects(iterRange);
    }
    const chain = chainOf(node);
    return chain?.name === 'objects' && chain.path.length === 0;
  });

  const counts = throughVariables((node): boolean => {
    const { exprKind: kind } = node;
    // A count in a loop's body does not matter, because the body never runs for an empty list.
    if (kind.case === 'comprehensionExpr') return false;
    const operands = childrenOf(node);
    const measures = kind.case === 'callExpr' && ['size', '_==_'].includes(kind.value.function);
    return (measures && operands.some(listsObjects)) || operands.some(counts);
  });

  return counts(parseCel({ text: expression }).expr);
}
