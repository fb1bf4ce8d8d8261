// This module walks a plan without running it. Render, verify, preflight, diff, doctor and pruning all start here.
import { Limits } from '../../api/limits.ts';
import { appliedBy, plansCalledBy } from '../../tasks/definitions/queries.ts';
import { evaluateForRecord, textsOf } from '../../template/cel/derived-secrets.ts';
import { evaluateList } from '../../template/cel/evaluate.ts';
import { isUnknownName, placeholder, type Scope } from '../../template/scope.ts';
import { InputError, RunLimitError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { MASK } from '../../util/redact.ts';
import { tasksOfPlan } from '../outline.ts';
import type { Package, Plan, Step, Task } from '../package.ts';
import { calledScope, type WrittenCall } from './called-scope.ts';
import { dependsOnRun, predictCondition } from './conditions.ts';
import { PredictedState } from './state.ts';

/** This is one execution of a task that a run would, or might, make. */
export interface PredictedTask {
  task: Task;
  /** What the task would see, `item` included. */
  scope: Scope;
  /** False if it depends on something that only a run can know. */
  certain: boolean;
  /** It is an Apply whose `when` is false, so it removes objects instead. */
  switchedOff: boolean;
  /** For a task of an undo, the name of the step that it undoes. */
  undoes?: string;
}

/** These options say how much a prediction may rule out. */
export interface PredictionOptions {
  /** If a condition fails or reads anything unknown, assume that it may be true. */
  cautious?: boolean;
  /** Whether to include the undo steps, after the phases. */
  undo?: boolean;
  /** Leave out the plans that are called. */
  skipsCalls?: boolean;
  /** What earlier plans would have remembered. This plan's changes are added to it. */
  state?: PredictedState;
}

type Branch = Pick<PredictedTask, 'scope' | 'certain' | 'undoes'>;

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
    'state',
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
  const { scope } = outer;
  // An item that is made from a secret is a secret, as in a run. Otherwise a preview could print it.
  const derived = new Set<string>();
  const secrets = {
    add: (texts: string[]) => texts.forEach((text) => derived.add(text)),
    redact: () => MASK,
  };
  const list = (): Json[] | undefined => {
    const items = dependsOnRun(forEach, scope)
      ? undefined
      : evaluateForRecord(evaluateList, forEach, scope, secrets);
    if (!items || items.length <= Limits.forEachItems) return items;
    throw new RunLimitError(`forEach gives ${items.length} items; the limit is ${Limits.forEachItems}`);
  };
  const items = unlessDoubtful(list, outer, options);
  if (!items)
    return [
      { ...outer, scope: withUnknown({ ...scope, item: placeholder('item') }, 'item'), certain: false },
    ];
  const unknown = scope.unknown?.filter((name) => name !== 'item');
  return items.map((item) => {
    const isSecret = derived.size > 0 && textsOf(item).some((text) => derived.has(text));
    return { ...outer, scope: { ...scope, item, unknown, secrets: { ...scope.secrets, item: isSecret } } };
  });
}

/** A Walk is the state of one prediction. */
interface Walk extends PredictionOptions {
  pkg: Package;
  state: PredictedState;
  /** The steps so far that have an undo, each with what it saw. */
  completed: { step: Step; scope: Scope }[];
  calls: number;
}

/** Returns the branch with the state that the tasks before it have left. */
function current(branch: Branch, { state }: Walk): Branch {
  return { ...branch, scope: state.over(branch.scope) };
}

function* passesThrough(
  { when, forEach }: Pick<Step, 'when' | 'forEach'>,
  outer: Branch,
  walk: Walk,
): Generator<Branch> {
  for (const branch of iterations(forEach, current(outer, walk), walk)) {
    const answer = holds(when, current(branch, walk), walk);
    if (answer !== false) yield { ...branch, certain: branch.certain && answer === true };
  }
}

