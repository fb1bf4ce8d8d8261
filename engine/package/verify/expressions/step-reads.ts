// This module checks the reads of `steps`, and of the outputs of a step that calls a plan.
import type { State } from '../../../api/kplan-objects.ts';
import { definitionOf } from '../../../tasks/definitions/registry.ts';
import { parseCel } from '../../../template/cel/program.ts';
import { chainOf, childrenOf, type Expr } from '../../../template/cel/tree.ts';
import { ANY_ENTRY, type Reference } from '../../../template/references.ts';
import { didYouMeanOneOf } from '../../../util/suggest.ts';
import { type PlacedStep, stepsOfPlan, tasksOfPlan } from '../../outline.ts';
import type { Package } from '../../package.ts';
import type { Use } from './uses.ts';

function stepsOf({ operator }: Package, name: string): PlacedStep[] {
  const plan = operator.plans[name];
  return plan ? stepsOfPlan(name, plan) : [];
}

/** Returns the steps of this name in the plan that call a plan. */
export function callingSteps(pkg: Package, plan: string, name: string): PlacedStep[] {
  return stepsOf(pkg, plan).filter(({ step }) => step.name === name && step.plan !== undefined);
}

/** Returns why `steps.NAME.FIELD` has no value, or more than one meaning, at this use. */
export function stepReadProblem(
  pkg: Package,
  { path: [name = '', field] }: Reference,
  use: Use,
): string | undefined {
  if (name === ANY_ENTRY) return undefined;
  if (field !== undefined && field !== 'state' && field !== ANY_ENTRY) return `steps.${name} has only state`;
  const all = stepsOf(pkg, use.plan);
  const found = all.filter(({ step, undoes }) => !undoes && step.name === name);
  if (found.length > 1) return `plan ${use.plan} has ${found.length} steps named ${name}: rename all but one`;
  const names = all.filter(({ undoes }) => !undoes || undoes === use.undoes).map(({ step }) => step.name);
  return names.includes(name)
    ? undefined
    : `plan ${use.plan} has no step ${name}${didYouMeanOneOf(name, names)}`;
}

const STATES: string[] = [
  'PENDING',
  'IN_PROGRESS',
  'AWAITING_APPROVAL',
  'COMPLETE',
  'FAILED',
  'CANCELLED',
  'SKIPPED',
] satisfies State[];

/** Finds the texts that valid CEL compares with `steps.NAME.state`, but that are no state. */
export function unknownStates(text: string): string[] {
  const comparedIn = (node: Expr): string[] => {
    const { exprKind: kind } = node;
    const compares = kind.case === 'callExpr' && ['_==_', '_!=_', '@in'].includes(kind.value.function);
    const parts = childrenOf(node);
    const readsState = parts
      .map(chainOf)
      .some((chain) => chain?.name === 'steps' && chain.path[1] === 'state');
    return parts.flatMap(compares && readsState ? literalsIn : comparedIn);
  };
  return comparedIn(parseCel({ text }).expr)
    .filter((state) => !STATES.includes(state))
    .map((state) => `a step is never ${JSON.stringify(state)}: its state is one of ${STATES.join(', ')}`);
}

function literalsIn({ exprKind: kind }: Expr): string[] {
  if (kind.case === 'listExpr') return kind.value.elements.flatMap(literalsIn);
  const constant = kind.case === 'constExpr' ? kind.value.constantKind : undefined;
  return constant?.case === 'stringValue' ? [constant.value] : [];
}

/** Returns why `outputs.NAME.KEY` can have no value in the plan. For a call, the path goes on into the called plan. */
export function outputKeyProblem(
  pkg: Package,
  plan: string,
  [name = '', key, ...rest]: string[],
): string | undefined {
  if (key === undefined || key === ANY_ENTRY) return undefined;
  const called = callingSteps(pkg, plan, name)[0]?.step.plan;
  if (called !== undefined) {
    const steps = stepsOf(pkg, called).filter(({ undoes }) => !undoes);
    const names = steps.flatMap(({ step }) => (step.plan === undefined ? step.tasks : step.name));
    if (names.includes(key)) return outputKeyProblem(pkg, called, [key, ...rest]);
    return `step ${name} calls plan ${called}, which runs no task ${key}${didYouMeanOneOf(key, names)}: write outputs.${name}.TASK.KEY`;
  }
  const task = tasksOfPlan(pkg.operator, plan).find((each) => each.name === name);
  if (!task) return undefined;
  const { keys, hint: advice } = definitionOf(task).outputs(task, pkg);
  if (keys === 'unknown' || keys.includes(key)) return undefined;
  return `task ${name} has no output ${key}${didYouMeanOneOf(key, keys) || (advice ? `: ${advice}` : '')}`;
}
