// This module checks that what an expression reads will have a value where the expression is used.
import type { Reference } from '../../../template/references.ts';
import type { Verification } from '../context.ts';
import { checkParameterRead } from './parameter-reads.ts';
import { callingSteps, outputKeyProblem, stepReadProblem } from './step-reads.ts';
import { orderOf, useOf, usesOf, type Use } from './uses.ts';

export function checkRead(verification: Verification, reference: Reference, uses: readonly Use[]): void {
  const { findings } = verification;
  const {
    root,
    path: [name],
    place,
    optional,
  } = reference;
  verification.references.push(reference);
  checkParameterRead(verification, reference, uses);
  if (root === 'outputs' && name !== undefined) checkOutput(verification, reference, uses);
  if (root === 'steps' && name !== undefined) checkStepRead(verification, reference, uses);
  if (optional || uses.length === 0) return;
  const lacks = (has: (use: Use) => boolean): boolean =>
    !uses.some(has) || uses.some((use) => !has(use) && isReached(reference, use));
  if (root === 'item' && lacks(({ inLoop }) => inLoop))
    findings.error('name', place, 'item has a value only under forEach');
  if (root === 'run' && name === 'failed' && lacks(({ inFinally }) => inFinally))
    findings.error('name', place, 'run.failed has a value only in finally and undo');
  if (root === 'args' && name !== undefined) checkArgument(verification, reference, uses);
}

function checkArgument(verification: Verification, reference: Reference, uses: readonly Use[]): void {
  const { pkg } = verification;
  const [name] = reference.path;
  const declaring = Object.keys(pkg.operator.plans).filter((plan) =>
    pkg.operator.plans[plan]?.parameters?.some((each) => each.name === name),
  );
  if (declaring.length === 0) return;
  reportMissing(verification, reference, uses, (use) =>
    declaring.includes(use.plan)
      ? undefined
      : `${name} is a parameter of plan ${declaring.join(', ')}, but this is used in ${use.plan}: declare it there too`,
  );
}

/** The names of steps are fixed, so a name that is wrong in every use is an error even under a condition. */
function checkStepRead(verification: Verification, reference: Reference, uses: readonly Use[]): void {
  const problemAt = (use: Use): string | undefined => stepReadProblem(verification.pkg, reference, use);
  const [problem, ...others] = uses.map(problemAt);
  if (problem && others.every(Boolean) && !reference.optional)
    verification.findings.error('name', reference.place, problem);
  else reportMissing(verification, reference, uses, problemAt);
}

/** Whether a run is sure to make the read. A condition, such as one on run.plan, may skip it in some uses. */
function isReached(reference: Reference, use: Use): boolean {
  return !reference.optional && !reference.guarded && !use.guarded;
}

/** Reports an error if a run would fail on the read, and a warning if the read is guarded but never has a value. */
function reportMissing(
  { findings }: Verification,
  reference: Reference,
  uses: readonly Use[],
  whyMissing: (use: Use) => string | undefined,
): void {
  const check = reference.root === 'outputs' ? 'output' : 'name';
  const reasons = uses.map(whyMissing);
  const certain = uses.map((use, index) => isReached(reference, use) && reasons[index]).find(Boolean);
  if (certain) findings.error(check, reference.place, certain);
  else if (reasons[0] && reasons.every(Boolean)) findings.warn(check, reference.place, reasons[0]);
}

function checkOutput(verification: Verification, reference: Reference, uses: readonly Use[]): void {
  const {
    path: [name = '', key],
    place,
    optional,
  } = reference;
  const { findings, pkg } = verification;
  const tasks = pkg.operator.tasks.filter((each) => each.name === name);
  const calls = Object.keys(pkg.operator.plans).flatMap((plan) => callingSteps(pkg, plan, name));
  if (tasks.length + calls.length === 0) return;
  // This marks the outputs of the called plan's tasks as read.
  for (let depth = 1; calls.length > 0 && depth < reference.path.length; depth += 1)
    verification.references.push({ ...reference, path: reference.path.slice(depth) });
  const plans = uses.length > 0 ? uses.map(({ plan }) => plan) : tasks.map(({ plan = '' }) => plan);
  const [problem, ...others] = plans.map((plan) => outputKeyProblem(pkg, plan, reference.path));
  if (problem && others.every(Boolean)) {
    findings.report(optional ? 'warning' : 'error', 'output', { place, problem });
    return;
  }
  const runs = [
    ...tasks.flatMap((task) => usesOf(verification, task)),
    ...calls.map((step) => useOf(verification, step, 0)),
  ];
  const what = `${tasks.length > 0 ? 'task' : 'step'} ${name}`;
  // A task that has not run has an empty map of outputs, so reading the whole map cannot fail.
  const read = key === undefined ? { ...reference, optional: true } : reference;
  reportMissing(verification, read, uses, (use) => {
    const plan = pkg.operator.plans[use.plan];
    const orders = runs.flatMap((run) => (plan && run.plan === use.plan ? [orderOf(plan, run, use)] : []));
    if (orders.includes('earlier') || (orders.includes('repeated') && !isReached(read, use)))
      return outputKeyProblem(pkg, use.plan, reference.path);
    if (orders.length === 0)
      return `${what} does not run in plan ${use.plan}, so it has no outputs there: add it to an earlier step`;
    return orders.includes('parallel')
      ? `${what} runs in parallel with this in plan ${use.plan}, so its outputs may not be there yet: move it to an earlier phase, or use strategy: serial`
      : `${what} has not run yet when plan ${use.plan} reads this output: run it earlier`;
  });
}
