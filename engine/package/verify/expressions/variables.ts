// This module checks a package's variables by themselves. What they read is checked again wherever they are used.
import { Limits } from '../../../api/limits.ts';
import type { Variables } from '../../../template/cel/variables.ts';
import type { Survey } from '../../../template/handlebars/survey.ts';
import { checkConditions } from './conditions.ts';
import { isOwn, type Verification } from '../context.ts';
import { LOCAL_NAMES } from './sites.ts';

/** Call it when all else has been checked. `surveys` are those of the templates and spec strings in use. */
export function checkVariables(verification: Verification, surveys: Survey[]): void {
  const {
    pkg,
    findings,
    variablesRead,
    definition: { operatorFile: file },
  } = verification;
  const named = [
    ...variablesRead.map(({ name }) => name),
    ...surveys.flatMap(({ variables }) => [...variables]),
  ];
  const read = new Set(pkg.variables.reachedFrom(named));
  // An unused variable of a library may read names that only other packages declare.
  const sites = [...pkg.variables.texts]
    .map(([variable, text]) => ({ variable, text, path: ['variables', variable] }))
    .filter(({ variable, path }) => read.has(variable) || isOwn(verification, file.place(path)));
  // For a probe, `outputs` is what its command printed, and holds no tasks.
  const probing = variablesRead.filter(({ names }) => names.includes('outputs')).map(({ name }) => name);
  const ofProbes = new Set(pkg.variables.reachedFrom(probing));
  const namesIn = (variable: string): string[] => [
    ...LOCAL_NAMES,
    ...(ofProbes.has(variable) ? ['outputs'] : []),
  ];
  checkCycles(verification);
  checkConditions(
    verification,
    sites.map((site) => ({ ...site, file, gives: 'value', names: namesIn(site.variable), uses: [] })),
  );
  // While there are errors, some reads may have been missed.
  if (!verification.warnings || findings.toError()) return;
  for (const { variable, path } of sites.filter((site) => !read.has(site.variable)))
    findings.warn('unused', file.keyPlace(path), `unused variable ${variable}: nothing reads it`);
}

/** Refuses a variable that reads itself, or that is at the top of too long a chain. */
function checkCycles({ findings, pkg, definition }: Verification): void {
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
