// This module evaluates a `when` as far as that is possible without a run.
import { evaluateCondition, evaluateNode } from '../../template/cel/evaluate.ts';
import { compileCel, parseCel } from '../../template/cel/program.ts';
import { chainOf, childrenOf, type Expr } from '../../template/cel/tree.ts';
import { isUnknownName, type Scope } from '../../template/scope.ts';
import { memoize } from '../../util/memo.ts';

const treeOf = memoize(200, (text) => parseCel({ text }).expr);

/** Whether a CEL expression reads something that only a run can know. */
export function dependsOnRun(expression: string, scope: Scope): boolean {
  return compileCel(expression).reads.some(({ name, path }) => isUnknownName(scope, name, path[0]));
}

/** Returns undefined if only a run can tell. `run.failed && outputs.a.B` is known to be false if `run.failed` is. */
export function predictCondition(expression: string, scope: Scope): boolean | undefined {
  return dependsOnRun(expression, scope)
    ? decide(treeOf(expression), scope)
    : evaluateCondition(expression, scope);
}

function decide(node: Expr, scope: Scope): boolean | undefined {
  const operator = node.exprKind.case === 'callExpr' ? node.exprKind.value.function : undefined;
  if (operator !== '!_' && operator !== '_&&_' && operator !== '_||_') return decideOperand(node, scope);
  const operands = childrenOf(node).map((operand) => decide(operand, scope));
  if (operator === '!_') return operands[0] === undefined ? undefined : !operands[0];
  const decisive = operator === '_||_';
  if (operands.includes(decisive)) return decisive;
  return operands.includes(undefined) ? undefined : !decisive;
}

function decideOperand(node: Expr, scope: Scope): boolean | undefined {
  if (!isPlainlyKnown(node, scope)) return undefined;
  const result = evaluateNode(node, scope);
  return typeof result === 'boolean' ? result : undefined;
}

/** A loop counts as unknown, because its cost is limited only when a whole compiled expression is evaluated. */
function isPlainlyKnown(node: Expr, scope: Scope): boolean {
  const chain = chainOf(node);
  if (chain) return !isUnknownName(scope, chain.name, chain.path[0]);
  return (
    node.exprKind.case !== 'comprehensionExpr' &&
    childrenOf(node).every((child) => isPlainlyKnown(child, scope))
  );
}
