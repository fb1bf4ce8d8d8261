// Finds the mistakes in a test's steps that the schema cannot, before any test runs.
import type { PackageTest, TestStep } from '../../../schemas/generated/test.ts';
import { compileCel } from '../../template/cel/program.ts';
import type { Path } from '../../template/data.ts';
import { InputError } from '../../util/errors.ts';
import { didYouMeanOneOf } from '../../util/suggest.ts';

/** Reports a mistake at a path. */
export type Complain = (path: Path, message: string) => void;

const PLAN_ACTIONS = ['install', 'update', 'upgrade', 'rollback', 'trigger', 'uninstall'] as const;
const ACTIONS = ['render', ...PLAN_ACTIONS, 'apply', 'exec', 'delete', 'kill', 'await'] as const;

function actionsOf(step: TestStep): (typeof ACTIONS)[number][] {
  return ACTIONS.filter((action) => step[action] !== undefined);
}

/** A step with no name of its own is known by its action. */
export function nameOf(step: TestStep): string {
  return step.name ?? actionsOf(step)[0] ?? 'assert';
}

export function isFault(step: TestStep): boolean {
  return step.fault ?? (step.kill ?? step.delete) !== undefined;
}

function runsPlan(step: TestStep): boolean {
  return PLAN_ACTIONS.some((action) => step[action]);
}

function checkExpression(expression: string, path: Path, complain: Complain): void {
  try {
    compileCel(expression);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    complain(path, error.message);
  }
}

function checkAssertions({ assert = [], render }: TestStep, complain: Complain): void {
  for (const [index, assertion] of assert.entries()) {
    const path = ['assert', index];
    const { that, absent } = typeof assertion === 'string' ? { that: assertion, absent: false } : assertion;
    if (that !== undefined && absent) complain(path, 'an assertion takes either that or absent');
    if (that !== undefined) checkExpression(that, path, complain);
    if (typeof assertion === 'string') continue;
    const { kind, task, name, selector, apiVersion } = assertion;
    if ((kind === undefined) === (task === undefined))
      complain(path, 'an assertion takes either kind or task');
    else if (task !== undefined && !render) complain(path, 'only a render step can assert on a task');
    else if (task !== undefined && (name ?? selector ?? apiVersion) !== undefined)
      complain(path, 'an assertion on a task takes only that or absent');
  }
}

function problemOfExpectation(step: TestStep): string | undefined {
  const { expect, render, exec, wait } = step;
  if (!expect) return undefined;
  const { exitCode, output, ...ofPlans } = expect;
  if (exec)
    return Object.keys(ofPlans).length > 0 ? 'an exec step expects only exitCode and output' : undefined;
  if ((exitCode ?? output) !== undefined) return 'exitCode and output need an exec step';
  if (wait === false) return 'this step does not wait for its result: put expect on the step that awaits it';
  if (!render && !step.await && !runsPlan(step)) return 'expect needs a step that renders or runs a plan';
  if (render && (expect.state === 'FAILED' || expect.plans))
    return 'render runs no plan: expect an error or REFUSED';
  return expect.state === 'COMPLETE' && expect.error ? 'a step that is COMPLETE has no error' : undefined;
}

function checkTarget(step: TestStep, complain: Complain): void {
  for (const action of ['exec', 'delete', 'kill'] as const) {
    const target: TestStep['delete'] = step[action];
    if (!target) continue;
    const { kind = 'Pod' } = target;
    const given = (['pod', 'role', 'name', 'selector'] as const).filter((key) => target[key] !== undefined);
    const allowed = kind === 'Pod' ? ['pod', 'role', 'selector'] : ['name', 'selector'];
    if (given.length !== 1 || !given.every((key) => allowed.includes(key)))
      complain([action], `${action} chooses a ${kind} by exactly one of: ${allowed.join(', ')}`);
  }
}

function checkStep(step: TestStep, complain: Complain): void {
  const actions = actionsOf(step);
  if (actions.length > 1) complain([], `a step has one action, not ${actions.join(' and ')}`);
  if (actions.length === 0 && !step.assert && !step.outputs)
    complain([], `a step needs assert, outputs or one of: ${ACTIONS.join(', ')}`);
  const problem = problemOfExpectation(step);
  if (problem) complain(['expect'], problem);
  if (step.wait === false && !runsPlan(step)) complain(['wait'], 'wait: false needs a step that runs a plan');
  for (const key of ['within', 'outputs', 'fault'] as const)
    if (step.render && step[key] !== undefined) complain([key], `a render step takes no ${key}`);
  checkTarget(step, complain);
  checkAssertions(step, complain);
  for (const [key, expression] of Object.entries(step.outputs ?? {}))
    checkExpression(expression, ['outputs', key], complain);
}

/** A step that nothing awaits could fail unnoticed, and with no fault every run would count as a new one. */
function checkAwaits(steps: TestStep[], complain: Complain): void {
  const open = new Map<string, number>();
  for (const [index, step] of steps.entries()) {
    if (step.await) {
      const { step: name, trigger } = step.await;
      const refuse = (message: string): void => complain([index, 'await'], message);
      if ((name === undefined) === (trigger === undefined)) refuse('await takes either step or trigger');
      else if (name !== undefined && !open.delete(name))
        refuse(`no earlier step named ${name} has wait: false${didYouMeanOneOf(name, [...open.keys()])}`);
      else if (trigger !== undefined && !steps.slice(0, index).some(isFault))
        refuse('no earlier step is a fault: kill or delete something first, or mark a step with fault: true');
    }
    if (step.wait !== false) continue;
    if (open.has(nameOf(step)))
      complain([index], `another ${nameOf(step)} is under way: give this step a name`);
    open.set(nameOf(step), index);
  }
  for (const [name, index] of open)
    complain([index, 'wait'], `nothing checks how this step ends: add await: {step: ${name}} after it`);
}

/** The paths are relative to the test's `steps`. */
export function checkSteps({ steps }: PackageTest, complain: Complain): void {
  for (const [index, step] of steps.entries())
    checkStep(step, (path, message) => complain([index, ...path], message));
  checkAwaits(steps, complain);
}
