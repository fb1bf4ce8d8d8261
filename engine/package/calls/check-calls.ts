// This module checks the calls of plans and the undo lists of a package.
import { Limits } from '../../api/limits.ts';
import { textsIn } from '../../tasks/definitions/spec-texts.ts';
import { own, type Path } from '../../template/data.ts';
import { InputError } from '../../util/errors.ts';
import { didYouMeanOneOf } from '../../util/suggest.ts';
import type { Definition } from '../definition.ts';
import type { Findings } from '../findings.ts';
import { allSteps, stepsOfPlan } from '../outline.ts';
import type { OperatorFile, Parameter } from '../package.ts';
import { valuesAsSpelt } from '../parameters/given-values.ts';
import { isRequired, resolveParameters } from '../parameters/parameters.ts';
import { type Call, callsOfPlan, callsOfSteps, callsOfTask } from './call-graph.ts';

type Refuse = (path: Path, problem: string) => void;

/** How deep a plan's calls go, and how many tasks it lists together with the plans that it calls. */
interface Extent {
  depth: number;
  tasks: number;
}

/** Returns false if the plans cannot be walked, because a call names no plan or the calls have no end. */
export function checkCalls(definition: Definition, findings: Findings): boolean {
  const { operator, operatorFile } = definition;
  const refuse: Refuse = (path, problem) => findings.error('plan', operatorFile.place(path), problem);
  const names = Object.keys(operator.plans);
  const calls = [
    ...names.flatMap((name) => callsOfSteps(operator, name)),
    ...operator.tasks.flatMap((task) => callsOfTask(operator, task)),
  ];
  checkSteps(operator, refuse);
  for (const call of calls) {
    const plan = own(operator.plans, call.plan);
    if (plan) checkArguments(call, plan.parameters ?? [], definition, findings);
    else refuse([...call.path, 'plan'], `unknown plan ${call.plan}${didYouMeanOneOf(call.plan, names)}`);
  }
  return (
    calls.length === 0 || (calls.every(({ plan }) => names.includes(plan)) && checkGraph(operator, refuse))
  );
}

function checkSteps(operator: OperatorFile, refuse: Refuse): void {
  for (const { planName, plan, phase, step, undoes, path } of allSteps(operator)) {
    if (step.undo && (undoes || !phase))
      refuse([...path, 'undo'], `${undoes ? 'an undo' : 'a finally'} step is never undone: remove its undo`);
    if (
      step.plan !== undefined &&
      stepsOfPlan(planName, plan).some((other) => other.step.tasks.includes(step.name))
    )
      refuse(
        [...path, 'name'],
        `plan ${planName} also runs a task ${step.name}, so outputs.${step.name} could mean either: rename this step`,
      );
  }
}

function checkArguments(
  call: Call,
  declarations: Parameter[],
  { operatorFile: file }: Definition,
  findings: Findings,
): void {
  const { plan, args = {} } = call;
  const at = [...call.path, 'args'];
  // Only the declarations tell whether `3.0` or `no` is meant as text.
  Object.assign(
    args,
    valuesAsSpelt(declarations, file, at, (error) => findings.report('error', 'spelling', error)),
  );
  const known = declarations.map(({ name }) => name);
  for (const name of Object.keys(args).filter((each) => !known.includes(each)))
    findings.error(
      'plan',
      file.keyPlace([...at, name]),
      `plan ${plan} has no parameter ${name}${didYouMeanOneOf(name, known)}`,
    );
  for (const declaration of declarations) {
    const { name } = declaration;
    const value = own(args, name) ?? null;
    if (value === null && isRequired(declaration))
      findings.error(
        'plan',
        file.place([...call.path, 'plan']),
        `plan ${plan} needs the argument ${name}: give it under args`,
      );
    if (value === null || textsIn(value, []).some(({ text }) => text.includes('{{'))) continue;
    try {
      resolveParameters([declaration], { [name]: value });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      findings.error('plan', file.place([...at, name]), `plan ${plan}: ${error.message}`);
    }
  }
}

/** Refuses the first cycle, and the first plan whose calls go too deep or list too many tasks. */
function checkGraph(operator: OperatorFile, refuse: Refuse): boolean {
  const measured = new Map<string, Extent>();
  const measure = (name: string, callers: string[]): Extent | undefined => {
    const chain = [...callers, name];
    const plan = operator.plans[name];
    const extent = {
      depth: 0,
      tasks: plan ? stepsOfPlan(name, plan).flatMap(({ step }) => step.tasks).length : 0,
    };
    for (const { plan: called, path } of callsOfPlan(operator, name)) {
      const problem = problemOf([...chain, called], measured.get(called));
      if (problem) refuse([...path, 'plan'], problem);
      const inner = problem ? undefined : (measured.get(called) ?? measure(called, chain));
      if (!inner) return undefined;
      extent.depth = Math.max(extent.depth, inner.depth + 1);
      extent.tasks += inner.tasks;
    }
    if (extent.depth === 0 || extent.tasks <= Limits.tasksPerPlan)
      return measured.set(name, extent).get(name);
    refuse(
      ['plans', name],
      `plan ${name} and the plans that it calls list ${extent.tasks} tasks, and the limit is ${Limits.tasksPerPlan}`,
    );
    return undefined;
  };
  return Object.keys(operator.plans).every((name) => measured.has(name) || measure(name, []));
}

/** `chain` is a plan and the plans that are called in turn. `last` is the extent of the last one, if that is known. */
function problemOf(chain: string[], last: Extent | undefined): string | undefined {
  const first = chain.indexOf(chain.at(-1) ?? '');
  if (first < chain.length - 1) return `plans call each other in a cycle: ${chain.slice(first).join(' -> ')}`;
  if (chain.length - 1 + (last?.depth ?? 0) <= Limits.callDepth) return undefined;
  return `calls of plans are nested more than ${Limits.callDepth} deep, from ${chain.join(' -> ')}`;
}
