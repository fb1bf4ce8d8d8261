// This module walks a plan without running it. Render, verify, preflight, diff, doctor and pruning all start here.
import { Limits } from '../../api/limits.ts';
import { appliedBy } from '../../tasks/definitions/queries.ts';
import { evaluateList } from '../../template/cel/evaluate.ts';
import { placeholder, type Scope } from '../../template/scope.ts';
import { InputError, RunLimitError } from '../../util/errors.ts';
import type { Package, Plan, Step, Task } from '../package.ts';
import { dependsOnRun, predictCondition } from './conditions.ts';

/** This is one execution of a task that a run would, or might, make. */
export interface PredictedTask {
  task: Task;
  /** What the task would see, `item` included. */
  scope: Scope;
  /** False if it depends on something that only a run can know. */
  certain: boolean;
  /** It is an Apply whose `when` is false, so it removes objects instead. */
  switchedOff: boolean;
}

/** These options say how much a prediction may rule out. */
export interface PredictionOptions {
  /** If a condition fails or reads anything unknown, assume that it may be true. */
  cautious?: boolean;
}

type Branch = Pick<PredictedTask, 'scope' | 'certain'>;

/** Returns the scope with these names marked as unknown. Outputs that are absent always count as unknown. */
export function withUnknown(scope: Scope, ...names: string[]): Scope {
  return { ...scope, placeholders: true, unknown: [...(scope.unknown ?? []), ...names] };
}

/**
 * Returns a scope that represents any run of the plan with these parameter values, whenever it runs and however it
 * ends.
 */
export function anyRunOf(scope: Scope, name: string, { parameters = [] }: Plan): Scope {
  const { item: _item, ...values } = scope;
  const args = parameters.map((each) => [each.name, each.default ?? placeholder(each.name)] as const);
  const run = { id: placeholder('run.id'), plan: name };
  return withUnknown(
    { ...values, run, args: Object.fromEntries(args), outputs: {} },
    'previous',
    'args',
    'run.id',
    'run.failed',
  );
}

/** An expression that fails is an error only if a run is sure to evaluate it. Otherwise its result is unknown. */
function unlessDoubtful<T>(
  evaluate: () => T,
  { certain }: Branch,
  options: PredictionOptions,
): T | undefined {
  try {
    return evaluate();
  } catch (error) {
    if (!(error instanceof InputError) || (certain && !options.cautious)) throw error;
    return undefined;
  }
}

function holds(when: string | undefined, at: Branch, options: PredictionOptions): boolean | undefined {
  if (when === undefined) return true;
  const decide = (): boolean | undefined =>
    options.cautious && dependsOnRun(when, at.scope) ? undefined : predictCondition(when, at.scope);
  return unlessDoubtful(decide, at, options);
}

/** An unknown list counts as one unknown item. */
function iterations(forEach: string | undefined, outer: Branch, options: PredictionOptions): Branch[] {
  if (forEach === undefined) return [outer];
  const { scope, certain } = outer;
  const list = (): Scope['item'][] | undefined => {
    const items = dependsOnRun(forEach, scope) ? undefined : evaluateList(forEach, scope);
    if (!items || items.length <= Limits.forEachItems) return items;
    throw new RunLimitError(`forEach gives ${items.length} items; the limit is ${Limits.forEachItems}`);
  };
  const items = unlessDoubtful(list, outer, options);
  if (!items)
    return [{ scope: withUnknown({ ...scope, item: placeholder('item') }, 'item'), certain: false }];
  const unknown = scope.unknown?.filter((name) => name !== 'item');
  return items.map((item) => ({ scope: { ...scope, item, unknown }, certain }));
}

function* passesThrough(
  { when, forEach }: Pick<Step, 'when' | 'forEach'>,
  outer: Branch,
  options: PredictionOptions,
): Generator<Branch> {
  for (const branch of iterations(forEach, outer, options)) {
    const answer = holds(when, branch, options);
    if (answer !== false) yield { ...branch, certain: branch.certain && answer === true };
  }
}

/** Yields the tasks in the order of a successful run. If `run.failed` is unknown, failure handlers are included. */
export function* predictTasks(
  { operator }: Pick<Package, 'operator'>,
  plan: Pick<Plan, 'phases' | 'finally'>,
  base: Scope,
  options: PredictionOptions = {},
): Generator<PredictedTask> {
  const byName = new Map(operator.tasks.map((task) => [task.name, task]));
  function* ofStep(step: Step, outer: Branch): Generator<PredictedTask> {
    for (const branch of passesThrough(step, outer, options)) {
      for (const task of step.tasks.flatMap((name) => byName.get(name) ?? [])) {
        const answer = holds(appliedBy(task)?.when, branch, options);
        const certain = branch.certain && answer !== undefined;
        yield { task, scope: branch.scope, certain, switchedOff: answer === false };
      }
    }
  }
  const scope = withUnknown(base);
  for (const phase of plan.phases) {
    for (const branch of passesThrough(phase, { scope, certain: true }, options)) {
      for (const step of phase.steps) yield* ofStep(step, branch);
    }
  }
  const ending = { scope: { ...scope, run: { ...scope.run, failed: false } }, certain: true };
  for (const step of plan.finally ?? []) yield* ofStep(step, ending);
}

/** Yields every task that some run of some plan could reach with the parameter values of `scope`. */
export function* possibleTasks(pkg: Pick<Package, 'operator'>, scope: Scope): Generator<PredictedTask> {
  for (const [name, plan] of Object.entries(pkg.operator.plans)) {
    const anyRun = withUnknown(anyRunOf(scope, name, plan), 'run');
    for (const predicted of predictTasks(pkg, plan, anyRun, { cautious: true }))
      if (!predicted.switchedOff) yield { ...predicted, certain: false };
  }
}