function* ofCall(call: WrittenCall, outer: Branch, walk: Walk): Generator<PredictedTask> {
  const plan = walk.pkg.operator.plans[call.plan];
  if (!plan || walk.skipsCalls) return;
  // Loops multiply through calls.
  walk.calls += 1;
  if (walk.calls > Limits.callsPerRun) {
    if (outer.certain && !walk.cautious)
      throw new RunLimitError(
        `it would call plans more than ${Limits.callsPerRun} times, which is the limit`,
      );
    return;
  }
  const caller = current(outer, walk);
  const scope = calledScope(walk.pkg, call, caller.scope, (evaluate) =>
    unlessDoubtful(evaluate, caller, walk),
  );
  yield* ofPhases(plan, { ...outer, scope }, walk);
  yield* ofFinally(plan, { ...outer, scope }, walk);
}

function* ofStep(step: Step, outer: Branch, walk: Walk): Generator<PredictedTask> {
  const tasks = tasksOfPlan(walk.pkg.operator, outer.scope.run.plan);
  for (const branch of passesThrough(step, outer, walk)) {
    if (step.plan !== undefined) yield* ofCall({ ...step, plan: step.plan }, branch, walk);
    for (const task of step.tasks.flatMap((name) => tasks.find((each) => each.name === name) ?? [])) {
      const at = current(branch, walk);
      const answer = holds(appliedBy(task)?.when, at, walk);
      const predicted = {
        ...at,
        task,
        certain: at.certain && answer !== undefined,
        switchedOff: answer === false,
      };
      yield predicted;
      walk.state.after(predicted);
      for (const call of plansCalledBy(task)) yield* ofCall(call, { ...branch, certain: false }, walk);
    }
    if (step.undo) walk.completed.push({ step, scope: branch.scope });
  }
}

function* ofPhases({ phases }: Pick<Plan, 'phases'>, outer: Branch, walk: Walk): Generator<PredictedTask> {
  for (const phase of phases) {
    for (const branch of passesThrough(phase, outer, walk)) {
      for (const step of phase.steps) yield* ofStep(step, branch, walk);
    }
  }
}

function* ofFinally(plan: Pick<Plan, 'finally'>, outer: Branch, walk: Walk): Generator<PredictedTask> {
  const scope = { ...outer.scope, run: { ...outer.scope.run, failed: false } };
  for (const step of plan.finally ?? []) yield* ofStep(step, { ...outer, scope }, walk);
}

function* ofUndo(walk: Walk): Generator<PredictedTask> {
  // What an undo would remember must not count for the run that succeeds.
  const undoing = { ...walk, state: new PredictedState(walk.pkg), completed: [] };
  for (const { step, scope } of walk.completed.toReversed()) {
    const failed = withUnknown({ ...scope, run: { ...scope.run, failed: true } }, 'state');
    for (const each of step.undo ?? [])
      yield* ofStep(each, { scope: failed, certain: false, undoes: step.name }, undoing);
  }
}

/**
 * Yields the tasks in the order of a successful run, with those of called plans. `base.run.plan` names the plan.
 * If `run.failed` is unknown, failure handlers and undo steps are included.
 */
export function* predictTasks(
  pkg: Package,
  plan: Pick<Plan, 'phases' | 'finally'>,
  base: Scope,
  options: PredictionOptions = {},
): Generator<PredictedTask> {
  const walk: Walk = {
    ...options,
    pkg,
    state: options.state ?? new PredictedState(pkg),
    completed: [],
    calls: 0,
  };
  const start = { scope: withUnknown(base), certain: true };
  yield* ofPhases(plan, start, walk);
  if (options.undo ?? isUnknownName(start.scope, 'run', 'failed')) yield* ofUndo(walk);
  yield* ofFinally(plan, start, walk);
}

/** Yields every task that some run of some plan could reach with the parameter values of `scope`. */
export function* possibleTasks(pkg: Package, scope: Scope): Generator<PredictedTask> {
  for (const [name, plan] of Object.entries(pkg.operator.plans)) {
    const anyRun = withUnknown(anyRunOf(scope, name, plan), 'run');
    // A called plan has its own turn here, with any arguments.
    for (const predicted of predictTasks(pkg, plan, anyRun, { cautious: true, skipsCalls: true }))
      if (!predicted.switchedOff) yield { ...predicted, certain: false };
  }
}
