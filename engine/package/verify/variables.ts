// This module checks a package's variables by themselves. What they read is checked again wherever they are used.
import { Limits } from '../../api/limits.ts';
import type { Variables } from '../../template/cel/variables.ts';
import type { Verification } from './context.ts';

/** Refuses a variable that reads itself, or that is at the top of too long a chain. */
export function checkVariableCycles({ findings, pkg, definition }: Verification): void {
  const refuse = (name: string, problem: string): void =>
    findings.error('variable', definition.operatorFile.keyPlace(['variables', name]), problem);
  const depths = new Map<string, number>();
  for (const name of pkg.variables.texts.keys()) {
    if (measure(pkg.variables, [name], depths, refuse) !== Limits.expressionDepth + 1) continue;
    refuse(name, `variables are nested more than ${Limits.expressionDepth} levels deep`);
    return;
  }
}

/** Returns the length of the longest chain from the last variable of `chain`, up to just past the limit. */
function measure(
  variables: Variables,
  chain: string[],
  depths: Map<string, number>,
  refuse: (name: string, problem: string) => void,
): number {
  const name = chain.at(-1) ?? '';
  const known = depths.get(name);
  if (known !== undefined) return known;
  if (chain.indexOf(name) < chain.length - 1) {
    refuse(name, `variables form a cycle: ${chain.slice(chain.indexOf(name)).join(' -> ')}`);
    return 0;
  }
  const next = chain.length > Limits.expressionDepth ? [] : variables.namedBy(name);
  const below = next.map((each) => measure(variables, [...chain, each], depths, refuse));
  const depth = Math.min(1 + Math.max(0, ...below), Limits.expressionDepth + 1);
  depths.set(name, depth);
  return depth;
}
