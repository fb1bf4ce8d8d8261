// Walks the syntax tree of a CEL expression.
import type { parse } from '@bufbuild/cel';

/** A node of the CEL library's syntax tree. */
export type Expr = ReturnType<typeof parse>['expr'];

export function childrenOf({ exprKind: kind }: Expr): Expr[] {
  let children: (Expr | undefined)[] = [];
  if (kind.case === 'selectExpr') children = [kind.value.operand];
  else if (kind.case === 'callExpr') children = [kind.value.target, ...kind.value.args];
  else if (kind.case === 'listExpr') children = kind.value.elements;
  else if (kind.case === 'structExpr') {
    children = kind.value.entries.flatMap(({ keyKind, value }) => [
      keyKind.case === 'mapKey' ? keyKind.value : undefined,
      value,
    ]);
  } else if (kind.case === 'comprehensionExpr') {
    const { iterRange, accuInit, loopCondition, loopStep, result } = kind.value;
    children = [iterRange, accuInit, loopCondition, loopStep, result];
  }
  return children.filter((child) => child !== undefined);
}

/** Splits `a.b["c"]` into the name `a` and the path ['b', 'c']. Returns undefined for any other expression. */
export function chainOf(expr: Expr | undefined): { start: Expr; name: string; path: string[] } | undefined {
  const kind = expr?.exprKind;
  if (expr && kind?.case === 'identExpr') return { start: expr, name: kind.value.name, path: [] };
  const [operand, key] = expr ? stepOf(expr) : [];
  const chain = key === undefined ? undefined : chainOf(operand);
  return chain && key !== undefined ? { ...chain, path: [...chain.path, key] } : undefined;
}

function stepOf({ exprKind: kind }: Expr): [Expr?, string?] {
  if (kind.case === 'selectExpr') return [kind.value.operand, kind.value.field];
  if (kind.case !== 'callExpr' || kind.value.function !== '_[_]') return [];
  const [operand, index] = kind.value.args;
  const constant = index?.exprKind.case === 'constExpr' ? index.exprKind.value.constantKind : undefined;
  return constant?.case === 'stringValue' ? [operand, constant.value] : [];
}
